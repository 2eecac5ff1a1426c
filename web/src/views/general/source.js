// Figures by file and line, beside the source where that was embedded.
import { chosenMetric, go, href, matchingFunctions, searchTest, state } from '#page/model/state';
import { counted } from '#page/model/units';
import { noMatch } from '#page/views/general/search';
import { div, empty, fill, h, note } from '#page/widgets/dom';
import { figure, functionName } from '#page/widgets/labels';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Measure} Measure */

/** Lines shown around each one that has a figure, in a file too long to show whole. */
const CONTEXT = 6;
const MAX_WHOLE_FILE_LINES = 400;

/** One file's figures by line. @param {Measure} measure @param {number} file */
function byLine(measure, file) {
    const { frame, frameFile, frameLine, frameFunction } = measure.profile;
    /** Rows count from 1, as 0 takes in the other files. @type {Map<number, number>} */
    const rowOfLine = new Map();
    /** @type {Map<number, number>} */
    const functionOfLine = new Map();
    const frameRows = frameLine.map((line, id) => {
        if (frameFile[id] !== file) return 0;
        if (!rowOfLine.has(line)) rowOfLine.set(line, rowOfLine.size + 1);
        functionOfLine.set(line, frameFunction[id]);
        return rowOfLine.get(line) ?? 0;
    });
    const rows = frame.map((id) => frameRows[id]);
    const count = rowOfLine.size + 1;
    const totals = measure.totalsBy(rows, count);
    for (const [line, row] of rowOfLine) if (!totals.value(row)) rowOfLine.delete(line);
    return { rowOfLine, functionOfLine, totals, own: measure.own.regroup(rows, count) };
}

/** The numbers of the lines to show. @param {number[]} marked @param {string[]} text */
function linesToShow(marked, text) {
    const shown = new Set(marked);
    if (text.length <= MAX_WHOLE_FILE_LINES) text.forEach((_, index) => shown.add(index + 1));
    for (const line of marked) {
        const last = Math.min(line + CONTEXT, text.length);
        for (let near = Math.max(1, line - CONTEXT); near <= last; near++) shown.add(near);
    }
    return [...shown].sort((a, b) => a - b);
}

/** Says that a line has no figure here, and links to the metrics in which it has one.
 * @param {Measure} measure @param {number} file @param {number} line */
function elsewhere({ scope, profile, metric }, file, line) {
    const { size, parent, frame, frameFile, frameLine, rowNode } = profile;
    const through = new Uint8Array(size);
    for (let node = 1; node < size; node++) {
        const here = frameFile[frame[node]] === file && frameLine[frame[node]] === line;
        through[node] = here ? 1 : through[parent[node]];
    }
    const links = scope.metrics.flatMap((other) => {
        const site = scope.siteOfRow(other);
        const has = (/** @type {(row: number) => number} */ node) =>
            scope.aggregate(other, 1, (row) => through[node(row)] - 1).value();
        if (!has((row) => rowNode[row])) return [];
        const target = { metric: other.name, ...(!has(site) && { frames: 'all' }) };
        return h('a', { href: href(target) }, other.title, target.frames && ' (unfolded)');
    });
    return h(
        'p',
        { id: 'no-figure', class: 'note' },
        `Line ${line} has no ${metric.name} here${scope.filtered ? ', with these filters' : ''}.`,
        links.map((link, i) => [i ? ', ' : ' It has figures in: ', link]),
    );
}

/** @param {Measure} measure @param {number} file @param {number} asked a line, or 0
 * @param {Uint8Array} [sought] the functions among which the largest line is shown otherwise */
