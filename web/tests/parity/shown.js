// What the page shows. Each reading is one call into the browser, since there are hundreds.
import assert from 'node:assert/strict';

/** Runs in the page. */
async function read([hash, selectors]) {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    if (location.hash !== hash) {
        location.hash = hash;
        await new Promise((done) => addEventListener('hashchange', done, { once: true }));
    }
    const isPending = () =>
        document.querySelector('#flame, #legend') === null
            ? document.querySelector('main[data-view=timeline] .card')
            : document.querySelector('#details:empty');
    for (let tries = 0; isPending() && tries < 500; tries++) await frame();
    for (let more; (more = document.querySelector('main tfoot button'));) more.click();

    const text = (element) => element.textContent.replaceAll('‹', '<').replace(/\s+/g, ' ').trim();
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const rowsOf = (table) => {
        const titles = all('th', table).map(text);
        return all('tbody tr', table).map(({ cells }) => {
            const row = { label: text(cells[cells.length - 1]) };
            // Of two columns with one title, the first is the one that the terminal has.
            [...cells].forEach((cell, i) => (row[titles[i]] ??= text(cell)));
            return { ...row, first: text(cells[0]) };
        });
    };
    const describe = (element) => ({
        ...element.dataset,
        id: element.id,
        text: text(element),
        values: all('data', element).map(({ value }) => Number(value)),
        figures: all('data', element).map(text),
        tables: all('table', element).map(rowsOf),
    });
    return JSON.stringify({
        view: document.querySelector('nav [aria-current]').id,
        unfollowed: document.getElementById('unfollowed')?.dataset.filters.split(' ') ?? [],
        tables: Object.fromEntries(all('main table').map((table) => [table.id, rowsOf(table)])),
        ...Object.fromEntries(
            Object.entries(selectors).map(([name, selector]) => [
                name,
                all(selector).map(describe),
            ]),
        ),
    });
}

/**
 * Opens a view, with every row of its tables. The result has `tables` by id, whose rows have their
 * cells by title and as `first` and `label`, and the elements that match each of `selectors`.
 */
export async function shown(page, state, selectors = {}) {
    const hash = `#${new URLSearchParams(state)}`;
    const result = JSON.parse(await page.evaluate(read, [hash, selectors]));
    assert.equal(result.view, `tab-${state.view}`);
    return result;
}

/** The page names the binary of any code without lines, and the terminal only to tell two apart. */
const BINARY = /(?<=[\w>)]) \(?(\S+\.so[.\d]*|page-parity)\)?(?= |$)/g;

export let rowsCompared = 0;

/** Rows are equal whatever their order, which differs among equal figures. */
export function assertSameRows(actual, expected, what) {
    const lines = (rows) => rows.map((row) => row.join(' | ').replace(BINARY, '')).sort();
    const [page, terminal] = [lines(actual), lines(expected)];
    rowsCompared += page.length;
    const only = (these, others) => these.filter((line) => !others.includes(line)).join('\n');
    assert.deepEqual(
        page,
        terminal,
        `${what}: only on the page:\n${only(page, terminal)}\n` +
            `only in the terminal:\n${only(terminal, page)}`,
    );
}

/** A table of the page's places against one of the terminal's. */
export function assertSamePlaces(rows = [], expected, metric) {
    assertSameRows(
        rows.map((row) => [row.first, row.Margin?.slice(2), row.Share, row.label]),
        expected
            .filter(({ label }) => label !== 'in all')
            .map((row) => [row[metric], row['+/-'], row.share, row.label]),
        `places of ${metric}`,
    );
}
