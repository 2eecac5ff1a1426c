// The views that any metric has. Each function compares one view under one filter.
import assert from 'node:assert/strict';
import { format } from '#page/model/units';
import { assertSamePlaces, assertSameRows } from './shown.js';
import { tablesOf } from './terminal.js';

const isZero = (figure) => /^~?0( B| s)?\*?$/.test(figure);

function compareFindings(found, aside, { unfiltered, terminal, filter }) {
    const expected = unfiltered.json().findings;
    const blocks = unfiltered
        .summary()
        .split(/\n(?= ?\d+ [A-Z]{3})/)
        .slice(1);
    assert.equal(found.length, expected.length);
    if (found.length && filter.isPart) assert.match(aside, /over the whole profile/);
    expected.forEach(({ kind, advice, saving }, i) => {
        const words = blocks[i].split('\n\n')[0].replace(/\s+/g, ' ');
        assert.ok(found[i].text.startsWith(`${i + 1}${kind}`), found[i].text);
        for (const part of found[i].parts) assert.ok(words.includes(part), `${part} in ${words}`);
        assert.ok(found[i].text.includes(advice));
        assert.equal(found[i].text.includes('saves'), words.includes('saves'), String(saving));
        const [, figure, metric] = found[i].text.match(/· (.*?) of (\w+) with these/) ?? [];
        if (!metric) return;
        const { file, line } = expected[i];
        const place = `${file?.split('/').at(-1)}:${line}`;
        const own = terminal.rows('sites', metric).find(({ label }) => label.includes(place));
        if (file) assert.ok(own ? own[metric] === figure : isZero(figure), found[i].text);
    });
}

export async function findings(context) {
    const { show, terminal } = context;
    const { tiles, largest, tables, items, heads, places, aside } = await show(
        {},
        {
            tiles: '.tile[data-metric]',
            largest: '#largest-peak',
            items: '.finding summary',
            heads: '.finding .what > b',
            places: '.finding .what .chain',
            aside: '.card:has(.finding) .aside',
        },
    );
    const { totals, margins, largest_peak: peak } = terminal.json();
    assert.ok(tiles.length >= 3);
    for (const { metric, text } of tiles) {
        const margin = margins[metric] ? format(margins[metric], 'bytes') : undefined;
        assert.equal(text.match(/± [\d.]+ \w*?B/)?.[0].slice(2), margin, metric);
    }
    for (const { metric, values } of tiles) assert.equal(values[0], totals[metric], metric);
    for (const { values } of largest) assert.equal(values[0], peak.bytes);
    const found = items.map((item, i) => ({ ...item, parts: [heads[i].text, places[i].text] }));
    compareFindings(found, aside[0]?.text, context);
    const listed = Object.keys(tables).flatMap((id) => id.match(/^places-(.*)/)?.[1] ?? []);
    assert.equal(listed.includes('peak_bytes'), totals.peak_bytes > 0);
    for (const metric of listed)
        assertSamePlaces(tables[`places-${metric}`], terminal.rows('sites', metric), metric);
}

/** Runs in the page: every box of the open graph, with the figure of its tooltip and panel. */
async function readBoxes() {
    const { Boxes, headline, loadProfile, Scope, state } = window.parts;
    window.profile ??= await loadProfile(window.profileText);
    const scope = new Scope(window.profile, state.state);
    const measure = scope.measure(scope.metric(state.state.metric));
    const boxes = new Boxes(measure, state.state.direction === 'bottom-up');
    const visit = (box) => ({
        frames: [...box.passed, box.function].map((id) => window.profile.functions[id]),
        value: Number(headline(boxes, box).querySelector('data').value),
        children: boxes.children(box).map(visit),
    });
    return JSON.stringify([visit(boxes.root), measure.metric.unit, measure.marks]);
}

/** The terminal leaves out the library frames that do not answer for a figure, and shows direct
 * recursion once. This sums the page's boxes likewise. */