function listing(measure, file, asked, sought) {
    const { profile, metric, marks, total } = measure;
    const { rowOfLine, functionOfLine, own, totals } = byLine(measure, file);
    const text = profile.data.sources?.[file]?.replace(/^\uFEFF|\r?\n$/g, '').split(/\r?\n/) ?? [];
    const exists = functionOfLine.has(asked) || text[asked - 1] !== undefined;
    const lines = linesToShow([...rowOfLine.keys(), ...(exists ? [asked] : [])], text);
    const lineOfRow = new Map([...rowOfLine].map(([line, row]) => [row, line]));
    const largest = [...own.ranked(), ...totals.ranked()].flatMap(
        (row) => lineOfRow.get(row) ?? [],
    );
    const wanted = exists
        ? asked
        : (largest.find((line) => sought?.[functionOfLine.get(line) ?? 0]) ?? largest[0]);
    const rows = lines.map((line, index) => {
        const row = rowOfLine.get(line);
        const skipped = text.length > 0 && line - (lines[index - 1] ?? 0) - 1;
        const heat = row && 0.08 + 0.4 * Math.min(1, Math.abs(own.value(row) / total) || 0);
        return [
            skipped
                ? h('tr', { class: 'gap' }, h('td', { colspan: 4 }, counted(skipped, 'line')))
                : null,
            h(
                'tr',
                {
                    id: `line-${line}`,
                    'aria-current': line === wanted && 'true',
                    style: heat && `--heat: ${heat}`,
                },
                [own, totals].map((sums) =>
                    h(
                        'td',
                        {},
                        row && sums.value(row) ? figure(sums.value(row), metric.unit, marks) : '',
                    ),
                ),
                h('td', { class: 'dim' }, String(line)),
                h(
                    'td',
                    { class: 'text code' },
                    text[line - 1] ?? functionName(profile, functionOfLine.get(line) ?? 0),
                ),
            ),
        ];
    });
    const missing = profile.data.sources
        ? 'This file was not embedded: it was missing, too large, or changed after the build.'
        : 'To see the code beside its figures, write the page with --source.';
    return [
        div(
            'controls',
            h('h2', { class: 'name' }, profile.data.files[file]),
            !text.length && note(missing),
            exists && !rowOfLine.has(asked) && elsewhere(measure, file, asked),
        ),
        div(
            'scrolls',
            h(
                'table',
                { id: 'lines' },
                h(
                    'thead',
                    {},
                    h(
                        'tr',
                        {},
                        ['Own', 'With callees', 'Line'].map((title) => h('th', {}, title)),
                        h('th', { class: 'text code' }, text.length ? 'Source' : 'Function'),
                    ),
                ),
                h('tbody', {}, rows),
            ),
        ),
    ];
}

/** @type {View} */
export const sourceView = {
    id: 'source',
    title: 'Source',
    callPaths: 'needed',
    aliases: { lines: {} },
    available: (profile) => profile.data.files.length > 1,
    accepts: () => true,
    searches: true,
    updates: ['file', 'line', 'q'],
    render(scope) {
        const {
            data: { files, fileLabels },
            functions,
            frame,
            frameFile,
            frameFunction,
        } = scope.profile;
        const measure = scope.measure(chosenMetric(scope, this));
        const { marks } = measure;
        const nodeFiles = frame.map((id) => frameFile[id]);
        const own = measure.own.regroup(nodeFiles, files.length);
        const totals = measure.totalsBy(nodeFiles, files.length);
        const all = [...new Set([...own.ranked(), ...totals.ranked()])].filter(Boolean);
        const columns = [
            labelColumn(
                'File',
                (file) => h('span', { class: 'name', title: files[file] }, fileLabels[file]),
                (file) => fileLabels[file],
            ),
            ...figureColumns('Own', own, { marks }),
            ...figureColumns('With callees', totals, { marks, overlaps: true }),
        ];
        const aside = h('aside', { class: 'first' });
        const pane = div('pane');
        const open = (/** @type {number} */ file) => go({ file: String(file), line: '' });
        const byFrame = measure.totalsBy(frame, frameFile.length);
        /** A search finds a file by its path, or by a function that has figures in it. */
        const shown = () => {
            const asked = files[Number(state.file)] ? Number(state.file) : 0;
            if (!state.q?.trim()) return { rows: all, selected: asked || all[0] };
            const test = searchTest();
            const sought = matchingFunctions(functions);
            const found = new Set(
                frameFile.filter((_, id) => sought[frameFunction[id]] && byFrame.value(id)),
            );
            const rows = all.filter((file) => found.has(file) || test(files[file]));
            return { rows, selected: rows.includes(asked) ? asked : rows[0], sought };
        };
        const nextMatch = () => {
            const { rows, selected } = shown();
            if (rows.length) open(rows[(rows.indexOf(selected) + 1) % rows.length]);
        };
        const update = () => {
            const { rows, selected, sought } = shown();
            const line = sought || selected !== Number(state.file) ? 0 : Number(state.line ?? 0);
            fill(
                aside,
                table({ id: 'files', columns, rows, sort: 1, selected, open }),
                own.value(0) !== 0 &&
                    note(
                        'In code without line numbers: ',
                        figure(own.value(0), measure.metric.unit, marks),
                    ),
            );
            fill(
                pane,
                selected
                    ? listing(measure, selected, line, sought)
                    : empty(
                          state.q
                              ? noMatch(measure, 'No file or function matches the search.')
                              : `No line has any ${measure.metric.name} here.`,
                      ),
            );
            pane.querySelector('[aria-current]')?.scrollIntoView({
                block: 'center',
                inline: 'start',
            });
        };
        return { element: div('split', aside, pane), update, nextMatch };
    },
};
