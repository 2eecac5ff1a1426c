// Places, stacks and the links to their lines, in a program that allocates through libraries.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../tools/cairn.js';
import {
    cairn,
    eventually,
    expectBox,
    expectFigures,
    expectTexts,
    figures,
    folded,
    json,
    lazy,
    pageTest,
    texts,
} from './support.js';

const SOURCE = join(ROOT, 'tests/programs/report/page-library.cpp');
const BOOK = 'warehouse_management::order_processing::IncomingOrderBookWithPriorities';
const LOST_RECORD = 16400;
const LOST_IN_CALLBACK = 10000;

const program = lazy(() => {
    cairn.execute(process.env.CXX ?? 'c++', ['-std=c++17', '-g', SOURCE, '-o', 'library']);
    return './library';
});
const profile = lazy(() => cairn.run([program()]));
const address = lazy(() => cairn.page('report', profile()));
const lineOf = (mark) =>
    readFileSync(SOURCE, 'utf8')
        .split('\n')
        .findIndex((text) => text.includes(mark)) + 1;
const record = `.finding:has(summary a:text-is("page-library.cpp:${lineOf('/* loses */')}"))`;
const chosenLine = '#lines tr[aria-current]';

async function search(page, text) {
    await page.fill('#search', text);
    await page.keyboard.press('Enter');
}

/** The matching elements of which a part is cut off, or hidden by an element around them. */
const clipped = (page, selector) =>
    page.$$eval(selector, (found) =>
        found
            .filter((element) => {
                const own = element.getBoundingClientRect();
                for (let outer = element; outer; outer = outer.parentElement) {
                    if (getComputedStyle(outer).overflowX === 'visible') continue;
                    const { left, right } = outer.getBoundingClientRect();
                    if (own.width && (own.left < left - 1 || own.right > right + 1)) return true;
                }
                // An inline element has no width of its own to overflow.
                return element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
            })
            .map((element) => element.textContent),
    );

pageTest("a finding's file and line lead to that line, with its figure", async (page) => {
    const { findings } = json(profile());
    assert.ok(new Set(findings.map(({ kind }) => kind)).size > 1);
    for (const url of [address(), cairn.page('report', profile(), '--source')]) {
        await page.goto(url);
        for (const [index, { line }] of findings.entries()) {
            await page.click(`#finding-${index + 1} a.place`);
            await page.waitForSelector(`#line-${line}[aria-current] data`);
            await page.goBack();
        }
        await page.click(`${record} .kind`);
        await page.click(`${record} .site a.place`);
        await expectFigures(page, chosenLine, [LOST_RECORD, LOST_RECORD + LOST_IN_CALLBACK]);
        assert.equal(await page.inputValue('#metric'), 'lost_bytes');
        const { y, height } = await page.locator(chosenLine).boundingBox();
        assert.ok(y > 0 && y + height < (await page.evaluate(() => innerHeight)));
        // The wrapper's line has its figure too, though it is folded.
        await page.goBack();
        await page.click(`${record}[open] .stack li:first-child a.place`);
        await expectFigures(page, `#line-${lineOf('return malloc')}`, [LOST_RECORD, LOST_RECORD]);
    }
});

pageTest('every kind of finding links to a line that has a figure in its metric', async (page) => {
    const kinds = cairn.compile('tests/programs/report/page-kinds.c', '-O0');
    const seen = new Set();
    for (const event of ['MEMLEAK', 'IO', 'MMAP', 'CPUTIME']) {
        const recorded = cairn.run(event === 'CPUTIME' ? [kinds, 'hot'] : [kinds], ['-e', event]);
        await page.goto(cairn.page('report', recorded));
        for (const [index, { kind, line, metric }] of json(recorded).findings.entries()) {
            if (!line) continue;
            seen.add(kind);
            await page.click(`#finding-${index + 1} a.place`);
            await page.waitForSelector(`#line-${line}[aria-current] data`);
            assert.equal(await page.inputValue('#metric'), metric, kind);
            await page.goBack();
        }
    }
    const expected = ['CHURN', 'WRITES', 'MAPPED', 'MAP CHURN', 'HOT'];
    assert.deepEqual(
        expected.filter((kind) => !seen.has(kind)),
        [],
    );
});