function sumByPath(root, { folds, bottomUp }) {
    const sums = new Map();
    const visit = ({ frames, value, children }, above, depth) => {
        const own = value - children.reduce((sum, child) => sum + child.value, 0);
        const add = (path, amount) => sums.set(path, (sums.get(path) ?? 0) + amount);
        let path = above;
        frames.forEach(({ name: plain, library, namesake, module }, i) => {
            const name = namesake ? `${plain} (${module})` : plain;
            if (name === path.at(-1)) return;
            const answers = !bottomUp && i === frames.length - 1 && own;
            if (!folds || !library || (bottomUp && !depth))
                add((path = [...path, name]).join(';'), value);
            else if (answers) add([...path, name].join(';'), own);
        });
        for (const child of children) visit(child, path, depth + 1);
    };
    for (const child of root.children) visit(child, [], 0);
    return [...sums];
}

/** A fork is indented and has a plus; a sole child stays in line with its parent. */
function pathsOfTree(rows, metric) {
    const open = [];
    return rows.map((row) => {
        const [, spaces, plus, name] = row.label.match(/^( *)(\+ )?(.*)/);
        const indent = spaces.length + (plus ? 2 : 0);
        if (plus) while (open.length && open.at(-1).indent >= indent) open.pop();
        open.push({ indent, name });
        return [open.map((above) => above.name).join(';'), row[metric]];
    });
}

export async function flame({ page, show, terminal, metric, filter }) {
    for (const direction of ['top-down', 'bottom-up']) {
        const { headline, panel } = await show(
            { direction, metric },
            { headline: '#details .headline', panel: '#box-metrics [data-metric]' },
        );
        const { totals } = terminal.json();
        const rows = terminal.rows(direction, metric, '--threshold', '0', '--depth', '100');
        if (!totals[metric]) {
            assert.deepEqual([headline, rows], [[], []]);
            continue;
        }
        assert.equal(headline[0].values[0], totals[metric]);
        assert.deepEqual(
            Object.fromEntries(panel.map((row) => [row.metric, row.values[0]])),
            Object.fromEntries(Object.entries(totals).filter(([, value]) => value)),
        );
        const [root, unit, marks] = JSON.parse(await page.evaluate(readBoxes));
        const way = { folds: !filter.frames, bottomUp: direction === 'bottom-up' };
        assertSameRows(
            sumByPath(root, way).map(([path, value]) => [path, format(value, unit, marks)]),
            pathsOfTree(rows, metric),
            direction,
        );
    }
}

export async function functions({ show, terminal, metric }) {
    const { tables } = await show({ metric });
    assertSameRows(
        (tables.functions ?? []).map((row) => [
            row.Own,
            row.Margin?.slice(2),
            row.Share,
            row['With callees'],
            row.label,
        ]),
        terminal
            .rows('functions', metric)
            .map((row) => [row[metric], row['+/-'], row.share, row['with callees'], row.label]),
        'functions',
    );
}

/** The page has one file at a time, and the program's own is the one that every filter keeps. */
export async function source({ show, terminal, metric }) {
    const file = 'page-parity.cpp';
    const { tables } = await show({ metric, q: file });
    const lineOf = ({ label }) => label.split(`${file}:`)[1]?.match(/^\d+/)[0];
    assertSameRows(
        (tables.lines ?? [])
            .filter((row) => row['With callees'])
            .map((row) => [row.Line, row.Own, row['With callees']]),
        terminal
            .rows('lines', metric)
            .filter(lineOf)
            .map((row) => [
                lineOf(row),
                isZero(row[metric]) ? '' : row[metric],
                row['with callees'],
            ]),
        'lines',
    );
}

export async function sizes({ show, terminal }) {
    for (const metric of ['alloc_bytes', 'leaked_count']) {
        const { bars } = await show({ metric }, { bars: '.histogram button:enabled' });
        const [rows = []] = tablesOf(terminal.text('sizes', '--metric', metric), metric);
        assertSameRows(
            bars.map(({ text }) => [text]),
            rows
                .filter((row) => row['block size'] !== 'in all' && !isZero(row[metric]))
                .map((row) => [
                    row['block size'].replace('up to', '≤').replace('.0', '') +
                        row[metric] +
                        row.share,
                ]),
            'sizes',
        );
    }
}
