// The timeline of forged servers, whose readings are known: see tests/e2e/support/readings.py.
import assert from 'node:assert/strict';
import { ROOT } from '../tools/cairn.js';
import {
    cairn,
    choose,
    eventually,
    expectFigures,
    expectTexts,
    figures,
    json,
    lazy,
    pageTest,
    profile,
    texts,
} from './support.js';

const MIB = 1 << 20;
const CACHES = 45 * MIB;
const HEAP = '#legend tr:has-text("heap in all")';
const LEAK = 'session_open a.c:7 ‹ accept ‹ main';

function servers(name, descriptions) {
    const script = `import json, pathlib, sys
from support.readings import save_servers
save_servers(pathlib.Path(sys.argv[1]), json.loads(sys.argv[2]))`;
    cairn.execute('python3', ['-B', '-c', script, name, JSON.stringify(descriptions)], {
        PYTHONPATH: `${ROOT}/tests/e2e`,
    });
    return name;
}

const server = lazy(() => servers('one-server', [{}]));
const address = lazy(() => cairn.page('report', server()));

/** Process n starts n seconds in, and leaks n + 1 KiB a second. The first is the smallest. */
const job = lazy(() =>
    servers(
        'many-servers',
        Array.from({ length: 40 }, (_, n) => ({
            pid: 100 + 2 * n,
            start_ms: 1000 * n,
            leak: 1024 * (n + 1),
            rank: n >> 1,
            host: n < 4 ? 'small' : 'large',
            signal: n === 1 ? 9 : 0,
        })),
    ),
);

/** How many pixels a shape spans from top to bottom, within the time axis. */
const heightOf = (page, selector) =>
    page
        .$eval(selector, (shape) => {
            const { x, width } = shape.ownerSVGElement.viewBox.baseVal;
            const ys = [...shape.points]
                .filter((at) => at.x >= x && at.x <= x + width)
                .map(({ y }) => y);
            return Math.max(...ys) - Math.min(...ys);
        })
        .catch(() => 0);
const expectTall = (page, selector, pixels) =>
    eventually(async () => (await heightOf(page, selector)) >= pixels, true);
const topLabel = (page) =>
    page.$$eval('#timeline-chart .grid + text', (all) => all.at(-1)?.textContent);
const expectAxis = (page, words) =>
    eventually(() => page.getAttribute('#timeline-chart', 'aria-label'), words);
const expectRate = (page, bytesPerSecond) =>
    eventually(async () => (await figures(page, '#growing'))[0], bytesPerSecond);

/** The first line of --view growth. */
const growthTitle = (...words) => cairn.call('report', ...words, '--view', 'growth').split('\n')[0];

async function drag(page, from, to) {
    await page.locator('#timeline-chart').scrollIntoViewIfNeeded();
    const { x, y, width } = await page.locator('#timeline-chart').boundingBox();
    await page.mouse.move(Math.round(x + width * from), Math.round(y + 50));
    await page.mouse.down();
    await page.mouse.move(Math.round(x + width * to), Math.round(y + 50));
    await page.mouse.up();
}

pageTest(
    'a slow leak beside larger paths has its name, its rate and its own scale',
    async (page) => {
        await page.goto(`${address()}#view=timeline`);
        await expectTexts(page, '#growing .chain', [LEAK]);
        await expectTexts(page, '#growing .rate', ['+1.0 KiB/s']);
        await expectFigures(page, '#growing', [
            json(server()).growth[0].bytes_per_second,
            102,
            10137,
        ]);
        await expectTexts(page, '#growth-range', [growthTitle(server())]);
        await expectTall(page, '#growth-chart .alone', 100);

        const caches = [8, 7, 6, 5, 4].map((size) => `cache_${size} a.c:7 ‹ read (75%) ‹ main`);
        const held = 'session_open a.c:7 ‹ preallocate ‹ main';
        await expectTexts(page, '#legend .chain', ['load a.c:7 ‹ main', held, ...caches, LEAK]);
        await expectTexts(page, '#legend .rate', ['+1.0 KiB/s']);
        const sizes = [200, 9, 8, 7, 6, 5, 4].map((size) => size * MIB);
        await expectFigures(page, '#legend', [...sizes, 512, 6 * MIB, 200 * MIB + CACHES + 512]);
        await expectTexts(page, '#levelled .chain', [held, ...caches.slice(0, 4)]);

        await page.click('#legend tr:has(.rate) td:first-child');
        await expectTall(page, '#timeline-chart .alone', 150);
        await page.click('#all-series');
        await page.waitForSelector('#timeline-chart .layer');
    },
);

pageTest('a zoom rescales the vertical axes', async (page) => {
    await page.goto(`${address()}#view=timeline`);
    const top = () => topLabel(page);
    await eventually(top, '200 MiB');
    await drag(page, 0.7, 0.9);
    await eventually(top, '40 MiB');
    await expectTall(page, '#growth-chart .alone', 90);
    await page.click('#reset-zoom');
    await eventually(top, '200 MiB');
});

pageTest('a resident size that dwarfs the heap has a chart of its own', async (page) => {
    const large = cairn.page('report', servers('resident-server', [{ resident: 400 * MIB }]));
    for (const [during, apart] of [
        ['all', []],
        ['5000000000-9000000000', ['Resident size']],
    ]) {
        await page.goto(`${large}#view=timeline&during=${during}`);
        await expectTexts(page, 'main h3', [...apart, 'Allocated per second']);
        assert.equal(await page.locator('#timeline-chart .dotted').count(), 1 - apart.length);
    }
    await eventually(() => topLabel(page), '40 MiB');
});

