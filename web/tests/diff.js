// A comparison has the terminal's rows.
import assert from 'node:assert/strict';
import { cairn, expectBox, expectFigures, expectTexts, lazy, pageTest, texts } from './support.js';

const BLOCK = 1000;
const program = lazy(() => cairn.compile('tests/programs/report/page-moved.c', '-O0'));
/** The reader, the writer and the cache lose that many blocks. */
const losing = (...counts) => cairn.run([program(), ...counts.map(String)]);
const older = lazy(() => losing(100, 0, 200));
const place = (caller) => `make_node (page-moved.c) ‹ from_${caller}`;
const row = (caller) => `#places-lost_bytes tr:has-text("from_${caller}")`;

pageTest('a leak that moves to another caller is two changes', async (page) => {
    const newer = losing(0, 100, 200);
    const terminal = cairn.call('diff', older(), newer, '--metric', 'lost_bytes');
    const rows = terminal.match(/make_node.*/g).map((label) => label.replace('<', '‹'));
    assert.deepEqual(rows.toSorted(), [place('reader'), place('writer')]);
    await page.goto(cairn.page('diff', older(), newer));
    await expectTexts(page, '#places-lost_bytes .chain', rows);
    await expectFigures(page, row('reader'), [-100 * BLOCK, 100 * BLOCK, 0]);
    await expectFigures(page, row('writer'), [100 * BLOCK, 0, 100 * BLOCK]);
    assert.deepEqual(await texts(page, '.empty'), []);
    await page.click(`${row('writer')} a`);
    await expectBox(page, 'make_node', 100 * BLOCK);
});

pageTest('a path that was fixed has its own figures, and the graph opens on it', async (page) => {
    await page.goto(cairn.page('diff', older(), losing(0, 0, 200)));
    await expectTexts(page, '#places-lost_bytes .chain', [place('reader')]);
    await expectFigures(page, '#places-lost_bytes', [-100 * BLOCK, 100 * BLOCK, 0]);
    await expectFigures(page, '#diff-totals tr:has(a:text-is("Blocks lost"))', [-100, 300, 200]);
    await expectFigures(page, '.tile[data-metric=peak_bytes]', [0]);
    await page.click('#tab-flame');
    await expectBox(page, 'All call paths', -100 * BLOCK);
    assert.equal(await page.inputValue('#metric'), 'lost_bytes');
});

pageTest('a comparison of a profile with itself says that nothing changed', async (page) => {
    await page.goto(cairn.page('diff', older(), older()));
    await expectTexts(page, '.empty', ['No call path changed.']);
});
