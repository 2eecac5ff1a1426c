// The lifetimes view says what the terminal's does, under each filter.
import assert from 'node:assert/strict';
import {
    cairn,
    choose,
    expectFigures,
    expectTexts,
    json,
    lazy,
    pageTest,
    texts,
} from './support.js';

const timed = lazy(() => cairn.compile('tests/programs/lifetimes/timed.c'));

/** Opens each place that `--json` lists for a function, and compares its figures. */
async function expectPlace(page, report, name) {
    const place = report.lifetimes.find((entry) => entry.function === name);
    const row = `#lifetime-places tr:has(.chain > a:first-child:has-text("${name}"))`;
    await expectFigures(page, row, [place.freed_count, place.short_lived_count]);
    await page.click(`${row} td:first-child`);
    const untimed = place.untimed_count ? [place.untimed_count] : [];
    const counts = (entries) => entries.map(({ count }) => count);
    await expectFigures(page, '#lifetime-histogram', [...counts(place.histogram), ...untimed]);
    await expectFigures(page, '#lifetime-frees', counts(place.freed_at));
    await expectTexts(
        page,
        '#lifetime-frees a.place',
        place.freed_at.map(({ line }) => `timed.c:${line}`),
    );
}

pageTest('Lifetimes shows a place’s histogram and the lines that free it', async (page) => {
    const run = cairn.run([timed(), '50000', 'cache', 'periodic', 'threads']);
    await page.goto(cairn.page('report', run, '--view', 'lifetimes'));
    for (const name of ['periodic', 'cache', 'produce']) await expectPlace(page, json(run), name);
    assert.match((await texts(page, '#lifetime-histogram data')).join(), /^~/);

    const { tid } = json(run).threads[2];
    await choose(page, 'thread', String(tid));
    await expectPlace(page, json(run, '--thread', String(tid)), 'produce');
});

pageTest('Lifetimes follows the process filter, and reads a merged file', async (page) => {
    const run = cairn.run(['sh', '-c', `${timed()} 3000 cache; ${timed()} 2000 cache; :`]);
    await page.goto(`${cairn.page('report', run)}#view=lifetimes`);
    const { pid } = json(run).processes.find(({ command }) => command.endsWith(' 2000 cache'));
    await choose(page, 'process', `timed ${pid}`);
    await expectPlace(page, json(run, '--process', String(pid)), 'cache');

    cairn.call('merge', run, '-o', 'lifetimes.cairn');
    await page.goto(`${cairn.page('report', 'lifetimes.cairn')}#view=lifetimes`);
    await expectPlace(page, json(run), 'cache');
});
