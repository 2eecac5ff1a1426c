import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cairn, expectFigures, expectTexts, json, lazy, pageTest, texts } from './support.js';

const owners = lazy(() =>
    cairn.compile('tests/programs/leaks/owners.c', '-fno-optimize-sibling-calls'),
);
const leaky = lazy(() => cairn.run([owners()]));

pageTest('a leak names what hangs from its owner', async (page) => {
    const [leak] = json(leaky()).leaks;
    await page.goto(cairn.page('report', leaky()));
    await expectTexts(page, '.finding .kind', ['LOST', 'LOST']);
    const lines = await texts(page, '.finding .holds');
    assert.deepEqual(
        lines.map((line) => line.match(/from (\w+)/)[1]),
        ['make_row', 'make_name'],
    );
    await page.click('.finding summary');
    await expectFigures(page, '.finding[open] h3', [
        json(leaky()).findings[0].value,
        ...leak.indirect.map(({ bytes }) => bytes),
    ]);
});

pageTest('suppressed leaks leave the totals and the findings', async (page) => {
    writeFileSync(join(cairn.folder, 'known.supp'), 'leak:make_table\n');
    await page.goto(cairn.page('report', leaky(), '--suppressions', 'known.supp'));
    await expectFigures(page, '.tile[data-metric=lost_bytes]', [300_010]);
    await expectFigures(page, '.tile[data-metric=leaked_bytes]', [307_010]);
    await expectTexts(page, '.finding .kind', ['LOST']);
    assert.match((await texts(page, '#suppressed'))[0], /2.0 MiB lost in 9 blocks/);
});

pageTest('the totals give the largest peak, and the memory outside the heap', async (page) => {
    const program = cairn.compile('tests/programs/resident/outside.c');
    const profile = cairn.run([
        'sh',
        '-c',
        `for way in kept trimmed trimmed; do ${program} $way; done`,
    ]);
    const { largest_peak: largest, outside, totals } = json(profile);
    assert.ok(largest.bytes < totals.peak_bytes * 0.6);
    await page.goto(cairn.page('report', profile));
    await expectFigures(page, '#largest-peak', [largest.bytes]);
    assert.match((await texts(page, '#largest-peak'))[0], /largest process: outside/);
    assert.match((await texts(page, 'h2:has-text("All heap peaks")'))[0], /summed over processes/);
    await expectFigures(page, '#outside', [outside.bytes]);
    assert.match((await texts(page, '#verdict.warn'))[0], /outside the heap/);
    await page.click('.finding:has(.kind:text-is("OUTSIDE")) summary');
    await page.waitForSelector('.finding[open] .body:has-text("cairn.h")');
});

pageTest('the largest sampled peak has the margin of its own process', async (page) => {
    const program = cairn.compile('tests/programs/resident/outside.c');
    const profile = cairn.run(
        ['sh', '-c', `for i in 1 2 3; do ${program} trimmed; done`],
        ['-e', 'MEMLEAK@512K'],
    );
    const alone = json(profile, '--process', String(json(profile).largest_peak.pid));
    await page.goto(cairn.page('report', profile));
    const title = await page.getAttribute('#largest-peak .margin', 'title');
    assert.equal(Number(title.split(' ')[1].replaceAll(',', '')), alone.margins.peak_bytes);
});

pageTest('memory outside an empty heap leads to the resident view', async (page) => {
    const profile = cairn.run([cairn.compile('tests/programs/resident/outside.c'), 'no-heap']);
    await page.goto(cairn.page('report', profile));
    await page.click('#outside');
    await page.waitForSelector('#resident-end');
});
