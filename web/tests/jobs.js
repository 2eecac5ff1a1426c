import assert from 'node:assert/strict';
import { ROOT } from '../tools/cairn.js';
import {
    cairn,
    choose,
    eventually,
    expectBox,
    expectFigures,
    expectTexts,
    expectTotals,
    figures,
    json,
    lazy,
    pageTest,
    program,
    texts,
} from './support.js';

/** Four ranks, of which rank 2 keeps 1,500,000 bytes more. */
const job = lazy(() => {
    for (const rank of [0, 1, 2, 3]) {
        cairn.execute(
            cairn.binary,
            ['run', '--quiet', '-o', 'job', '--', program(), rank === 2 ? '1500000' : '0'],
            { PMI_RANK: String(rank), PMI_SIZE: '4', SLURM_JOB_ID: '1' },
        );
    }
    cairn.call('merge', 'job', '-o', 'merged');
    return { directory: 'job', 'merged file': 'merged' };
});

for (const form of ['directory', 'merged file']) {
    pageTest(`each rank of a job's ${form} has the totals of --json`, async (page) => {
        const { totals, processes } = json(job()[form]);
        await page.goto(`${cairn.page('report', job()[form])}#view=flame&metric=alloc_bytes`);
        await expectTotals(page, totals);
        await page.fill('#search', 'keep_extra');
        await expectFigures(page, '#matches', [3000000]);
        for (const rank of [1, 2]) {
            const own = processes.filter((process) => process.rank === rank);
            await page.selectOption('#rank', String(rank));
            const bytes = own[0].totals.alloc_bytes + own[1].totals.alloc_bytes;
            if (form === 'directory') await expectBox(page, 'All call paths', bytes);
            else
                await expectFigures(page, '#merged-totals tr:has(td:text-is("Allocated"))', [
                    bytes,
                ]);
        }
        await page.selectOption('#rank', '');
        await page.click('#tab-processes');
        const amounts = processes
            .map((process) => process.totals.alloc_bytes)
            .sort((a, b) => b - a);
        await expectFigures(page, '#processes td:first-child', amounts);
    });

    pageTest(`the imbalance of a job's ${form} names the odd rank and its line`, async (page) => {
        const { processes } = json(job()[form]);
        const [usual, odd] = [1, 2].map(
            (rank) => processes.find((process) => process.rank === rank).totals.leaked_bytes,
        );
        await page.goto(
            cairn.page('report', job()[form], '--view', 'imbalance', '--metric', 'leaked_bytes'),
        );
        const ranks = '.card:first-child';
        await expectTexts(page, `${ranks} .outliers button`, [`rank 2 on ${processes[0].host}`]);
        assert.deepEqual(await figures(page, `${ranks} .outliers`), [usual, usual, odd, odd]);
        assert.match((await texts(page, `${ranks} tbody tr`))[0], /rank 2.*keep_extra page\.c:\d+/);
        await expectFigures(page, `${ranks} tbody tr:first-child`, [3000000, 750000, 0, 1299038]);
        await page.click('#tab-findings');
        await expectTexts(page, 'nav [aria-current]', ['Findings']);
        assert.match(await page.textContent('.outliers'), /1 outlier: rank 2 /);
        await page.goBack();
        await page.click(`${ranks} .peer.outlier`);
        if (form === 'directory') await expectBox(page, 'All call paths', odd);
        else await expectFigures(page, '#processes td:first-child', [odd]);
    });
}

/** See save_uneven_job in tests/e2e/support/forged_jobs.py. */
function unevenJob(name, size, paths) {
    const script = `import pathlib
from support.forged_jobs import save_uneven_job
save_uneven_job(pathlib.Path("${name}"), ${size}, ${paths})`;
    cairn.execute('python3', ['-B', '-c', script], { PYTHONPATH: `${ROOT}/tests/e2e` });
    return name;
}

const onTwoHosts = lazy(() => {
    cairn.call('merge', unevenJob('uneven', 8, 3), '-o', 'uneven-merged');
    return { directory: 'uneven', 'merged file': 'uneven-merged' };
});

const LEAKED = ['--metric', 'leaked_bytes'];

/** The first card has the terminal's peers, totals and paths under the same filter. */
async function expectImbalance(page, profile, ...filter) {
    const [{ count, between, total, paths }] = json(profile, ...LEAKED, ...filter).imbalance;
    const first = '.card:first-of-type';
    await eventually(
        async () =>
            (await texts(page, `${first} h2`))[0]?.includes(
                `over ${count.toLocaleString('en')} ${between} of`,
            ),
        true,
    );
    await expectFigures(page, `${first} .aside`, [total.mean, total.deviation].map(Math.round));
    assert.deepEqual((await figures(page, `${first} .outliers`)).slice(1, 3), [
        total.min,
        total.max,
    ]);
    await expectFigures(
        page,
        `${first} tbody`,
        (paths ?? []).flatMap(({ max, mean, min, deviation }) =>
            [max, mean, min, deviation].map(Math.round),
        ),
    );
}

