// The views that suit any metric.
import { flameView } from '#page/views/general/flame';
import { functionsView } from '#page/views/general/functions';
import { sourceView } from '#page/views/general/source';

/** @type {Feature} */
export default { views: [flameView, functionsView, sourceView] };
