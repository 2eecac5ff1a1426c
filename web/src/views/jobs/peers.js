// One set of ranks, processes or threads that the tool compared: its chart, outliers and paths.
import { go } from '#page/model/state';
import { counted, exact } from '#page/model/units';
import { Chart, TimeAxis, LEFT } from '#page/widgets/chart';
import { card, div, fill, h, hideTip, note, showTip, svg, whenSized } from '#page/widgets/dom';
import { endingMark, figure, processName, threadName } from '#page/widgets/labels';
import { pathLabel } from '#page/widgets/path-label';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */

const HEIGHT = 170;
const MIN_BAR_WIDTH = 3;
const MAX_BAR_WIDTH = 56;
const LABEL_WIDTH = 64;
const PEERS_NAMED = 6;

export const NO_FILTERS = { host: '', rank: '', process: '', thread: '' };

/** Makes the element's links lead to the whole profile. @param {HTMLElement} element */
function withoutFilters(element) {
    for (const link of element.querySelectorAll('a')) {
        const target = new URLSearchParams(link.hash.slice(1));
        for (const key of Object.keys(NO_FILTERS)) target.delete(key);
        link.href = `#${target}`;
    }
    return element;
}

export class Peers {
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
        const kept = this.areThreads ? scope.threads : scope.processes;
        /** For each peer: whether the filters keep it. */
        this.kept = Array.from(this.ids, (id) => kept[id]);
    }

    /** @param {number} peer */
    process(peer) {
        const { processes, threads } = this.scope.profile;
        const id = this.ids[peer];
        return /** @type {Process} */ (
            processes[this.areThreads ? (threads[id]?.process ?? 0) : id]
        );
    }

    /** @param {number} value */
    figure(value) {
        return figure(value, this.metric.unit, this.marks);
    }

    /** The rank, or else the id of the process or thread. @param {number} peer */
    number(peer) {
        if (this.areThreads) return String(this.scope.profile.threads[this.ids[peer]]?.tid);
        return String(this.process(peer)[this.cohort.kind === 'ranks' ? 'rank' : 'pid']);
    }

    /** @param {number} peer */
    name(peer) {
        if (this.areThreads) return threadName(this.scope.profile, this.ids[peer]);
        const process = this.process(peer);
        const name =
            this.cohort.kind === 'ranks'
                ? `rank ${process.rank}${process.host && ` on ${process.host}`}`
                : `pid ${process.pid}`;
        return name + endingMark(process);
    }

    /** Shows the peer's own flame graph, or what a merged file has in its place.
     * @param {number} peer */
    open(peer) {
        go({
            ...NO_FILTERS,
            zoom: '',
            [this.areThreads ? 'thread' : 'process']: String(this.ids[peer]),
            view: this.scope.profile.data.merged ? 'processes' : 'flame',
            metric: this.metric.name,
        });
    }

    /** @param {number} peer */
    link(peer) {
        return h('button', { class: 'link', click: () => this.open(peer) }, this.name(peer));
    }

    /** Where there are more peers than room for bars, each bar shows one among its neighbours: the
     * first outlier, or else one that was cut short, or else the largest.
     * @param {number} count */
    representatives(count) {
        const peers = [...this.totals.keys()].sort((a, b) => this.totals[b] - this.totals[a]);
        /** @type {number[]} */
        const chosen = [];
        for (const peer of [...this.outliers, ...this.cutShort(), ...peers])
            chosen[Math.floor((peer * count) / peers.length)] ??= peer;
        return chosen;
    }

    cutShort() {
        return [...this.ids.keys()].filter((peer) => this.process(peer).cutShort);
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
        const outliers = new Set(this.outliers);
        const bars = peers.map((peer, index) => {
            const [top, bottom] = [chart.y(totals[peer]), chart.y(0)].sort((a, b) => a - b);
            const x = LEFT + step * (index + 0.5);
            return [
                svg(
                    'g',
                    {
                        class: [
                            'peer',
                            outliers.has(peer) && 'outlier',
                            this.process(peer).cutShort && 'cut-short',
                            !this.kept[peer] && 'faded',
                        ]
                            .filter(Boolean)
                            .join(' '),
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

    /** @param {number[]} peers */
    list(peers) {
        return [
            peers
                .slice(0, PEERS_NAMED)
                .map((peer, index) => [
                    index > 0 && ', ',
                    this.link(peer),
                    ' with ',
                    this.figure(this.totals[peer]),
                ]),
            peers.length > PEERS_NAMED && `, and ${exact(peers.length - PEERS_NAMED)} more`,
        ];
    }

    summary() {
        const { median, total } = this.cohort;
        const outliers = [...this.outliers];
        return h(
            'p',
            { class: 'outliers' },
            [
                'Median ',
                this.figure(median),
                ', from ',
                this.figure(total.min),
                ' to ',
                this.figure(total.max),
                '. ',
            ],
            h(
                'b',
                {},
                outliers.length ? `${counted(outliers.length, 'outlier')}: ` : 'No outliers.',
            ),
            this.list(outliers),
        );
    }

    /** A peer that stopped early may differ from the others for that reason alone. */
    endings() {
        const peers = this.cutShort();
        const names = this.areThreads ? processName(this.process(0)) : this.list(peers);
        return (
            peers.length > 0 && h('p', { class: 'partial' }, h('b', {}, 'Partial figures: '), names)
        );
    }

    /** @param {string} id @param {Cohort['paths']} paths */
    pathTable(id, paths) {
        /** @param {string} title @param {'max' | 'mean' | 'min' | 'deviation'} key */
        const column = (title, key) => ({
            title,
            minor: key === 'min' || key === 'deviation',
            cell: (/** @type {number} */ row) => this.figure(paths[row][key]),
            order: (/** @type {number} */ row) => paths[row][key],
        });
        const label = (/** @type {number} */ row) => {
            const element = pathLabel(this.scope.profile, paths[row].path, this.metric.name);
            return this.kept.includes(false) || this.scope.pathsMerged
                ? withoutFilters(element)
                : element;
        };
        return table({
            id,
            rows: [...paths.keys()],
            limit: 8,
            columns: [
                column('Most', 'max'),
                column('Mean', 'mean'),
                column('Least', 'min'),
                column('Deviation', 'deviation'),
                { title: 'Most in', text: true, cell: (row) => this.link(paths[row].holder) },
                labelColumn('Call paths that differ most', label),
            ],
        });
    }

    /** @param {string} id */
    paths(id) {
        const { paths, pathsOmitted, hasPaths } = this.cohort;
        if (!hasPaths)
            return note(
                'The merge kept no call paths for these alone; their own profiles have them.',
            );
        if (!paths.length) return note('No call path differs.');
        return [
            this.pathTable(id, paths),
            pathsOmitted > 0 && note(`${counted(pathsOmitted, 'other path')} differ less.`),
        ];
    }

    /** "4 ranks of solver" */
    title() {
        const { forked, kind, program } = this.cohort;
        const owner =
            this.areThreads && this.scope.profile.processes.length > 1
                ? processName(this.process(0))
                : program;
        return `${exact(this.ids.length)} ${forked && !this.areThreads ? 'forked ' : ''}${kind} of ${owner}`;
    }

    /** @param {string} id */
    card(id) {
        const { min, max, mean, deviation } = this.cohort.total;
        const holder = div('peers');
        return card(
            `${this.metric.title} over ${this.title()}`,
            [
                'Mean ',
                this.figure(mean),
                ', deviation ',
                this.figure(deviation),
                min !== max && '; the dotted line is the median',
            ],
            this.summary(),
            this.endings(),
            min !== max && whenSized(holder, (width) => fill(holder, this.chart(width))),
            this.paths(id),
        );
    }
}