pageTest('a line with no figure is shown, and leads to the metrics that it has', async (page) => {
    await page.goto(address());
    await page.click(`${record} summary a.place`);
    await page.selectOption('#metric', 'peak_bytes');
    await page.waitForSelector(`#line-${lineOf('/* loses */')}[aria-current]`);
    await expectFigures(page, chosenLine, []);
    await page.click('#no-figure a:text-is("Lost")');
    await expectFigures(page, chosenLine, [LOST_RECORD, LOST_RECORD + LOST_IN_CALLBACK]);
});

pageTest('a finding keeps its stacks and figures when nothing is folded', async (page) => {
    for (const url of [address(), cairn.page('report', profile(), '--limit', '2')]) {
        await page.goto(`${url}#view=flame`);
        if (url === address()) await page.uncheck('#fold');
        await page.click('#tab-findings');
        await page.click(`${record} .kind`);
        await expectFigures(page, `${record} h3`, [LOST_RECORD]);
        await expectTexts(page, `${record} .site .name`, ['lose_record']);
        assert.deepEqual((await texts(page, `${record} .stack .name`)).slice(0, 3), [
            'xmalloc',
            'lose_record',
            'main',
        ]);
    }
    await page.goto(`${address()}#frames=all&process=0`);
    await expectFigures(page, `${record} summary`, [LOST_RECORD]);
    await page.click(`${record} .kind`);
    await page.keyboard.press('e');
    await expectTexts(page, `${record} h3 data`, ['16,400 B']);
});

pageTest('Back and a reload keep a finding open', async (page) => {
    await page.goto(address());
    await page.click('#finding-2 .kind');
    await page.click('.finding[open] >> text=Show in the flame graph');
    await page.waitForSelector('#flame');
    await page.goBack();
    await expectTexts(page, '.finding[open] .number', ['2']);
    await page.reload();
    await page.waitForSelector('.finding[open] .stack');
    await page.click('#finding-2 .kind');
    await eventually(() => page.url().includes('findings='), false);
});

pageTest("each finding says what to do, in the terminal's words", async (page) => {
    const terminal = cairn.call('report', profile()).replace(/\s+/g, ' ');
    await page.goto(address());
    await page.waitForSelector('.finding');
    const actions = await texts(page, '.finding .advice');
    assert.ok(actions.length >= json(profile()).findings.length);
    assert.ok((await texts(page, '.finding .saving')).length > 0);
    for (const action of actions) assert.ok(terminal.includes(action), action);
});

pageTest('a box of a folded function has one figure', async (page) => {
    await page.goto(`${address()}#view=flame&metric=lost_bytes`);
    await search(page, 'xmalloc');
    for (const bytes of [LOST_IN_CALLBACK, LOST_IN_CALLBACK + LOST_RECORD]) {
        await expectBox(page, 'xmalloc', bytes);
        await expectFigures(page, '#box-metrics [data-metric=lost_bytes]', [bytes]);
        await expectFigures(page, '#box-metrics [data-metric=alloc_bytes]', [bytes]);
        await page.uncheck('#fold');
    }
});

pageTest('Enter zooms to a match in the bottom-up graph, with its callers', async (page) => {
    const through = (name) =>
        folded(profile(), 'alloc_bytes', (path) => path.some((frame) => frame.endsWith(name)));
    await page.goto(`${address()}#view=flame&direction=bottom-up&metric=alloc_bytes`);
    await search(page, 'add_many');
    await expectBox(page, `${BOOK}::add_many`, through('add_many'));
    await expectTexts(page, '#box-children .brief', ['replay_morning', 'replay_evening']);
    await search(page, 'replay_');
    for (const name of ['replay_morning', 'replay_evening', 'replay_morning']) {
        await expectBox(page, `${BOOK}::${name}`, through(name));
        await page.keyboard.press('Enter');
    }
    await page.waitForSelector('#direction-bottom-up[aria-pressed=true]');

    await page.fill('#search', 'push_back');
    await page.click('#unfold');
    await expectFigures(page, '#matches', [through('push_back')]);
});

