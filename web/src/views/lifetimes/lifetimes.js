// The places that free most blocks, and for one of them its lifetimes and where its blocks are freed.
import { Places, mainPath } from '#page/model/places';
import { go, state } from '#page/model/state';
import { share } from '#page/model/units';
import { lifetimesByPlace } from '#page/views/lifetimes/sums';
import { card, div, empty, h, span } from '#page/widgets/dom';
import { chain, figure } from '#page/widgets/labels';
import { bar, figureColumns, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/views/lifetimes/sums').Lifetimes} Lifetimes */
/** @typedef {NonNullable<Data['lifetimes']>} Rows */

/** @param {number[]} values */
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** @param {Rows} data @param {number} index */
const colour = (data, index) => `var(--series-${index < data.shortClasses ? 1 : 0})`;

/** @param {Rows} data @param {Lifetimes | undefined} own @param {number} freed */
function miniature(data, own, freed) {
    const columns = data.labels.map((_, index) => {
        const part = (own?.counts[index] ?? 0) / freed;
        return h('i', { style: `--part: ${part}; background: ${colour(data, index)}` });
    });
    return h('span', { class: 'lifetimes', 'aria-hidden': 'true' }, columns);
}

/** @param {(row: number) => number} count @param {number} whole @param {number} marks
 * @param {(row: number) => string | undefined} [colourOf]
 * @returns {import('#page/widgets/table').Column[]} */
function countColumns(count, whole, marks, colourOf) {
    const shareCell = (/** @type {number} */ value, fill = 'var(--accent)') =>
        span('share', span('dim', share(value, whole)), bar(value / whole, fill));
    return [
        {
            title: 'Blocks',
            cell: (row) => figure(count(row), 'count', marks),
            rest: (rows) => figure(sum(rows.map(count)), 'count', marks),
        },
        {
            title: 'Share',
            cell: (row) => shareCell(count(row), colourOf?.(row)),
            rest: (rows) => shareCell(sum(rows.map(count))),
        },
    ];
}

/** @param {Rows} data @param {number[]} counts @param {number} freed @param {number} marks */
function histogram(data, counts, freed, marks) {
    const untimed = freed - sum(counts);
    const values = [...counts, untimed];
    const labels = [...data.labels, 'not timed'];
    const fill = (/** @type {number} */ row) =>
        row < counts.length ? colour(data, row) : 'var(--dim)';
    return table({
        id: 'lifetime-histogram',
        rows: values.map((_, row) => row).filter((row) => row < counts.length || untimed > 0),
        columns: [
            ...countColumns((row) => values[row], freed, marks, fill),
            labelColumn('Lifetime, in allocations', (row) => [
                labels[row],
                row < data.shortClasses && span('dim', ' short-lived'),
            ]),
        ],
    });
}

/** @param {import('#page/model/profile').Profile} profile @param {Lifetimes} own
 * @param {number} freed @param {number} marks */
function freersTable(profile, own, freed, marks) {
    const freers = [...own.freers.values()].sort((a, b) => b.count - a.count);
    return table({
        id: 'lifetime-frees',
        rows: freers.map((_, row) => row),
        limit: 8,
        columns: [
            ...countColumns((row) => freers[row].count, freed, marks),
            labelColumn('Freed at', (row) => {
                const { paths } = freers[row];
                return paths.size
                    ? chain(profile, mainPath(profile, paths))
                    : span('dim', 'unknown');
            }),
        ],
    });
}

/** @type {View} */
export const lifetimesView = {
    id: 'lifetimes',
    title: 'Lifetimes',
    available: (profile) => profile.size > 1 && profile.data.lifetimes !== undefined,
    callPaths: 'needed',
    render(scope) {
        const { profile } = scope;
        const data = profile.data.lifetimes;
        const [freed, short] = ['freed_count', 'short_lived_count'].map((name) =>
            scope.metric(name),
        );
        if (scope.heap.name) return { element: empty('Only malloc’s heap has lifetimes.') };
        if (!data || !freed || !short)
            return { element: empty('No lifetimes were recorded for these processes.') };
        const places = new Places(scope, freed);
        const ranked = places.sums.ranked();
        if (!ranked.length) return { element: empty('No block was freed here.') };

        const marks = scope.marks(short);
        const lifetimes = lifetimesByPlace(scope, short, data);
        const selected = ranked.includes(Number(state.place)) ? Number(state.place) : ranked[0];
        const label = (/** @type {number} */ frame) =>
            chain(profile, places.path(frame), freed.name);
        const list = table({
            id: 'lifetime-places',
            rows: ranked,
            limit: Math.max(10, ranked.indexOf(selected) + 1),
            selected,
            open: (frame) => go({ place: String(frame) }),
            columns: [
                ...figureColumns(freed.title, places.sums, { marks: scope.marks(freed) }),
                ...figureColumns(short.title, new Places(scope, short).sums, { marks }),
                {
                    title: 'Lifetimes',
                    minor: true,
                    cell: (frame) =>
                        miniature(data, lifetimes.get(frame), places.sums.value(frame)),
                },
                labelColumn('Place, and its heaviest callers', label),
            ],
        });
        const own = lifetimes.get(selected);
        const whole = places.sums.value(selected);
        return {
            element: div(
                'document',
                card(
                    'Lifetimes',
                    'A lifetime is the number of allocations that a block’s thread made while it lived',
                    list,
                ),
                card(
                    label(selected),
                    null,
                    histogram(data, own?.counts ?? data.labels.map(() => 0), whole, marks),
                    own && freersTable(profile, own, whole, marks),
                ),
            ),
        };
    },
};
