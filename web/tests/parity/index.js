// Every view's figures against the terminal's, under each of the page's filters, for a job's
// directory and for its merged file.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ROOT } from '../../tools/cairn.js';
import { cairn, json, lazy, pageTest } from '../support.js';
import { findings, flame, functions, sizes, source } from './general.js';
import { imbalance, mergedTotals, processes } from './jobs.js';
import { lifetimes, resident, timeline, touch } from './memory.js';
import { rowsCompared, shown } from './shown.js';
import { Terminal } from './terminal.js';

/** Each view's comparison, and the filters that it must say that it cannot follow. */
const VIEWS = {
    findings: { compare: findings },
    flame: { compare: flame, needsPaths: true },
    functions: { compare: functions, needsPaths: true },
    source: { compare: source, needsPaths: true },
    sizes: { compare: sizes },
    lifetimes: { compare: lifetimes, needsPaths: true },
    timeline: { compare: timeline, cannotFollow: ['thread', 'frames'] },
    touch: { compare: touch, cannotFollow: ['heap', 'frames'], isMerged: false },
    resident: { compare: resident, cannotFollow: ['heap', 'thread'] },
    imbalance: { compare: imbalance, cannotFollow: ['thread', 'frames'] },
    processes: { compare: processes },
};

const program = lazy(() => cairn.compile('tests/programs/report/page-parity.cpp', '-lstdc++'));

/** Ranks 0 and 1 share a host. Each has two workers and a child. */
const job = lazy(() => {
    const run = `"$0" run --quiet -e MEMLEAK,MEMCENTRIC,MMAP -o parity -- ${program()}`;
    cairn.execute(
        'sh',
        ['-c', `for n in 0 1 2; do PMI_RANK=$n ${run} $n || exit; done`, cairn.binary],
        { PMI_SIZE: '3', SLURM_JOB_ID: '1' },
    );
    const script = `import pathlib
from support.forge import move_to_host
move_to_host(pathlib.Path("parity"), 2, "other")`;
    cairn.execute('python3', ['-B', '-c', script], { PYTHONPATH: `${ROOT}/tests/e2e` });
    cairn.call('merge', 'parity', '-o', 'parity-merged');
    return { directory: 'parity', 'merged file': 'parity-merged' };
});

/** Each filter: its control, the text of its choice, and the terminal's flags. A view that cannot
 * follow one shows what the flags `instead` give. */
function filtersOf(profile) {
    const { processes: all, threads } = json(profile);
    const { pid, host } = all.find(({ rank, totals }) => rank === 1 && totals.peak_bytes > 1 << 20);
    const { tid } = threads.findLast((thread) => thread.pid === pid && thread.members);
    const ofProcess = ['--process', String(pid)];
    return [
        { flags: [] },
        { key: 'heap', choice: 'pool', flags: ['--heap', 'pool'] },
        { key: 'host', choice: host, flags: ['--process', `host:${host}`] },
        { key: 'rank', choice: '2', flags: ['--process', 'rank:2'] },
        { key: 'process', choice: String(pid), flags: ofProcess },
        {
            key: 'thread',
            choice: String(tid),
            flags: ['--thread', String(tid)],
            instead: ofProcess,
        },
        { key: 'frames', control: 'fold', flags: ['--no-fold'] },
    ];
}

/** Sets the filter with its control, and gives the state that results. */
async function apply(page, { key, choice, control = key }) {
    await shown(page, { view: 'functions' });
    if (!key) return {};
    const hash = await page.evaluate(
        ([id, wanted]) => {
            const element = document.getElementById(id);
            if (wanted === undefined) element.click();
            else {
                element.value = [...element.options].find(({ text }) =>
                    text.split(/[ ,]/).includes(wanted),
                ).value;
                element.dispatchEvent(new Event('change'));
            }
            return location.hash;
        },
        [control, choice],
    );
    const value = new URLSearchParams(hash.slice(1)).get(key);
    assert.ok(value, key);
    return { [key]: value };
}

/** Opens the page, and lets the tests reach its modules, for what is drawn on a canvas. */
async function open(page, profile) {
    const address = cairn.page('report', profile);
    const [, data] = readFileSync(new URL(address), 'utf8').match(/id="data">([^<]*)/);
    await page.goto(address);
    await page.waitForSelector('nav a');
    await page.addScriptTag({
        type: 'module',
        content: `import * as state from '#page/model/state';
            import { loadProfile } from '#page/model/profile';
            import { Scope } from '#page/model/scope';
            import { Boxes } from '#page/views/general/boxes';
            import { headline } from '#page/views/general/details';
            import { FEATURES } from '#page/views/features';
            window.profileText = ${JSON.stringify(data)};
            window.parts = { state, loadProfile, Scope, Boxes, headline, FEATURES };`,
    });
    await page.waitForFunction(() => window.parts);
}

