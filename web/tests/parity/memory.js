// The views of lifetimes, of memory over time and of pages. Each function compares one view under one filter.
import assert from 'node:assert/strict';
import { assertSamePlaces, assertSameRows } from './shown.js';
import { tablesOf } from './terminal.js';

export async function lifetimes({ show, terminal, filter }) {
    const { tables, rows, words } = await show(
        {},
        { rows: '#lifetime-places tbody tr', words: '.empty' },
    );
    if (filter.heap) {
        assert.throws(() => terminal.text('lifetimes'), { stderr: /malloc/ });
        assert.match(words[0].text, /Only malloc/);
        return;
    }
    const blocks = terminal.text('lifetimes').split('\n\n').slice(1);
    const expected = blocks.map((block) => {
        const [, label, freed, short] = block.match(/^(.*)\n(.*) freed \| (.*) short-lived/);
        const cells = (title) =>
            tablesOf(block, title)
                .flat()
                .filter((row) => row['%'] !== '0%')
                .map((row) => `${row.blocks} ${row['%']} ${row.label.split('  ')[0]}`);
        return [label, freed, short, ...cells('lifetime'), ...cells('freed at').sort()];
    });
    const actual = [];
    for (const [i, { id, figures }] of rows.entries()) {
        const { tables: own } = await show({ place: id.split('-').at(-1) });
        const cells = (table = []) =>
            table
                .filter((row) => row.Share !== '0%')
                .map(
                    (row) => `${row.Blocks} ${row.Share} ${row.label.replace(' short-lived', '')}`,
                );
        actual.push([
            tables['lifetime-places'][i].label,
            ...figures,
            ...cells(own['lifetime-histogram']),
            ...cells(own['lifetime-frees']).sort(),
        ]);
    }
    assertSameRows(actual, expected, 'lifetimes');
}

/** Runs in the page: choosing a line of the legend moves the cursor to its highest point. */
async function highestOfEachLine() {
    const rows = () => document.querySelectorAll('#legend tbody tr');
    const highest = [];
    for (let i = 0; i < rows().length || !highest.length; i++) {
        rows()[i].click();
        while (!rows()[i]?.hasAttribute('aria-current') || !rows()[i].querySelector('data'))
            await new Promise(requestAnimationFrame);
        const [figure, label] = rows()[i].cells;
        const parts = [...label.children].map(({ textContent }) => textContent).filter(Boolean);
        highest.push([figure.textContent, parts.join('  ') || label.textContent]);
    }
    return highest.map(([figure, label]) => [figure, label.replaceAll('‹', '<')]);
}

export async function timeline({ page, show, terminal }) {
    const { tables, range } = await show({}, { range: '#growth-range' });
    const growth = terminal.text('growth');
    if (range.length) assert.ok(growth.startsWith(range[0].text), `${range[0].text} in ${growth}`);
    assertSameRows(
        (tables.growing ?? []).map((row) => [row.Rate, row['At first'], row['At last'], row.label]),
        tablesOf(growth, 'at first')
            .flat()
            .map((row) => [row.rate, row['at first'], row['at last'], row.label]),
        'growing',
    );
    assertSameRows(
        (tables.levelled ?? []).map((row) => [row.Holds, row.Since, row.label]),
        tablesOf(growth, 'since')
            .flat()
            .map((row) => [row.holds, row.since, row.label]),
        'levelled off',
    );

    const text = terminal.text('timeline');
    const wholes = [
        [/^ {2}heap .* up to (.*), end/m, 'heap in all'],
        [/^ {2}resident .* up to (.*), end/m, 'resident size'],
    ].flatMap(([pattern, label]) => (pattern.test(text) ? [[text.match(pattern)[1], label]] : []));
    const paths = [
        ...(text.match(/LARGEST CALL PATHS(\n .*)*/)?.[0] ?? '').matchAll(
            /^ +(\S+ \S+) +\S+ +(.*)/gm,
        ),
    ];
    const lines = (await page.evaluate(highestOfEachLine)).filter(
        ([, label]) => !/^(other|all) paths/.test(label),
    );
    // The legend has fewer paths than --limit gives.
    const listed = paths
        .map(([, figure, label]) => [figure, label])
        .slice(0, Math.max(5, lines.length - wholes.length));
    assertSameRows(lines, [...wholes, ...listed], 'highest points');
}