for (const form of ['directory', 'merged file']) {
    pageTest(
        `the imbalance of a ${form} follows the filters, or says that it cannot`,
        async (page) => {
            const profile = onTwoHosts()[form];
            await page.goto(cairn.page('report', profile, '--view', 'imbalance', ...LEAKED));
            await expectImbalance(page, profile);
            for (const [list, label, pattern] of [
                ['host', 'node1', 'host:node1'],
                ['rank', '7', 'rank:7'],
                ['process', '104', '104'],
            ]) {
                await choose(page, list, label);
                await expectImbalance(page, profile, '--process', pattern);
                assert.equal(await page.locator('#unfollowed').count(), 0);
                await choose(page, list, 'All');
            }
            await choose(page, 'thread', '105');
            assert.equal(await page.getAttribute('#unfollowed', 'data-filters'), 'thread');
            await expectImbalance(page, profile, '--process', '104');
        },
    );
}

pageTest(
    'in a job of a thousand ranks, the imbalance says where the page ran out of room',
    async (page) => {
        const profile = unevenJob('thousand', 1000, 10);
        await page.goto(
            `${cairn.page('report', profile)}#view=imbalance&metric=leaked_bytes&rank=999`,
        );
        await expectImbalance(page, profile, '--process', 'rank:999');
        assert.equal(await page.locator('#unfollowed').count(), 0);
        await page.selectOption('#rank', '998');
        assert.equal(await page.getAttribute('#unfollowed', 'data-filters'), 'rank');
        await expectImbalance(page, profile);
        await eventually(() => page.locator('.card:first-of-type .peer.outlier').count(), 1);
    },
);

pageTest("no view of a merged file's rank is a dead end", async (page) => {
    const merged = job()['merged file'];
    await page.goto(cairn.page('report', merged, '--view', 'imbalance', ...LEAKED));
    await page.click('.card:first-child .outliers button');
    await expectTexts(page, 'nav [aria-current]', ['Processes']);
    assert.deepEqual((await figures(page, '#held-0 tbody tr:first-child'))[0], 3000000);
    const viaLink = page.url();
    const thread = json(merged).threads.findLast(({ name }) => name === 'churner').tid;

    for (const [list, label] of [
        ['process', 'rank 2'],
        ['rank', '1'],
        ['thread', String(thread)],
    ]) {
        await page.goto(viaLink.replace(/process=\d+/, ''));
        await choose(page, list, label);
        await page.click('#tab-findings');
        await page.waitForSelector('#paths-merged');
        assert.ok(await page.locator('.finding').count());
        assert.ok(!(await figures(page, '.finding')).includes(0));
        for (const view of ['source', 'functions', 'flame']) {
            await page.click(`#tab-${view}`);
            await page.waitForSelector(`#tab-${view}[aria-current]`);
            assert.equal(await page.getAttribute('#unfollowed', 'data-filters'), list);
            assert.ok((await figures(page, '#merged-totals')).length, view);
        }
        await page.click('#whole-programs');
        await expectBox(page, 'All call paths', json(merged).totals.leaked_bytes);
    }

    await page.goto(viaLink);
    await page.click('#held-0 tbody a:has-text("keep_extra")');
    await expectBox(page, 'keep_extra', 3000000);
});

pageTest("a merged file with a filter on paths does not call a rank's figures 0", async (page) => {
    await page.goto(
        cairn.page('report', job()['merged file'], '--function', 'load', '--view', 'processes'),
    );
    await expectTexts(page, '#processes td:first-child', Array(8).fill('unknown'));
    await page.click('#processes tbody tr:first-child');
    assert.match(await page.innerText('#unfollowed'), /unknown/);
    await page.click('#whole-programs');
    await page.waitForSelector('#processes');
});

pageTest("the timeline has the terminal's hosts, which lead to their own", async (page) => {
    for (const profile of Object.values(onTwoHosts())) {
        const { hosts } = json(profile);
        assert.equal(hosts.length, 2);
        await page.goto(cairn.page('report', profile, '--view', 'timeline'));
        await expectTexts(
            page,
            '#hosts a',
            hosts.map(({ host }) => host),
        );
        await expectFigures(
            page,
            '#hosts td:first-child',
            hosts.map((host) => host.heap_peak),
        );
        await page.click('#hosts tr:last-child a');
        await eventually(() => page.inputValue('#host'), hosts[1].host);
        assert.equal(await page.locator('#hosts').count(), 0);
    }
});
