// The page shows what was measured, and says when a comparison misleads.
import assert from 'node:assert/strict';
import { cairn, eachView, expectFigures, json, lazy, pageTest, texts } from './support.js';

const MIB = 1 << 20;
const spikes = lazy(() => cairn.compile('tests/programs/timeline/spikes.c'));
const profile = lazy(() => cairn.run([spikes()]));

/** The corners of a shape in the main chart, as [x, y]. */
async function corners(page, selector) {
    const points = await page.locator(`#timeline-chart ${selector}`).first().getAttribute('points');
    return points.split(' ').map((point) => point.split(',').map(Number));
}

pageTest('the timeline has every spike, no slope, and a rate only if it was read', async (page) => {
    cairn.call('merge', profile(), '-o', 'spikes.merged');
    for (const name of ['spikes.merged', profile()]) {
        await page.goto(`${cairn.page('report', name)}#view=timeline`);
        const heap = await corners(page, '.outline');
        const heights = heap.map(([, y]) => heap[0][1] - y);
        const mibs = heights.map((height) => Math.round((24 * height) / Math.max(...heights)));
        assert.ok(mibs.filter((mib, i) => mib === 22 && mibs[i - 1] < 22).length >= 2, name);
        assert.equal(
            (await texts(page, 'main h3')).includes('Allocated per second'),
            name === profile(),
        );
    }
    const cache = await corners(page, '.layer');
    assert.ok(cache.every(([x, y], i) => !i || x === cache[i - 1][0] || y === cache[i - 1][1]));
    const area = await page.locator('#timeline-chart').boundingBox();
    await page.mouse.move(area.x + area.width * 0.7, area.y + 50);
    await expectFigures(page, '#legend tr:has-text("fill_cache")', [16 * MIB]);
    await expectFigures(page, '#legend tr:has-text("brief_buffer")', [0]);
});

pageTest('a process that calls exec is resident once, as in --json', async (page) => {
    const twice = cairn.run([spikes(), 'exec']);
    const { resident } = json(twice);
    await page.goto(`${cairn.page('report', twice)}#view=resident`);
    for (const moment of ['peak', 'end']) {
        const { parts, remainder } = resident[moment];
        await expectFigures(
            page,
            `#resident-${moment}`,
            [...Object.values(parts), remainder].filter(Boolean),
        );
    }
    assert.doesNotMatch((await texts(page, 'main')).join(), /sums over/);
});

pageTest('every view of a comparison says that a run crashed', async (page) => {
    const endings = cairn.compile('tests/programs/launch/endings.c');
    const [whole, short, crashed] = [
        ['1000', '0'],
        ['6', '0'],
        ['6', 'abort'],
    ].map((words) => cairn.run([endings, ...words, 'child']));
    await page.goto(cairn.page('diff', whole, crashed));
    assert.match(await page.textContent('.tile[data-metric=peak_bytes] data'), /\*/);
    await eachView(page, async () =>
        assert.match(await page.textContent('#alerts'), /new run, endings .* killed by SIGABRT/),
    );
    await page.goto(cairn.page('diff', whole, short));
    await page.waitForSelector('.tile');
    assert.deepEqual(await texts(page, '#alerts'), []);
});
