// Every function's figures, and the callers and callees of one.
import { chosenMetric, go, matchingFunctions, state } from '#page/model/state';
import { div, empty, fill, h, note, span } from '#page/widgets/dom';
import { functionName, moduleName } from '#page/widgets/labels';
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

const open = (/** @type {number} */ id) => id !== ROOT && go({ function: String(id) });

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
                    (row) => (row ? functionName(profile, row) : span('dim', rootName)),
                    (row) => profile.functions[row].name,
                ),
            ],
            rows: sums.ranked(),
            limit: 12,
            sort: 0,
            open,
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
        const columns = [
            ...figureColumns(metric.before ? 'Own change' : 'Own', own, { marks, whole }),
            ...figureColumns('With callees', totals, {
                marks,
                whole: metric.before ? undefined : whole,
                overlaps: true,
            }),
            labelColumn(
                'Function',
                (row) => [functionName(profile, row), ' ', moduleName(profile, row)],
                (row) => functions[row].name,
            ),
        ];
        const list = div('pane scrolls');
        const aside = h('aside', { id: 'details', class: 'broad' });
        const update = () => {
            const matches = matchingFunctions(functions);
            const rows = all.filter((row) => matches[row]);
            const asked = Number(state.function);
            const selected = all.includes(asked)
                ? asked
                : (own.ranked().find((row) => matches[row]) ?? rows[0]);
            fill(
                list,
                rows.length
                    ? table({ id: 'functions', columns, rows, sort: 0, selected, open })
                    : empty(
                          state.q
                              ? 'No function matches the search.'
                              : `No function has any ${metric.name} here.`,
                      ),
            );
            fill(aside, selected !== undefined && panel(measure, selected, totals.value(selected)));
        };
        return { element: div('split', list, aside), update };
    },
};
