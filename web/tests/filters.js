import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ROOT } from '../tools/cairn.js';
import {
    address,
    cairn,
    choose,
    eventually,
    expectBox,
    expectFigures,
    expectTexts,
    expectTotals,
    json,
    pageTest,
    profile,
} from './support.js';

pageTest('each process and thread has the totals of --json', async (page) => {
    const { processes, threads } = json(profile());
    assert.equal(processes.length, 2);
    await page.goto(`${address()}#view=flame&metric=alloc_count`);
    for (const { pid, totals } of processes) {
        await choose(page, 'process', String(pid));
        await expectTotals(page, totals);
    }
    await choose(page, 'process', 'All');
    for (const { tid, totals } of threads.filter(({ members }) => members)) {
        await choose(page, 'thread', String(tid));
        await expectTotals(page, totals);
    }
});

pageTest('the table of processes filters the other views', async (page) => {
    const { processes } = json(profile());
    await page.goto(`${address()}#view=processes&metric=alloc_bytes`);
    await expectFigures(
        page,
        '#processes td:first-child',
        processes.map(({ totals }) => totals.alloc_bytes),
    );
    await page.click('#processes tbody tr:last-child');
    await page.click('#tab-timeline');
    await expectFigures(page, '#legend tr:has-text("heap in all")', [70000]);
    await page.click('#tab-findings');
    await expectFigures(page, '.tile[data-metric=alloc_bytes]', [70000]);
});

pageTest("the command's own filters apply to the page", async (page) => {
    for (const filter of [
        ['--thread', 'churner'],
        ['--function', 'load'],
    ]) {
        await page.goto(
            `${cairn.page('report', profile(), ...filter)}#view=flame&metric=alloc_count`,
        );
        await expectTotals(page, json(profile(), ...filter).totals);
        await expectTexts(page, '.page-header .tag', [`only ${filter.join(' ').slice(2)}`]);
    }
});

pageTest(
    'a named heap has its own figures, and phases and markers are on the timeline',
    async (page) => {
        await page.goto(`${address()}#view=flame`);
        await page.selectOption('#heap', 'pool');
        await expectTotals(page, json(profile(), '--heap', 'pool').totals);
        await expectBox(page, 'All call paths', 640);
        await page.selectOption('#heap', 'malloc');
        await page.click('#tab-timeline');
        for (const [kind, names] of [
            ['phase', ['loading', 'churning']],
            ['marker', ['loaded']],
        ]) {
            await eventually(
                () =>
                    page.$$eval(`#tracks .${kind}`, (marks) => marks.map((mark) => mark.ariaLabel)),
                names,
            );
        }
    },
);

pageTest('a sampled figure is marked', async (page) => {
    const sampled = cairn.run([cairn.compile('examples/leaky.c')], ['-e', 'MEMLEAK@64K']);
    await page.goto(cairn.page('report', sampled));
    await expectFigures(page, '.tile[data-metric=alloc_bytes]', [json(sampled).totals.alloc_bytes]);
    assert.match(await page.textContent('.tile[data-metric=alloc_bytes] data'), /^~/);
});

pageTest('a sampled figure has the margin of --json, and an exact one has none', async (page) => {
    const sampled = join(ROOT, 'tests/fixtures/sampled/profile');
    const expected = [json(sampled).margins.peak_bytes];
    const margins = (selector) =>
        page.$$eval(`${selector} .margin`, (found) =>
            found.map(({ title }) => Number(title.split(' ')[1].replaceAll(',', ''))),
        );
    const pageOfSampled = cairn.page('report', sampled);
    await page.goto(pageOfSampled);
    await eventually(() => margins('.tile[data-metric=peak_bytes]'), expected);
    assert.deepEqual(await margins('.tile[data-metric=alloc_count]'), []);
    assert.equal((await margins('#places-peak_bytes')).length, 2);
    await page.goto(`${pageOfSampled}#view=flame&metric=peak_bytes`);
    await eventually(() => margins('#details .headline'), expected);

    await page.goto(cairn.page('report', join(ROOT, 'tests/fixtures/heap/profile')));
    await page.waitForSelector('#places-peak_bytes');
    assert.deepEqual(await margins('body'), []);
});
