// How a metric differs between the ranks of a job, the runs of a program, or a process's threads.
import { chosenMetric, go, href, state } from '#page/model/state';
import { counted, exact } from '#page/model/units';
import { Chart, TimeAxis, LEFT } from '#page/widgets/chart';
import { card, div, fill, h, hideTip, note, showTip, svg, whenSized } from '#page/widgets/dom';
import { chain, figure, threadName } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */

const HEIGHT = 170;
const MIN_BAR_WIDTH = 3;
const MAX_BAR_WIDTH = 56;
const LABEL_WIDTH = 64;
const OUTLIERS_NAMED = 6;

/** @param {Heap} heap @param {Metric} metric */
const imbalanceOf = (heap, metric) =>
    heap.imbalances?.find((other) => other.metric === metric.name);

class Peers {
    /** @param {Scope} scope @param {Cohort} cohort @param {Metric} metric @param {number} marks */
    constructor(scope, cohort, metric, marks) {
        this.scope = scope;
        this.cohort = cohort;
        this.metric = metric;
        this.marks = marks;
        this.ids = scope.profile.ids(cohort.ids);
        this.totals = scope.profile.numbers(cohort.totals);
        this.outliers = scope.profile.ids(cohort.outliers);
        this.areThreads = cohort.kind === 'threads';
    }

    /** @param {number} value */
    figure(value) {
        return figure(value, this.metric.unit, this.marks);
    }

    /** The rank, or else the id of the process or thread. @param {number} peer */
    number(peer) {
        const { processes, threads } = this.scope.profile;
        const id = this.ids[peer];
        return String(
            this.areThreads
                ? threads[id]?.tid
                : processes[id]?.[this.cohort.kind === 'ranks' ? 'rank' : 'pid'],
        );
    }

    /** @param {number} peer */
    name(peer) {
        const { profile } = this.scope;
        if (this.areThreads) return threadName(profile, this.ids[peer]);
        if (this.cohort.kind === 'processes') return `pid ${this.number(peer)}`;
        return `rank ${this.number(peer)} on ${profile.processes[this.ids[peer]]?.host}`;
    }

    /** Shows the peer's own flame graph. @param {number} peer */
    open(peer) {
        const none = { host: '', rank: '', process: '', thread: '', zoom: '' };
        go({
            ...none,
            [this.areThreads ? 'thread' : 'process']: String(this.ids[peer]),
            view: 'flame',
            metric: this.metric.name,
        });
    }

    /** @param {number} peer */
    link(peer) {
        return h('button', { class: 'link', click: () => this.open(peer) }, this.name(peer));
    }

    /** Where there are more peers than room for bars, each bar shows the one among its neighbours
     * that is furthest from the median.
     * @param {number} count */
    representatives(count) {
        const {
            totals,
            cohort: { median },
        } = this;
        /** @type {number[]} */
        const chosen = [];
        totals.forEach((total, peer) => {
            const bar = Math.floor((peer * count) / totals.length);
            if (!(Math.abs(totals[chosen[bar]] - median) >= Math.abs(total - median)))
                chosen[bar] = peer;
        });
        return chosen;
    }

    /** @param {number} width */
    chart(width) {
        const {
            totals,
            cohort: { total, median },
        } = this;
        const axis = new TimeAxis(0, 1, width);
        const chart = new Chart(axis, HEIGHT, total.max, this.metric.unit, Math.min(0, total.min));
        const peers = this.representatives(
            Math.min(totals.length, Math.ceil(axis.scale / MIN_BAR_WIDTH)),
        );
        const step = axis.scale / peers.length;
        const thickness = Math.min(MAX_BAR_WIDTH, step * 0.8);
        const kept = this.areThreads ? this.scope.threads : this.scope.processes;
        const bars = peers.map((peer, index) => {
            const [top, bottom] = [chart.y(totals[peer]), chart.y(0)].sort((a, b) => a - b);
            const x = LEFT + step * (index + 0.5);
            return [
                svg(
                    'g',
                    {
                        class: `peer${this.outliers[peer] ? ' outlier' : ''}${kept[this.ids[peer]] ? '' : ' faded'}`,
                        click: () => this.open(peer),
                        mousemove: (event) =>
                            showTip(event, `${this.name(peer)}: `, this.figure(totals[peer])),
                        mouseleave: hideTip,
                    },
                    svg('rect', {
                        class: 'reach',
                        x: x - step / 2,
                        width: step,
                        y: chart.y(chart.highest),
                        height: chart.bottom - chart.y(chart.highest),
                    }),
                    svg('rect', {
                        x: x - thickness / 2,
                        width: thickness,
                        y: top,
                        height: Math.max(1, bottom - top),
                    }),
                ),
                index % Math.ceil(LABEL_WIDTH / step) === 0 &&
                    svg(
                        'text',
                        { x, y: chart.bottom + 16, 'text-anchor': 'middle' },
                        this.number(peer),
                    ),
            ];
        });
        return chart.frame(
            `${this.metric.name} of each of the ${this.cohort.kind}`,
            bars,
            svg('line', {
                class: 'dotted',
                x1: LEFT,
                x2: axis.right,
                y1: chart.y(median),
                y2: chart.y(median),
            }),
        );
    }