export async function resident({ show, terminal }) {
    const { tables, cards, remarks } = await show(
        {},
        { cards: '.card:has(.breakdown) h2', remarks: '#resident-remarks p' },
    );
    const { peak, end } = terminal.json().resident;
    assert.deepEqual(
        cards.map(({ values }) => values[0]),
        [peak.total, end.total],
    );
    const text = terminal.text('resident');
    // Two columns are titled "share".
    const [parts] = tablesOf(text.replace('at the peak  share', 'at the peak  of it'), 'of it');
    const compare = (id, keep, figure, share) =>
        assertSameRows(
            (tables[id] ?? []).map((row) => [row.Resident, row.Share, row.label]),
            parts
                .slice(0, -1)
                .filter((row) => keep(row.label) && row[figure] !== '0 B')
                .map((row) => [row[figure], row[share], row.label.trim()]),
            id,
        );
    const isDetail = (label) => label.startsWith(' ');
    compare('resident-peak', (label) => !isDetail(label), 'at the peak', 'of it');
    compare('resident-end', (label) => !isDetail(label), 'at the end', 'share');
    compare('resident-allocator', isDetail, 'at the end', 'share');
    for (const metric of ['pinned_bytes', 'mapped_resident_bytes', 'mapped_resident_peak_bytes']) {
        const [rows = []] = tablesOf(text, metric);
        assertSamePlaces(tables[`resident-${metric}`], rows, metric);
    }
    const said = text.replace(/\s+/g, ' ');
    for (const remark of remarks) assert.ok(said.includes(remark.text), remark.text);
}

export async function touch({ show, terminal, filter }) {
    // The page names no callers of a place that a filter keeps in part.
    const placeOf = (label) => (filter.isPart ? label.split(' < ')[0] : label);
    const { tables, total, origins } = await show(
        {},
        { total: '#touch-total', origins: '.card:has(.origin)' },
    );
    const text = terminal.text('touch');
    assert.ok(text.startsWith(total[0].text), `${total[0].text} in ${text}`);
    const blocks = text.split('\n\n').filter((block) => /^\d.* in \d+ .*: /.test(block));
    const expected = blocks.map((block) => {
        const [, size, label] = block.match(/^(.*?) in .*?: (.*)/);
        const cells = (title, ...names) =>
            tablesOf(block, title)
                .flat()
                .map((row) => names.map((name) => placeOf(row[name])).join(' '));
        return [
            size,
            label,
            ...cells('by', 'touched', 'share', 'threads', 'label').sort(),
            ...cells('CPUs', 'touched', 'share', 'nodes', 'CPUs', 'from', 'to').sort(),
        ];
    });
    const { titles } = await show({}, { titles: '.card:has(.origin) h2' });
    const actual = origins.map(({ figures, tables: [places = [], threads = []] }, i) => {
        const cells = (rows, ...names) =>
            rows.map((row) => names.map((name) => placeOf(row[name])).join(' ')).sort();
        return [
            figures[0],
            titles[i].text,
            ...cells(places, 'Touched', 'Share', 'Threads', 'label'),
            ...cells(threads, 'Touched', 'Share', 'Nodes', 'CPUs', 'From', 'To'),
        ];
    });
    assertSameRows(actual, expected, 'large blocks');
    const [rest = []] = tablesOf(text.split('Other first touches')[1] ?? '', 'touched');
    assertSameRows(
        (tables['touch-rest'] ?? []).map((row) => [row.Touched, placeOf(row.label)]),
        rest.map((row) => [row.touched, placeOf(row.label)]),
        'other first touches',
    );
}
