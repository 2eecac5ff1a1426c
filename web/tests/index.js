// Every test but those of parity/, in one process, so that the browser starts once.
//   TEST_BUILD_DIR=build TEST_BROWSER=firefox node --test-name-pattern=zoom web/tests/index.js
import './guards.js';
import './rounding.js';
import './keyboard.js';
import './findings.js';
import './summary.js';
import './flame.js';
import './places.js';
import './diff.js';
import './views.js';
import './history.js';
import './lifetimes.js';
import './timeline.js';
import './resident.js';
import './filters.js';
import './jobs.js';
import './endings.js';
import './touch.js';
import './bad-input.js';
import './speedscope.js';