const idsOf = (page, selector) => page.$$eval(selector, (found) => found.map(({ id }) => id));

pageTest('every view and every filter has a comparison with the terminal', async (page) => {
    await open(page, job().directory);
    const views = await page.evaluate(() =>
        window.parts.FEATURES.flatMap((feature) => feature.views ?? []).map(({ id }) => id),
    );
    assert.deepEqual(views.sort(), Object.keys(VIEWS).sort());
    await shown(page, { view: 'functions' });
    assert.deepEqual(await idsOf(page, '#toolbar :is(select, input)'), [
        'metric',
        ...filtersOf(job().directory).flatMap(({ key, control = key }) => control ?? []),
        'search',
    ]);
});

/** Bytes, exact counts, and what another event measured, so that each filter sees several kinds. */
function metricsOf({ key, metric }) {
    if (metric) return [metric];
    if (!key) return ['alloc_bytes', 'lost_count', 'page_faults'];
    return [['heap', 'rank', 'thread'].includes(key) ? 'alloc_count' : 'alloc_bytes'];
}

async function compareView(page, profile, view, choice, filter, isMerged) {
    const { compare, cannotFollow = [], needsPaths } = VIEWS[view];
    const { key, flags, instead = [] } = choice;
    const isPart = Boolean(key) && !['heap', 'frames'].includes(key);
    const lacksPaths = isMerged && isPart && needsPaths;
    const follows = !cannotFollow.includes(key);
    const show = async (state, selectors) => {
        const result = await shown(page, { view, ...filter, ...state }, selectors);
        assert.deepEqual(result.unfollowed, follows && !lacksPaths ? [] : [key], 'the notice');
        return result;
    };
    const takesMetric = ['flame', 'functions', 'source', 'imbalance', 'processes'].includes(view);
    const before = rowsCompared;
    for (const metric of metricsOf(choice).slice(0, takesMetric ? undefined : 1)) {
        await (lacksPaths ? mergedTotals : compare)({
            page,
            show,
            metric,
            filter: { ...filter, isPart },
            terminal: new Terminal(profile, follows ? flags : instead),
            unfiltered: new Terminal(profile, key === 'heap' ? flags : []),
        });
    }
    assert.ok(key || rowsCompared > before, 'neither side has any row');
}

for (const form of ['directory', 'merged file']) {
    pageTest(
        `every view of a ${form} has the terminal's figures under each filter`,
        async (page) => {
            const profile = job()[form];
            const isMerged = form === 'merged file';
            await open(page, profile);
            const views = Object.keys(VIEWS).filter(
                (id) => !isMerged || VIEWS[id].isMerged !== false,
            );
            assert.deepEqual(
                (await idsOf(page, 'nav a')).sort(),
                views.map((id) => `tab-${id}`).sort(),
            );
            const differences = [];
            for (const choice of filtersOf(profile)) {
                const filter = await apply(page, choice);
                for (const view of views) {
                    await compareView(page, profile, view, choice, filter, isMerged).catch(
                        (error) =>
                            differences.push(
                                `== ${view} ${choice.flags.join(' ')}: ${error.message}`,
                            ),
                    );
                }
            }
            assert.ok(!differences.length, differences.join('\n'));
        },
    );
}

pageTest("a sampled run has the terminal's marks and margins, for each process", async (page) => {
    const script = `${program()} 0; ${program()} 2`;
    const profile = cairn.run(['sh', '-c', script], ['-e', 'MEMLEAK@4K']);
    await open(page, profile);
    const largest = json(profile).processes.filter(({ totals }) => totals.peak_bytes > 1 << 20);
    assert.equal(largest.length, 2);
    const choices = largest
        .map(({ pid }) => String(pid))
        .map((pid) => ({ key: 'process', choice: pid, flags: ['--process', pid] }));
    for (const choice of [{ flags: [] }, ...choices]) {
        const filter = await apply(page, choice);
        for (const view of ['findings', 'functions'])
            await compareView(
                page,
                profile,
                view,
                { ...choice, metric: 'peak_bytes' },
                filter,
                false,
            );
    }
});
