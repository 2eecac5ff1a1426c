// First touch, on a program whose 20 threads take one block's pages in turn and another's in parts.
import assert from 'node:assert/strict';
import {
    cairn,
    choose,
    eventually,
    expectFigures,
    expectTexts,
    json,
    lazy,
    machineHas,
    pageTest,
    sum,
    texts,
} from './support.js';

const MEMCENTRIC = ['-e', 'MEMCENTRIC'];
const turns = lazy(() => cairn.compile('tests/programs/report/page-turns.c'));
const profile = lazy(() => cairn.run([turns(), '1280'], MEMCENTRIC));
const cardOf = (name) => `.card:has(h2:has-text("make_${name}"))`;

/** The paint of each touched cell. */
const fills = (page, name) =>
    page.$$eval(`${cardOf(name)} .strip g`, (cells) =>
        cells.map((cell) => getComputedStyle(cell.lastChild).fill),
    );
const isPattern = (fill) => fill.includes('#several');

pageTest('pages that threads take in turn have the pattern for several', async (page) => {
    if (!machineHas('perf events', 'first touches in turn')) return;
    assert.match(cairn.call('report', profile(), '--view', 'touch'), /threads \[\*{64}\]/);
    await page.goto(cairn.page('report', profile(), '--view', 'touch'));
    await eventually(async () => (await fills(page, 'in_turn')).filter(isPattern).length, 256);
    assert.equal(
        (await texts(page, `${cardOf('in_turn')} .colour-legend span`))[0],
        'several threads',
    );
    assert.equal(await page.locator('pattern#several rect').count(), 3);

    const colours = new Set((await fills(page, 'in_parts')).filter((fill) => !isPattern(fill)));
    assert.equal(colours.size, 20);
    await expectTexts(
        page,
        `${cardOf('in_parts')} .strip text`,
        Array.from({ length: 20 }, (_, i) => String(i + 1)),
    );
});

/** The total, and each large block's figures, are those of the terminal under the same filter. */
async function expectTouches(page, source, ...filter) {
    const { touch } = json(source, ...filter);
    await expectFigures(page, '#touch-total', [sum(touch.map((origin) => origin.touched_bytes))]);
    for (const name of ['in_turn', 'in_parts']) {
        const origin = touch.find(({ path }) => path.at(-1) === `make_${name}`);
        await expectFigures(page, `${cardOf(name)} .origin`, [
            origin.large_bytes,
            origin.touched_bytes,
            origin.untouched_bytes,
        ]);
        await expectFigures(
            page,
            `${cardOf(name)} [id^=touch-places] td:first-child`,
            origin.touched_bytes ? [origin.touched_bytes] : [],
        );
    }
    assert.equal(await page.locator('#unfollowed').count(), 0);
}

pageTest('first touches follow the filters on threads, processes and ranks', async (page) => {
    if (!machineHas('perf events', 'first touches under filters')) return;
    await page.goto(cairn.page('report', profile(), '--view', 'touch'));
    await expectTouches(page, profile());
    const threads = json(profile()).threads.filter(({ members }) => members);
    for (const { tid } of [threads[0], threads.at(-1)]) {
        await choose(page, 'thread', String(tid));
        await expectTouches(page, profile(), '--thread', String(tid));
    }

    const run = (rank, ...words) =>
        cairn.execute(
            cairn.binary,
            ['run', '-q', ...MEMCENTRIC, '-o', 'turns-job', '--', turns(), ...words],
            { PMI_RANK: rank, PMI_SIZE: '2' },
        );
    run('0', '240');
    assert.throws(() => run('1', '480', 'kill'), { signal: 'SIGKILL' });
    await page.goto(cairn.page('report', 'turns-job', '--view', 'touch'));
    for (const { rank, pid } of json('turns-job').processes) {
        await page.selectOption('#rank', String(rank));
        await expectTouches(page, 'turns-job', '--process', `rank:${rank}`);
        await page.selectOption('#rank', '');
        await choose(page, 'process', String(pid));
        await expectTouches(page, 'turns-job', '--process', String(pid));
        const card = await page.textContent(cardOf('in_turn'));
        assert.equal(/killed by SIGKILL.*\* never touched/.test(card), rank === 1, card);
    }
});
