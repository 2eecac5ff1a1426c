// Processes and ranks that were killed, crashed, still run or ended unseen.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
    cairn,
    eachView,
    eventually,
    expectTexts,
    json,
    lazy,
    pageTest,
    texts,
} from './support.js';

const workers = lazy(() => cairn.compile('tests/programs/report/page-workers.c'));

const asRank = (output, rank, size, how) => [
    cairn.binary,
    ['run', '-q', '-o', output, '--', workers(), String(100 + rank), how],
    { cwd: cairn.folder, env: { ...process.env, PMI_RANK: String(rank), PMI_SIZE: String(size) } },
];

const job = lazy(() => {
    ['0', '0', 'kill', 'crash'].forEach((how, rank) =>
        spawnSync(...asRank('ended-job', rank, 4, how)),
    );
    cairn.call('merge', 'ended-job', '-o', 'ended-merged');
    return { directory: 'ended-job', 'merged file': 'ended-merged' };
});

/** The header has the terminal's ending and counts, which it gives. */
async function expectHeader(page, profile) {
    const [line] = cairn.execute(cairn.binary, ['report', profile], { COLUMNS: '300' }).split('\n');
    const clauses = line.split(' | ');
    const facts = (await page.textContent('.facts')).split(' · ');
    assert.deepEqual([facts[0], facts.at(-2)], [clauses[1], clauses.at(-1)]);
    return `${facts[0]}; ${facts.at(-2)}`;
}

const marked = async (page, selector) =>
    (await texts(page, selector)).flatMap((text) => text.match(/\((.*)\)/)?.[1] ?? []);

for (const form of ['directory', 'merged file']) {
    pageTest(`killed ranks are marked everywhere on the page of a ${form}`, async (page) => {
        const endings = ['killed by SIGKILL', 'killed by SIGSEGV'];
        await page.goto(cairn.page('report', job()[form]));
        assert.equal(
            await expectHeader(page, job()[form]),
            'killed by SIGKILL on rank 2, killed by SIGSEGV on rank 3; 4 processes, 16 threads',
        );
        await eachView(page, async () =>
            assert.match(
                await page.innerText('#alerts'),
                /rank 2, .*SIGKILL.*rank 3, .*SIGSEGV.*until then/,
            ),
        );
        for (const list of ['rank', 'process'])
            assert.deepEqual(await marked(page, `#${list} option`), endings);
        assert.equal((await marked(page, '#thread option')).length, 8);

        await page.click('#tab-imbalance');
        await eventually(() => marked(page, '.card:first-child .partial button'), endings);
        await eventually(() => page.locator('.card:first-child .peer.cut-short').count(), 2);

        await page.click('#tab-processes');
        await page.selectOption('#metric', 'reachable_bytes');
        await expectTexts(page, '#processes .cut-short', endings);
        await expectTexts(page, '#processes tr:has(.cut-short) td:first-child', [
            'unknown',
            'unknown',
        ]);
        await expectTexts(
            page,
            '#threads tr:has-text("killed by") td:first-child',
            Array(8).fill('unknown'),
        );
        await page.click('#tab-findings');
        assert.deepEqual(json(job()[form]).marks.lost_bytes, ['incomplete']);
        await expectTexts(page, '.tile[data-metric=lost_bytes] data', ['0 B*']);
    });
}

pageTest('a rank that still runs is marked', async (page) => {
    spawnSync(...asRank('running-job', 0, 2, '0'));
    const launcher = spawn(...asRank('running-job', 1, 2, 'wait'));
    const [pid] = await once(launcher.stdout, 'data');
    try {
        await page.goto(cairn.page('report', 'running-job', '--view', 'processes'));
        assert.match(await expectHeader(page, 'running-job'), /^still running on rank 1;/);
    } finally {
        process.kill(Number(pid), 'SIGKILL');
        await once(launcher, 'exit');
    }
    assert.match(await page.innerText('#alerts'), /rank 1, .* is still running/);
    await expectTexts(page, '#processes .cut-short', ['still running']);
});

for (const [parent, ending, alert] of [
    ['child', 'killed by SIGSEGV', /was killed by SIGSEGV/],
    ['orphan', 'end unknown', /never reached its exit/],
]) {
    pageTest(`a child's ending is marked: ${ending}`, async (page) => {
        const profile = cairn.run([workers(), '1', 'crash', parent]);
        await page.goto(cairn.page('report', profile, '--view', 'processes'));
        assert.equal(
            await expectHeader(page, profile),
            `exit 0; 2 processes (1 ${ending}), 5 threads`,
        );
        assert.match(await page.innerText('#alerts'), alert);
        await expectTexts(page, '#processes .cut-short', [ending]);
    });
}

pageTest('a run that ends well has no mark', async (page) => {
    await page.goto(
        cairn.page('report', cairn.run([workers(), '1', '0', 'child']), '--view', 'processes'),
    );
    await page.waitForSelector('#processes');
    assert.equal(await page.locator('#alerts, .cut-short').count(), 0);
});
