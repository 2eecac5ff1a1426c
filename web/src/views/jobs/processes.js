// Each process's and thread's part of a metric. Choosing one filters the page.
import { chosenMetric, go } from '#page/model/state';
import { UNKNOWN } from '#page/model/units';
import { endingLabel } from '#page/views/jobs/endings';
import { heldPaths } from '#page/views/jobs/merged';
import { card, div, h } from '#page/widgets/dom';
import { figure, processName, threadName } from '#page/widgets/labels';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */
/** @typedef {import('#page/widgets/table').Column} Column */

/** Each row's figure has the marks of its own process.
 * @param {Scope} scope @param {import('#page/model/sums').Sums} sums @param {number} whole
 * @param {(row: number) => number} processOf @returns {Column[]} */
function ownFigureColumns(scope, sums, whole, processOf) {
    const { metric } = sums;
    const marks = scope.processMarks.get(metric) ?? [];
    const isKnown = scope.profile.data.merged?.hasProcessTotals ?? true;
    const marksOf = (/** @type {number} */ row) =>
        isKnown && marks[processOf(row)] >= 0 ? marks[processOf(row)] : UNKNOWN;
    const [figures, ...shares] = figureColumns(metric.title, sums, {
        marks: isKnown ? scope.marks(metric) : UNKNOWN,
        whole,
    });
    return [
        { ...figures, cell: (row) => figure(sums.value(row), metric.unit, marksOf(row)) },
        ...shares.map((column) => ({
            ...column,
            cell: (/** @type {number} */ row) => !(marksOf(row) & UNKNOWN) && column.cell(row),
        })),
    ];
}

/** @param {Scope} scope @param {Metric} metric @param {number} whole */
function processTable(scope, metric, whole) {
    const { processes, threads, rowThread } = scope.profile;
    const sums = scope.aggregate(
        metric,
        processes.length,
        (row) => threads[rowThread[row]]?.process ?? -1,
        true,
    );
    const rows = scope.processes.flatMap((kept, id) => (kept ? [id] : []));
    const of = (/** @type {number} */ id) => /** @type {Process} */ (processes[id]);
    /** @param {string} title @param {'pid' | 'rank' | 'host'} key @returns {Column[]} */
    const fact = (title, key, wanted = true) =>
        wanted
            ? [
                  {
                      title,
                      text: typeof of(rows[0])[key] === 'string',
                      cell: (id) => String(of(id)[key]),
                      order: (id) => of(id)[key],
                  },
              ]
            : [];
    /** @param {string} title @param {'duration' | 'residentPeak'} key @param {Unit} unit @returns {Column} */
    const amount = (title, key, unit) => ({
        title,
        minor: true,
        cell: (id) => of(id)[key] > 0 && figure(of(id)[key], unit),
        order: (id) => of(id)[key],
    });
    return table({
        id: 'processes',
        rows,
        sort: 0,
        limit: 25,
        columns: [
            ...ownFigureColumns(scope, sums, whole, (id) => id),
            ...fact('PID', 'pid'),
            ...fact(
                'Rank',
                'rank',
                rows.some((id) => of(id).rank >= 0),
            ),
            ...fact(
                'Host',
                'host',
                rows.some((id) => of(id).host !== of(rows[0]).host),
            ),
            {
                title: 'End',
                text: true,
                minor: !rows.some((id) => of(id).cutShort),
                cell: (id) => endingLabel(of(id)),
                order: (id) => `${Number(!of(id).cutShort)} ${of(id).ending}`,
            },
            amount('Time', 'duration', 'nanoseconds'),
            amount('Resident peak', 'residentPeak', 'bytes'),
            labelColumn(
                'Command',
                (id) => h('span', { class: 'name', title: of(id).command }, of(id).command),
                (id) => of(id).command,
            ),
        ],
        open: (id) => go({ process: String(id), thread: '' }),
    });
}

/** @param {Scope} scope @param {Metric} metric @param {number} whole */
function threadTable(scope, metric, whole) {
    const { profile } = scope;
    const { threads, processes, rowThread } = profile;
    const sums = scope.aggregate(metric, threads.length, (row) => rowThread[row], true);
    const owner = (/** @type {number} */ id) =>
        processName(/** @type {Process} */ (processes[threads[id]?.process ?? 0]));
    return table({
        id: 'threads',
        rows: scope.threads.flatMap((kept, id) =>
            kept && (threads[id]?.members || sums.value(id)) ? [id] : [],
        ),
        sort: 0,
        limit: 25,
        columns: [
            ...ownFigureColumns(scope, sums, whole, (id) => threads[id]?.process ?? 0),
            { title: 'Process', text: true, minor: true, cell: owner, order: owner },
            labelColumn(
                'Thread',
                (id) => threadName(profile, id),
                (id) => threadName(profile, id),
            ),
        ],
        open: (id) => go({ thread: String(id) }),
    });
}

/** @type {View} */
export const processesView = {
    id: 'processes',
    title: 'Processes',
    aliases: { threads: {} },
    available: (profile) =>
        profile.size > 1 && profile.threads.filter((thread) => thread?.members).length > 1,
    accepts: () => true,
    render(scope) {
        const metric = chosenMetric(scope, this);
        const whole = scope.total(metric).value();
        return {
            element: div(
                'document',
                card(
                    'Processes',
                    'Choose one to filter the page',
                    processTable(scope, metric, whole),
                ),
                card('Threads', null, threadTable(scope, metric, whole)),
                scope.pathsMerged && heldPaths(scope, metric),
            ),
        };
    },
};
