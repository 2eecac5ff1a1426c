import assert from 'node:assert/strict';
import {
    address,
    boxColour,
    boxPosition,
    cairn,
    eventually,
    expectBox,
    expectFigures,
    expectTexts,
    expectTotals,
    figures,
    folded,
    json,
    lazy,
    pageTest,
    profile,
    program,
    texts,
} from './support.js';

const MIB = 1 << 20;
const through = (name) => folded(profile(), 'alloc_bytes', (path) => path.includes(name));
const depthOfMain = lazy(() => {
    let depth;
    folded(profile(), 'alloc_bytes', (path) => (depth ||= path.indexOf('main') + 1));
    return depth;
});
const click = async (page, depth, fraction) =>
    page.click('canvas', { position: await boxPosition(page, depth, fraction) });

pageTest('the flame graph has every metric, with the totals of --json', async (page) => {
    const { totals } = json(profile());
    await page.goto(`${address()}#view=flame`);
    await expectTotals(page, totals);
    for (const [metric, total] of Object.entries(totals)) {
        await page.selectOption('#metric', metric);
        if (total) await expectBox(page, 'All call paths', total);
        else await expectTexts(page, '.empty', [`No call path has any ${metric} here.`]);
    }
});

pageTest('a click zooms, and the URL, Back and a reload keep the view', async (page) => {
    await page.goto(`${address()}#view=flame&metric=alloc_bytes`);
    await click(page, depthOfMain() + 1, 0.7);
    await expectBox(page, 'keep_early', 2000000);
    await page.goBack();
    await expectBox(page, 'All call paths', json(profile()).totals.alloc_bytes);
    await click(page, depthOfMain() + 1, 0.1);
    await expectBox(page, 'load', 4 * MIB);
    // Zoomed, its callee reaches the right edge.
    await click(page, depthOfMain() + 2, 0.97);
    await expectBox(page, 'make_row', 4 * MIB);
    await page.reload();
    await expectBox(page, 'make_row', 4 * MIB);
    assert.deepEqual((await texts(page, '.stack .name')).slice(0, 3), ['make_row', 'load', 'main']);
    await page.click('#reset');
    await expectBox(page, 'All call paths', json(profile()).totals.alloc_bytes);
});

pageTest('bottom-up starts from the functions that allocate', async (page) => {
    await page.goto(
        cairn.page('report', profile(), '--view', 'bottom-up', '--metric', 'alloc_bytes'),
    );
    await click(page, 1, 0.1);
    await expectBox(page, 'make_row', 5 * MIB);
    await expectFigures(page, '#box-metrics [data-metric=alloc_count]', [5]);
    await expectFigures(page, '#box-children', [4 * MIB, MIB]);
    await click(page, 2, 0.9);
    await expectBox(page, 'reload', MIB);
});

pageTest('the search marks boxes, and counts each path once', async (page) => {
    await page.goto(`${address()}#view=flame&metric=alloc_bytes`);
    await page.fill('#search', 'LOAD');
    await expectFigures(page, '#matches', [through('load') + through('reload')]);
    assert.equal(await boxColour(page, depthOfMain() + 1, 0.1), 'yellow');
    assert.equal(await boxColour(page, depthOfMain() + 1, 0.7), 'grey');
    await page.keyboard.press('Enter');
    await expectBox(page, 'load', 4 * MIB);
    await page.keyboard.press('Enter');
    await expectBox(page, 'reload', MIB);
    await page.fill('#search', '/^recur.e$/');
    await expectFigures(page, '#matches', [15000]);
    await page.fill('#search', '/(/');
    await expectTexts(page, '#matches', ['No function matches']);
});

pageTest('the keyboard reaches views, boxes, metrics and the theme', async (page) => {
    const press = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
    };
    const background = () => page.$eval('body', (body) => getComputedStyle(body).backgroundColor);
    await page.goto(`${address()}#metric=alloc_bytes`);
    await page.waitForSelector('nav a');
    await press('2', ...Array(depthOfMain() + 1).fill('ArrowDown'), 'ArrowRight');
    await expectBox(page, 'keep_early', 2000000);
    await press('Enter', 'Backspace');
    await expectBox(page, 'main', through('main'));
    await press('Escape', 'm');
    await expectBox(page, 'All call paths', json(profile()).totals.alloc_count);
    await press('b', 'ArrowDown');
    await expectBox(page, 'churn', 6000);
    await press('/', 'l', 'o', 's', 'e');
    await expectFigures(page, '#matches', [100]);
    const light = await background();
    await press('Escape', 't');
    const dark = await background();
    assert.notEqual(dark, light);
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.goto(address());
    await eventually(background, dark);
    await press('?');
    await page.waitForSelector('dialog[open]');
});

pageTest('wrappers are folded unless that is turned off', async (page) => {
    const leaky = cairn.run([cairn.compile('examples/leaky.c')]);
    await page.goto(
        `${cairn.page('report', leaky)}#view=flame&direction=bottom-up&metric=peak_count`,
    );
    await click(page, 1, 0.5);
    await expectBox(page, 'read_row', 50000);
    await page.uncheck('#fold');
    await click(page, 1, 0.5);
    await expectBox(
        page,
        'xmalloc',
        folded(leaky, 'peak_count', (path) => path.at(-1) === 'xmalloc'),
    );
});

pageTest("a plugin's ratios and maxima are not added up", async (page) => {
    const plugin = cairn.compile('examples/plugins/mutex_wait.c', '-shared', '-fPIC');
    const waits = cairn.run(
        [cairn.compile('tests/programs/plugins/contended.c')],
        ['--plugin', plugin, '-e', 'mutexwait'],
    );
    const { totals, metrics } = json(waits);
    const others = Object.keys(metrics).filter((name) => !metrics[name].additive);
    assert.equal(others.length, 2);
    await page.goto(`${cairn.page('report', waits)}#view=flame`);
    await expectTotals(page, totals);
    for (const metric of others) {
        await page.selectOption('#metric', metric);
        await expectBox(page, 'All call paths', totals[metric]);
    }
});

pageTest('a comparison is coloured by change', async (page) => {
    const newer = cairn.run([program(), '1500000']);
    const [before, now] = [profile(), newer].map((side) => json(side).totals.alloc_bytes);
    await page.goto(cairn.page('diff', profile(), newer, '--metric', 'alloc_bytes'));
    await expectFigures(page, '.tile[data-metric=alloc_bytes]', [now - before]);
    await expectFigures(
        page,
        '#places-alloc_bytes',
        [3000000, 0, 3000000, -1500000, 2000000, 500000],
    );
    await page.click('#tab-flame');
    await eventually(() => figures(page, '#details .headline'), [now - before, before, now]);
    const colours = [0.2, 0.5, 0.78].map((fraction) =>
        boxColour(page, depthOfMain() + 1, fraction),
    );
    assert.deepEqual(await Promise.all(colours), ['grey', 'orange', 'blue']);
    await click(page, depthOfMain() + 1, 0.78);
    await expectBox(page, 'keep_early', -1500000);
    await page.click('#tab-functions');
    await expectFigures(page, '#functions tbody tr:first-child', [3000000, 0, 3000000, 3000000]);
});
