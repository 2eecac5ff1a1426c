// The verdict and the peak, which the model gives for each choice of processes.
import assert from 'node:assert/strict';
import { cairn, choose, expectFigures, expectTexts, json, lazy, pageTest } from './support.js';

/** A script whose last child is killed. */
const script = lazy(() => {
    const workers = cairn.compile('tests/programs/report/page-workers.c');
    const ranks = ['1 0', '500 0', '1 kill'].map(
        (words, n) => `PMI_SIZE=3 PMI_RANK=${n} ${workers} ${words}`,
    );
    return cairn.run(['sh', '-c', `${ranks.join('; ')}; true`]);
});

pageTest('the verdict is that of the filtered processes', async (page) => {
    await page.goto(cairn.page('report', script()));
    assert.match(await page.innerText('#verdict.warn'), /incomplete/);
    await choose(page, 'rank', '0');
    await expectTexts(page, '#verdict.good b', ['Nothing is lost.']);
    assert.match(await page.innerText('#verdict'), /these filters/);
    await expectTexts(page, '.card:has(#quality) .aside', ['Of the whole profile']);
    await choose(page, 'rank', '2');
    await expectTexts(page, '#verdict.good', []);
});

pageTest("the peak's tile has the terminal's moment under a filter", async (page) => {
    await page.goto(cairn.page('report', script()));
    await expectFigures(page, '#largest-peak', [json(script()).largest_peak.bytes]);
    assert.match(await page.innerText('#largest-peak'), /largest process: page-workers, rank 1/);
    await choose(page, 'rank', '0');
    const words = ['report', script(), '--process', 'rank:0'];
    const [, error, time] = cairn
        .execute(cairn.binary, words, { COLUMNS: '300' })
        .match(/heap peak [^(|]*(?:\((.* at most)\) )?at (\S+ \S+)/);
    await expectTexts(page, '.tile[data-metric=peak_bytes] > span.dim', [
        `at ${time}${error ? `, ${error}` : ''}`,
    ]);
    assert.equal(await page.locator('#largest-peak').count(), 0);
});

pageTest('a view that is opened by its address has no ring around it', async (page) => {
    await page.goto(cairn.page('report', script()));
    await page.waitForSelector('main:focus');
    assert.equal(await page.$eval('main', (main) => getComputedStyle(main).outlineStyle), 'none');
});