    summary() {
        const {
            totals,
            cohort: { median, total },
        } = this;
        const outliers = [...totals.keys()]
            .filter((peer) => this.outliers[peer])
            .sort((a, b) => Math.abs(totals[b] - median) - Math.abs(totals[a] - median));
        return h(
            'p',
            { class: 'outliers' },
            'Median ',
            this.figure(median),
            ', from ',
            this.figure(total.min),
            ' to ',
            this.figure(total.max),
            '. ',
            h(
                'b',
                {},
                outliers.length ? `${counted(outliers.length, 'outlier')}: ` : 'No outliers.',
            ),
            outliers
                .slice(0, OUTLIERS_NAMED)
                .map((peer, index) => [
                    index > 0 && ', ',
                    this.link(peer),
                    ' with ',
                    this.figure(totals[peer]),
                ]),
            outliers.length > OUTLIERS_NAMED &&
                `, and ${exact(outliers.length - OUTLIERS_NAMED)} more`,
        );
    }

    /** @param {string} id */
    paths(id) {
        const { paths, pathsOmitted, hasPaths } = this.cohort;
        if (!paths.length)
            return note(
                hasPaths ? 'No call path differs.' : 'The merge did not keep call paths for these.',
            );
        /** @param {string} title @param {'max' | 'mean' | 'min' | 'deviation'} key */
        const column = (title, key) => ({
            title,
            minor: key === 'min' || key === 'deviation',
            cell: (/** @type {number} */ row) => this.figure(Math.round(paths[row][key])),
            order: (/** @type {number} */ row) => paths[row][key],
        });
        return [
            table({
                id,
                rows: paths.map((_, row) => row),
                limit: 8,
                columns: [
                    column('Most', 'max'),
                    column('Mean', 'mean'),
                    column('Least', 'min'),
                    column('Deviation', 'deviation'),
                    { title: 'Most in', text: true, cell: (row) => this.link(paths[row].holder) },
                    labelColumn('Call paths that differ most', (row) =>
                        chain(this.scope.profile, paths[row].path, this.metric.name),
                    ),
                ],
            }),
            pathsOmitted > 0 && note(`${counted(pathsOmitted, 'other path')} differ less.`),
        ];
    }
}

/** @param {Scope} scope @param {Metric} metric */
function cohortCards(scope, metric) {
    const imbalance = imbalanceOf(scope.heap, metric);
    if (!imbalance) return null;
    return [
        imbalance.cohorts.map((cohort, index) => {
            const peers = new Peers(scope, cohort, metric, imbalance.marks);
            const holder = div('peers');
            const uneven = cohort.total.min !== cohort.total.max;
            return card(
                `${metric.title} over ${exact(peers.ids.length)} ${cohort.forked ? 'forked copies' : cohort.kind} of ${cohort.program}`,
                uneven && 'The dotted line is the median',
                peers.summary(),
                uneven && whenSized(holder, (width) => fill(holder, peers.chart(width))),
                peers.paths(`uneven-${metric.name}-${index}`),
            );
        }),
        imbalance.cohortsOmitted > 0 &&
            note(`${counted(imbalance.cohortsOmitted, 'smaller group')} not shown.`),
    ];
}

/** For the first view: the ranks that stand out. @param {Scope} scope */
export function outlierRanks(scope) {
    const metrics = scope.metrics.filter(({ name }) =>
        [scope.heap.lead, 'leaked_bytes'].includes(name),
    );
    return metrics.map((metric) => {
        const imbalance = imbalanceOf(scope.heap, metric);
        const cohort = imbalance?.cohorts.find(({ kind, forked }) => kind === 'ranks' && !forked);
        const peers = imbalance && cohort && new Peers(scope, cohort, metric, imbalance.marks);
        const link = h(
            'a',
            { href: href({ view: 'imbalance', metric: metric.name }) },
            'Imbalance',
        );
        return (
            peers?.outliers.includes(1) &&
            card(`${metric.title} differs between ranks`, link, peers.summary())
        );
    });
}

/** @type {View} */
export const imbalanceView = {
    id: 'imbalance',
    title: 'Imbalance',
    available: (profile) => profile.data.heaps.some(({ imbalances }) => imbalances?.length),
    accepts: (metric, heap) => imbalanceOf(heap, metric) !== undefined,
    render(scope) {
        const metric = chosenMetric(scope, this);
        const leaked = !state.metric && !scope.profile.data.metric && scope.metric('leaked_bytes');
        return {
            element: div(
                'document',
                cohortCards(scope, metric),
                leaked && leaked !== metric && cohortCards(scope, leaked),
            ),
        };
    },
};
