import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ROOT } from '../tools/cairn.js';
import {
    address,
    cairn,
    eachView,
    eventually,
    expectBox,
    expectFigures,
    expectTexts,
    figures,
    folded,
    json,
    machineHas,
    pageTest,
    profile,
    sum,
    texts,
} from './support.js';

const MIB = 1 << 20;
const row = (table, name) => `#${table} tr:has(.name:text-is("${name}"))`;

pageTest('the page opens on the totals, the verdict and the findings of --json', async (page) => {
    const { totals, findings } = json(profile());
    await page.goto(address());
    for (const metric of [
        'peak_bytes',
        'lost_bytes',
        'leaked_bytes',
        'alloc_count',
        'alloc_bytes',
    ]) {
        await expectFigures(page, `.tile[data-metric=${metric}]`, [totals[metric]]);
    }
    assert.ok(totals.lost_bytes > 0 && findings.length > 2);
    await expectFigures(page, '#verdict', [totals.lost_bytes]);
    await expectTexts(
        page,
        '.finding .kind',
        findings.map(({ kind }) => kind),
    );
    assert.equal(sum(await figures(page, '#places-peak_bytes')), totals.peak_bytes);
    assert.match((await texts(page, '#quality li'))[0], /100% of stacks complete/);

    await page.click('.finding summary');
    await eventually(async () => sum(await figures(page, '.finding[open] h3')), findings[0].value);
    const [largest] = await figures(page, '.finding[open] h3');
    await page.click('text=Show in the flame graph');
    await expectBox(page, findings[0].function, largest);
});

pageTest('functions sort, and their callers and callees add up', async (page) => {
    const inMain = folded(profile(), 'alloc_bytes', (path) => path.includes('main'));
    await page.goto(`${address()}#view=functions&metric=alloc_bytes`);
    await expectFigures(page, row('functions', 'recurse'), [15000, 15000]);
    await expectTexts(page, '#callers .name', ['load', 'reload']);
    await expectFigures(page, '#callers', [4 * MIB, MIB]);
    assert.equal(
        sum(await figures(page, '#functions td:first-child')),
        json(profile()).totals.alloc_bytes,
    );
    await page.click('#callers th >> text=Total');
    await expectFigures(page, '#callers', [MIB, 4 * MIB]);

    await page.click(row('functions', 'main'));
    await expectFigures(page, '#callers', [inMain]);
    assert.equal(sum(await figures(page, '#callees')), inMain);
    await page.click('#functions th >> text=Function');
    await page.reload();
    await page.fill('#search', 'load');
    await expectTexts(page, '#functions .name', ['load', 'reload']);
    await page.click('#functions th >> text=Function');
    await expectTexts(page, '#functions .name', ['reload', 'load']);
});

pageTest('lines have their figures, and their text only on request', async (page) => {
    const source = readFileSync(`${ROOT}/tests/programs/report/page.c`, 'utf8').split('\n');
    const line = source.findIndex((text) => text.includes('/* the rows */')) + 1;
    await page.goto(`${address()}#view=source&metric=alloc_bytes`);
    await expectFigures(page, `#line-${line}`, [5 * MIB, 5 * MIB]);
    await expectTexts(page, '#lines tbody .code', source.slice(0, -1));
    await page.goto(`${cairn.page('report', profile())}#view=source&metric=alloc_bytes`);
    await expectTexts(page, `#line-${line} .code`, ['make_row']);
});

pageTest('the histogram has each size, and who asks for it', async (page) => {
    const bar = (range) => `.histogram button:has(.range:text-is("≤ ${range}"))`;
    await page.goto(`${address()}#view=sizes&metric=alloc_count`);
    await expectFigures(page, bar('32 B'), [6000]);
    await expectFigures(page, bar('1 MiB'), [5]);
    assert.equal(sum(await figures(page, '.histogram')), json(profile()).totals.alloc_count);
    await page.click(bar('8 KiB'));
    await expectFigures(page, row('size-places', 'recurse'), [3]);
});

pageTest('the timeline starts at its peak, and follows the pointer and a drag', async (page) => {
    const { points } = json(profile()).timeline;
    const peak = Math.max(...points.map(({ heap }) => heap));
    const heap = '#legend tr:has-text("heap in all")';
    await page.goto(`${address()}#view=timeline`);
    await expectFigures(page, heap, [peak]);
    assert.equal(sum(await figures(page, '#legend tr:has(i.swatch)')), peak);
    const area = await page.locator('#timeline-chart').boundingBox();
    await page.mouse.move(area.x + area.width - 2, area.y + 50);
    await expectFigures(page, heap, [points.at(-1).heap]);
    // A run can be too short for its resident size to be sampled.
    const resident = await figures(page, '#legend tr:has-text("resident size")');
    assert.equal(sum(resident), points.at(-1).resident ?? 0);
    await page.mouse.down();
    await page.mouse.move(area.x + area.width / 2, area.y + 50);
    await page.mouse.up();
    await eventually(
        () => Number(page.url().match(/during=\d+-(\d+)/)?.[1]),
        points.at(-1).time_ns,
    );
});

pageTest('first touches and the resident split are those of --json', async (page) => {
    const touched = cairn.run(
        [cairn.compile('examples/first_touch.c'), 'serial', '8'],
        ['-e', 'MEMCENTRIC'],
    );
    const { touch, resident } = json(touched);
    await page.goto(`${cairn.page('report', touched)}#view=touch`);
    for (const name of ['alloc_grid', 'alloc_scratch']) {
        const origin = touch.find(({ path }) => path.at(-1) === name);
        await expectFigures(page, `.card:has(h2:has-text("${name}")) .origin`, [
            origin.large_bytes,
            origin.touched_bytes ?? 0,
            origin.untouched_bytes,
        ]);
    }
    const filled = (name) =>
        page.$$eval(`.card:has(h2:has-text("${name}")) .strip g`, (cells) =>
            Math.round(
                (10 * cells.filter((cell) => cell.children.length > 1).length) / cells.length,
            ),
        );
    assert.deepEqual([await filled('alloc_grid'), await filled('alloc_scratch')], [10, 0]);
    if (machineHas('perf events', 'first touches by node')) {
        await page.click('#colour-node');
        assert.match((await texts(page, '.colour-legend')).join(), /node \d/);
    }

    await page.click('#tab-resident');
    for (const moment of ['peak', 'end']) {
        const { parts, remainder } = resident[moment];
        await expectFigures(
            page,
            `#resident-${moment}`,
            [...Object.values(parts), remainder].filter(Boolean),
        );
    }
});

pageTest('every view fits a narrow window', async (page) => {
    await page.setViewportSize({ width: 380, height: 700 });
    await page.goto(address());
    await eachView(page, async (title) => {
        const spills = await page.$$eval('html, main', (all) =>
            all.some((part) => part.scrollWidth > part.clientWidth),
        );
        assert.ok(!spills, title);
    });
});