pageTest('--from and --to give the range of the timeline and of growth', async (page) => {
    for (const [flags, axis, first] of [
        [['--from', '4s'], 'From 4.0 s to 10.0 s', 4096],
        [['--from', '25%', '--to', '75%'], 'From 2.5 s to 7.5 s', 2560],
    ]) {
        await page.goto(cairn.page('report', server(), '--view', 'sites', ...flags));
        await page.click('#tab-timeline');
        await expectAxis(page, axis);
        await expectTexts(page, '#growth-range', [growthTitle(server(), ...flags)]);
        assert.equal((await figures(page, '#growing'))[1], first);
    }
    await page.click('#whole-run');
    await expectAxis(page, 'From 0 s to 10.0 s');

    const phase = ['--view', 'timeline', '--from', 'churning', '--to', 'churning'];
    const [, from, to] = cairn
        .call('report', profile(), ...phase)
        .split('\n')[0]
        .split(/ {2,}/);
    await page.goto(cairn.page('report', profile(), ...phase));
    await eventually(
        async () => await page.getAttribute('#timeline-chart', 'aria-label'),
        `From ${from} to ${to}`,
    );
});

pageTest('every process, rank and host has its own timeline and growth', async (page) => {
    const whole = `${cairn.page('report', job())}#view=timeline`;
    await page.goto(`${whole}&process=2`);
    await expectRate(page, json(job(), '--process', '104').growth[0].bytes_per_second);
    await expectTexts(page, '#growing .rate', ['+3.0 KiB/s']);
    await expectFigures(page, HEAP, [200 * MIB + CACHES + 3 * 512]);
    await expectAxis(page, 'From 0 s to 10.0 s');
    assert.deepEqual(await texts(page, '#unfollowed, #kills'), []);

    for (const [filter, pids, axis] of [
        ['rank=1', [104, 106], 'From 0 s to 11.0 s'],
        ['host=small', [100, 102, 104, 106], 'From 0 s to 13.0 s'],
    ]) {
        const { growth, timeline } = json(job(), ...pids.flatMap((pid) => ['--process', `${pid}`]));
        await page.goto(`${whole}&${filter}`);
        await expectAxis(page, axis);
        await expectRate(page, growth[0].bytes_per_second);
        await expectFigures(page, HEAP, [Math.max(...timeline.points.map(({ heap }) => heap))]);
    }
    assert.match(await page.textContent('#kills'), /rank 0 was killed by SIGKILL.* at 11\.0 s/);
    assert.equal(await page.locator('#timeline-chart .kill').count(), 1);

    await choose(page, 'thread', 'worker 105');
    await expectTexts(page, '#growing .rate', ['+3.0 KiB/s']);
    assert.equal(await page.getAttribute('#unfollowed', 'data-filters'), 'thread');
});

pageTest("the command's range is the run's, whichever process is chosen", async (page) => {
    await page.goto(`${cairn.page('report', job(), '--from', '5s')}#view=timeline&process=2`);
    await expectAxis(page, 'From 3.0 s to 10.0 s');
    await expectTexts(page, '#growth-range', ['live bytes from 3.0 s to 9.9 s, in 70 readings']);
});

pageTest('a GROWING finding leads to its chart', async (page) => {
    await page.goto(address());
    await page.click('.finding:has-text("+1.0 KiB/s") a:has-text("timeline")');
    await expectTexts(page, '#growing [aria-current] .chain', [LEAK]);
    const linked = await page.evaluate(() => location.href);
    await page.click('#growing td:first-child');
    assert.equal(await page.evaluate(() => location.href), linked);
    assert.match(linked, /growing=\d+/);
});

/** The cells of a table's rows that are not empty. */
const cells = (page, id) =>
    page.$$eval(`#${id} tbody tr`, (rows) =>
        rows.map((row) => [...row.cells].map(({ textContent }) => textContent).filter(Boolean)),
    );

/** The same for the terminal's table under a heading. */
function terminalCells(heading, ...words) {
    const text = cairn.execute(cairn.binary, ['report', ...words], { COLUMNS: '200' });
    const [, , ...rows] = text.slice(text.indexOf(heading)).split('\n\n')[0].trim().split('\n');
    assert.ok(text.includes(heading) && rows.length);
    return rows.map((row) => row.trim().split(/ {2,}/));
}

pageTest("the timeline has the terminal's phases and totals of tasks", async (page) => {
    const tasks = `${ROOT}/tests/fixtures/itt/profile`;
    for (const range of [[], ['--from', '0.0012s']]) {
        const words = [tasks, '--view', 'timeline', ...range];
        await page.goto(cairn.page('report', ...words));
        await eventually(() => cells(page, 'spans'), terminalCells('TASKS AND FRAMES', ...words));
        assert.deepEqual(await cells(page, 'moments'), terminalCells('PHASES AND', ...words));
    }
    // This counter was set once.
    const line = page.locator('h3:text-is("load (app)") + svg polyline');
    assert.ok((await line.evaluate((shape) => shape.getBBox().width)) > 0);
});