pageTest('the details of Functions and Source follow a search', async (page) => {
    await page.goto(`${address()}#view=functions&metric=alloc_bytes`);
    await page.click('#functions tr:has(.name:text-is("lose_record"))');
    await expectTexts(page, '#details h2', ['lose_record']);
    // These only call others.
    await page.fill('#search', 'replay_');
    await expectTexts(page, '#details h2', [`${BOOK}::replay_morning`]);
    await page.keyboard.press('Enter');
    await expectTexts(page, '#details h2', [`${BOOK}::replay_evening`]);
    await page.click('#callers tbody tr');
    await expectTexts(page, '#details h2', ['open_books']);

    await page.goto(`${address()}#view=source&metric=alloc_bytes&frames=all`);
    await page.click('#files tr:has-text("page-library.cpp")');
    await page.fill('#search', 'stl_vector');
    await page.waitForSelector('.pane h2:has-text("stl_vector.h")');
    await page.fill('#search', 'on_allocation');
    await expectFigures(page, chosenLine, [LOST_IN_CALLBACK, LOST_IN_CALLBACK]);
});

pageTest('a table of places has the rows of --view sites', async (page) => {
    // Without the large block, the peak is in the library's calls.
    const late = cairn.run([program(), 'late']);
    const url = cairn.page('report', late);
    // Only the page names the binary of every place that has no line.
    const plain = (text) => text.replace(/ \(?lib\S+\.so\.\d+\)?(?= |$)/, '').trim();
    for (const [hash, ...flags] of [[''], ['#frames=all', '--no-fold']]) {
        const words = ['report', late, '--view', 'sites', '--metric', 'peak_bytes', ...flags];
        const lines = cairn.execute(cairn.binary, words, { COLUMNS: '2000' }).trim().split('\n');
        const rows = lines.slice(2, -1).map((line) => line.split('  ').at(-1));
        assert.ok(rows.some((row) => row.split(' < ').length === 4));
        await page.goto(url + hash);
        const shown = async () =>
            (await texts(page, '#places-peak_bytes .chain'))
                .map((text) => plain(text.replaceAll('‹', '<').replace(/ +/g, ' ')))
                .sort();
        await eventually(shown, rows.map(plain).sort());
    }
});

pageTest('what the folded frames tell is beside a place', async (page) => {
    const call = '[std::vector<Order>::push_back]';
    await page.goto(`${address()}#view=sizes&metric=alloc_bytes`);
    await page.click('.histogram button:has(.range:text-is("≤ 2 KiB"))');
    const [chain] = await texts(page, `#size-places .chain:has-text("${BOOK}")`);
    const place = `${BOOK}::add page-library.cpp:${lineOf('/* grows */')}`;
    assert.ok(chain.startsWith(`${place} ${call} ‹ ${BOOK}::add_many ‹ ${BOOK}::replay_`), chain);
    assert.match(chain, /ing \(50%\) ‹ open_books$/);

    await page.goto(`${address()}#view=flame&direction=bottom-up&metric=alloc_bytes`);
    await search(page, '/::add$/');
    await expectTexts(page, '#box-calls tr:first-child .call', [call]);
    await page.waitForSelector('#box-calls .call:has-text("std::string::")');
    const [pushed] = await figures(page, '#box-calls');
    const pushes = (path) => path.some((frame) => frame.endsWith('push_back'));
    assert.equal(pushed, folded(profile(), 'alloc_bytes', pushes));
});

