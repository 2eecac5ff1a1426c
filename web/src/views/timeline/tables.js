// The terminal's tables of hosts, of phases and markers, and of tasks and frames.
import { href } from '#page/model/state';
import { exact } from '#page/model/units';
import { card, h, note } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/views/timeline/series').Series} Series */

const ROWS = 20;

/** A column of figures, where null or a negative one stands for none.
 * @template Row @param {Row[]} rows @param {string} title @param {Unit} unit
 * @param {(row: Row) => number | null} read @returns {import('#page/widgets/table').Column} */
function column(rows, title, unit, read, { marks = 0, minor = false } = {}) {
    const order = (/** @type {number} */ row) => read(rows[row]) ?? -1;
    return {
        title,
        minor,
        order,
        cell: (row) => order(row) >= 0 && figure(order(row), unit, marks),
    };
}

/** @param {string} id @param {unknown[]} rows @param {import('#page/widgets/table').Column[]} columns */
const listing = (id, rows, columns) => table({ id, columns, rows: [...rows.keys()], limit: ROWS });

/** Neither a zoom nor a filter by thread narrows these tables. @param {Series} series */
const extent = ({ scope }) =>
    `${scope.profile.data.range ? 'Within --from and --to' : 'Over the whole run'}${scope.byThread ? ', in all threads' : ''}`;

/** @param {Series} series */
function hostsCard({ timeline: { hosts }, marks }) {
    return (
        hosts &&
        card(
            'Hosts',
            "The most that each host's processes held at one moment",
            listing('hosts', hosts, [
                column(hosts, 'Heap', 'bytes', ({ heap }) => heap, { marks }),
                column(hosts, 'At', 'nanoseconds', ({ heap, time }) => (heap < 0 ? null : time), {
                    minor: true,
                }),
                column(hosts, 'Resident', 'bytes', ({ resident }) => resident),
                column(hosts, 'Processes', 'count', ({ processes }) => processes, { minor: true }),
                labelColumn('Host', (row) =>
                    h('a', { href: href({ host: hosts[row].name }) }, hosts[row].name),
                ),
            ]),
        )
    );
}

/** @param {Series} series */
function momentsCard(series) {
    if (!series.timeline.moments) return null;
    const { rows, omitted } = series.timeline.moments;
    return card(
        'Phases and markers',
        extent(series),
        listing('moments', rows, [
            column(rows, 'At', 'nanoseconds', ({ start }) => start),
            column(rows, 'For', 'nanoseconds', ({ duration }) => duration),
            column(rows, 'Heap about', 'bytes', ({ heap }) => heap),
            labelColumn('Name', (row) => rows[row].name),
        ]),
        omitted > 0 && note(`Later phases and markers that did not fit: ${exact(omitted)}.`),
    );
}

/** @param {Series} series */
function spansCard(series) {
    if (!series.timeline.spans) return null;
    const { rows, omitted } = series.timeline.spans;
    return card(
        'Tasks and frames',
        extent(series),
        listing('spans', rows, [
            column(rows, 'In all', 'nanoseconds', ({ total }) => total),
            column(rows, 'Count', 'count', ({ count }) => count),
            column(rows, 'Longest', 'nanoseconds', ({ longest }) => longest, { minor: true }),
            { title: 'Kind', text: true, minor: true, cell: (row) => rows[row].kind },
            labelColumn('Name', (row) => rows[row].name),
        ]),
        omitted > 0 && note(`Names that took less time, and did not fit: ${exact(omitted)}.`),
    );
}

/** @param {Series} series */
export const tableCards = (series) => [hostsCard(series), momentsCard(series), spansCard(series)];
