// Figures by file and line, beside the source where that was embedded.
import { chosenMetric, go, searchTest, state } from '#page/model/state';
import { counted } from '#page/model/units';
import { div, empty, fill, h, note } from '#page/widgets/dom';
import { baseName, figure, functionName } from '#page/widgets/labels';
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

/** @param {Measure} measure @param {number} file */
function listing(measure, file) {
    const { profile, metric, marks, total } = measure;
    const { rowOfLine, functionOfLine, own, totals } = byLine(measure, file);
    const text = profile.data.sources?.[file]?.replace(/^\uFEFF|\r?\n$/g, '').split(/\r?\n/) ?? [];
    const lines = linesToShow([...rowOfLine.keys()], text);
    const hottest = own.ranked().find(Boolean) ?? totals.ranked().find(Boolean);
    const wanted = Number(state.line) || lines.find((line) => rowOfLine.get(line) === hottest);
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
    aliases: { lines: {} },
    available: (profile) => profile.data.files.length > 1,
    accepts: () => true,
    searches: true,
    updates: ['file', 'line', 'q'],
    render(scope) {
        const {
            data: { files },
            frame,
            frameFile,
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
                (file) => h('span', { class: 'name', title: files[file] }, baseName(files[file])),
                (file) => baseName(files[file]),
            ),
            ...figureColumns('Own', own, { marks }),
            ...figureColumns('With callees', totals, { marks, overlaps: true }),
        ];
        const aside = h('aside', { class: 'first' });
        const pane = div('pane');
        const update = () => {
            const test = searchTest();
            const rows = all.filter((file) => test(files[file]));
            const selected = files[Number(state.file)] ? Number(state.file) : rows[0];
            const open = (/** @type {number} */ file) => go({ file: String(file), line: '' });
            fill(
                aside,
                table({ id: 'files', columns, rows, sort: 1, selected, open }),
                own.value(0) !== 0 &&
                    note(
                        figure(own.value(0), measure.metric.unit, marks),
                        ' is in code without line numbers.',
                    ),
            );
            fill(
                pane,
                selected
                    ? listing(measure, selected)
                    : empty(
                          state.q
                              ? 'No file matches the search.'
                              : `No line has any ${measure.metric.name} here.`,
                      ),
            );
            pane.querySelector('[aria-current]')?.scrollIntoView({
                block: 'center',
                inline: 'start',
            });
        };
        return { element: div('split', aside, pane), update };
    },
};
