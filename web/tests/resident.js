// The resident view says what the terminal's does.
import assert from 'node:assert/strict';
import {
    cairn,
    choose,
    eventually,
    expectFigures,
    expectTexts,
    json,
    lazy,
    pageTest,
    profile,
    texts,
} from './support.js';

const MIB = 1 << 20;
const scattered = lazy(() => cairn.compile('tests/programs/resident/scattered.c'));
const record = (command) => cairn.run(command, ['-e', 'MEMCENTRIC']);
const terminal = (...words) => cairn.call('report', ...words, '--view', 'resident');
const remarks = (view) =>
    (view.match(/^- .*(\n {2}.*)*/gm) ?? []).map((text) => text.slice(2).replace(/\s+/g, ' '));

pageTest('Resident says what malloc_trim would return, and who mapped and pins', async (page) => {
    const run = record([scattered(), '200', '65536', '8']);
    await page.goto(`${cairn.page('report', run)}#view=resident`);
    const details = [...terminal(run).matchAll(/^ +(\S+ \S+) +(\S+%) {4}([a-z].*)$/gm)];
    assert.equal(details[0][3], 'free, pinned; malloc_trim would return it');
    await expectTexts(
        page,
        '#resident-allocator td',
        details.flatMap((row) => row.slice(1)),
    );
    const { totals } = json(run);
    for (const [metric, name, figures] of [
        ['mapped_resident_bytes', 'map_cache', [8 * MIB]],
        ['pinned_bytes', 'index_node', [totals.pinned_bytes, totals.pinned_count]],
    ]) {
        const row = `#resident-${metric} tr:has-text("${name} scattered.c")`;
        await expectFigures(page, row, figures);
    }
});

pageTest('Resident follows the process filter, and marks one that was killed', async (page) => {
    const script = `${scattered()} 10 64 4; ${scattered()} 10 64 12 kill; exit 0`;
    const run = record(['sh', '-c', script]);
    const address = `${cairn.page('report', run)}#view=resident`;
    await page.goto(address);
    await expectTexts(page, '#resident-remarks p', remarks(terminal(run)));
    assert.match(await page.textContent('#resident-remarks'), /sums over processes/);

    const children = json(run).processes.filter(({ command }) => /^\S*scattered/.test(command));
    assert.equal(children.length, 2);
    for (const [index, { pid }] of children.entries()) {
        await choose(page, 'process', `scattered ${pid}`);
        const only = [run, '--process', String(pid)];
        const { parts, remainder } = json(...only).resident.peak;
        await expectFigures(
            page,
            '#resident-peak',
            [...Object.values(parts), remainder].filter(Boolean),
        );
        await expectTexts(page, '#resident-remarks p', remarks(terminal(...only)));
        const killed = (await texts(page, '#kills')).join();
        assert.equal(killed.includes(`pid ${pid} was killed by SIGKILL`), index === 1);
        assert.equal((await texts(page, 'main h2')).join().includes('At the end'), index === 0);
    }
});

pageTest('Resident says that it cannot follow a thread or a heap', async (page) => {
    await page.goto(`${cairn.page('report', profile())}#view=resident`);
    const unfollowed = () => page.getAttribute('#unfollowed', 'data-filters');
    await choose(page, 'thread', 'churner');
    await eventually(unfollowed, 'thread');
    await page.selectOption('#heap', 'pool');
    await eventually(unfollowed, 'heap thread');
});
