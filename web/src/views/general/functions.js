// Every function's figures, and the callers and callees of one.
import { Places } from '#page/model/places';
import { chosenMetric, go, matchingFunctions, state } from '#page/model/state';
import { noMatch } from '#page/views/general/search';
import { div, empty, fill, h, note, span } from '#page/widgets/dom';
import { distinctName, libraryCall } from '#page/widgets/labels';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Measure} Measure */
/** @typedef {import('#page/model/sums').Sums} Sums */

/** Stands for "nobody" among callers, and for "itself" among callees. */
const ROOT = 0;

/**
 * Each path through the function counts once on each side, so both add up to its total: for the
 * caller of its outermost call, and for the callee of its innermost.
 * @param {Measure} measure @param {number} id
 */
function neighbours({ profile, own }, id) {
    const { parent, size, function: functions } = profile;
    const callers = new Int32Array(size).fill(-1);
    const callees = new Int32Array(size).fill(-1);
    for (let node = 1; node < size; node++) {
        const above = parent[node];
        const here = functions[node] === id;
        callers[node] = here && callers[above] < 0 ? functions[above] : callers[above];
        callees[node] = here ? ROOT : callees[above] === ROOT ? functions[node] : callees[above];
    }
    return [callers, callees].map((keys) => own.regroup(keys, profile.functions.length));
}

/** Choosing a caller or callee that the search does not match ends the search.
 * @param {import('#page/model/profile').Profile} profile @param {number} id */
function choose({ functions }, id) {
    if (id !== ROOT)
        go({ function: String(id), q: matchingFunctions(functions)[id] ? state.q : '' });
}

/** @param {Measure} measure @param {number} id @param {number} whole */
function panel(measure, id, whole) {
    const { profile, marks, metric } = measure;
    const [callers, callees] = neighbours(measure, id);
    /** @param {string} title @param {Sums} sums @param {string} rootName */
    const side = (title, sums, rootName) => [
        h('h3', {}, `${title}s`),
        table({
            id: `${title.toLowerCase()}s`,
            columns: [
                ...figureColumns(metric.before ? 'Change' : 'Total', sums, {
                    marks,
                    whole: metric.before ? undefined : whole,
                }),
                labelColumn(
                    title,
                    (row) => (row ? distinctName(profile, row) : span('dim', rootName)),
                    (row) => profile.functions[row].name,
                ),
            ],
            rows: sums.ranked(),
            limit: 12,
            sort: 0,
            open: (row) => choose(profile, row),
        }),
    ];
    const { name, full, module } = profile.functions[id];
    return [
        h('h2', { class: 'name' }, name),
        full && h('p', { class: 'signature' }, full),
        note(module),
        side('Caller', callers, 'no caller'),
        side('Callee', callees, 'the function itself'),
    ];
}

/** @type {View} */
export const functionsView = {
    id: 'functions',
    title: 'Functions',
    callPaths: 'needed',
    aliases: { modules: {} },
    available: (profile) => profile.size > 1,
    accepts: () => true,
    searches: true,
    updates: ['function', 'q'],
    render(scope) {
        const { profile } = scope;
        const { functions } = profile;
        const measure = scope.measure(chosenMetric(scope, this));
        const { marks, metric, total: whole } = measure;
        const own = measure.own.regroup(profile.function, functions.length);
        const totals = measure.totalsBy(profile.function, functions.length);
        const all = totals.ranked();
        const places = new Places(scope, metric);
        const columns = [
            ...figureColumns(metric.before ? 'Own change' : 'Own', own, { marks, whole }),
            ...figureColumns('With callees', totals, {
                marks,
                whole: metric.before ? undefined : whole,
                overlaps: true,
            }),
            labelColumn(
                'Function',
                (row) => [
                    distinctName(profile, row),
                    ' ',
                    libraryCall(places.call(places.pathsOf(row))),
                ],
                (row) => functions[row].name,
            ),
        ];
        const list = div('pane scrolls');
        const aside = h('aside', { id: 'details', class: 'broad' });
        const ordered = [...new Set([...own.ranked(), ...all])];
        const open = (/** @type {number} */ row) => choose(profile, row);
        const shown = () => {
            const matches = matchingFunctions(functions);
            const asked = Number(state.function);
            // As in the terminal, a library's function that only calls others is not worth a row.
            const telling = (/** @type {number} */ row) =>
                !scope.folded || !functions[row].library || own.value(row) || own.before(row);
            const rows = ordered.filter(
                (row) => matches[row] && (state.q || row === asked || telling(row)),
            );
            return { rows, selected: rows.includes(asked) ? asked : rows[0] };
        };
        const nextMatch = () => {
            const { rows, selected } = shown();
            if (rows.length) open(rows[(rows.indexOf(selected) + 1) % rows.length]);
        };
        const update = () => {
            const { rows, selected } = shown();
            fill(
                list,
                rows.length
                    ? table({ id: 'functions', columns, rows, sort: 0, selected, open })
                    : empty(
                          state.q
                              ? noMatch(measure, 'No function matches the search.')
                              : `No function has any ${metric.name} here.`,
                      ),
            );
            fill(aside, selected !== undefined && panel(measure, selected, totals.value(selected)));
        };
        return { element: div('split', list, aside), update, nextMatch };
    },
};