pageTest('a C++ stack has whole functions and lines, and closes the library', async (page) => {
    await page.goto(`${address()}#view=flame&metric=alloc_bytes`);
    await search(page, '/::add$/');
    await expectTexts(page, '.stack > li > .frame .brief', ['add', 'add_many', 'replay_morning']);
    assert.deepEqual(await clipped(page, '#details .brief, #details .place'), []);
    const run = page.locator('.run:has-text("std::function")');
    const library = run.locator('.name').last();
    assert.equal(await library.isVisible(), false);
    await run.locator('summary').click();
    assert.equal(await library.isVisible(), true);

    // The graph has one box for the run between main and the function that it calls.
    await search(page, 'open_books');
    await page.waitForSelector('#details h2:text-is("open_books")');
    await page.focus('#flame');
    await page.keyboard.press('ArrowUp');
    await page.waitForSelector('#details .note:has-text("library frames")');
    await page.keyboard.press('ArrowUp');
    await expectTexts(page, '#details h2', ['main']);

    await page.setViewportSize({ width: 480, height: 700 });
    for (const view of ['functions', 'sizes&size=9', 'findings&findings=1.2.3.4.5']) {
        await page.goto(`${address()}#view=${view}&metric=alloc_bytes`);
        await page.waitForSelector(`main[data-view=${view.split('&')[0]}] .name`);
        assert.deepEqual(await clipped(page, 'main .brief, main .place'), [], view);
    }
});

pageTest('instances, overloads and files of one name read differently', async (page) => {
    await page.goto(`${address()}#view=functions&metric=alloc_bytes&q=keep`);
    await expectTexts(page, '#functions .name', ['keep<Order>', 'keep<short>']);

    // Without lines, only their parameters tell the overloads apart.
    const files = {
        'in/util.cpp': 'void *hold(int n) { return new char[n]; }',
        'out/util.cpp': 'void *hold(long n) { return new char[n]; }',
        'both.cpp': `void *hold(int), *hold(long), *kept[2];
            int main() { kept[0] = hold(900000); kept[1] = hold(800000L); }`,
    };
    for (const folder of ['in', 'out']) mkdirSync(join(cairn.folder, folder), { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cairn.folder, name), text);
    for (const [flag, places] of [
        ['-g', ['in/util.cpp:1', 'out/util.cpp:1']],
        ['-g0', ['(int)', '(long)']],
    ]) {
        cairn.execute(process.env.CXX ?? 'c++', [flag, ...Object.keys(files), '-o', `both${flag}`]);
        await page.goto(cairn.page('report', cairn.run([`./both${flag}`])));
        await expectTexts(page, '#places-peak_bytes .chain:has-text("hold") .place', places);
    }
});

pageTest('Enter zooms to a match that was folded', async (page) => {
    await page.goto(`${address()}#view=flame&metric=alloc_bytes`);
    await search(page, '/::push_back$/');
    await expectTexts(page, '#details h2', ['std::vector<>::push_back']);
    assert.equal(await page.isChecked('#fold'), false);
});

pageTest('in bottom-up, a caller is not given the library calls of its callees', async (page) => {
    await page.goto(`${address()}#view=flame&direction=bottom-up&metric=alloc_bytes`);
    await search(page, 'keep<Order>');
    await page.waitForSelector('#box-calls');
    await search(page, 'replay_morning');
    await expectTexts(page, '#details h2', [`${BOOK}::replay_morning`]);
    assert.equal(await page.locator('#box-calls').count(), 0);
});

pageTest('callees of one name have their binaries', async (page) => {
    // The loader and the program both begin in _start, and the C++ library allocates as it loads.
    await page.goto(`${address()}#view=flame&metric=alloc_bytes&frames=all`);
    await page.waitForSelector('#box-children');
    const rows = await texts(page, '#box-children td:first-child');
    assert.ok(rows.length > 1);
    assert.deepEqual([...new Set(rows)], rows);
});
