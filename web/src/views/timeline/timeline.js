// The heap over time, stacked by its largest call paths, with the resident size.
import { go, href, state } from '#page/model/state';
import { ESTIMATED, INCOMPLETE, counted, format } from '#page/model/units';
import { tracks } from '#page/views/timeline/tracks';
import { Chart, TimeAxis } from '#page/widgets/chart';
import {
    card,
    div,
    empty,
    fill,
    h,
    note,
    seriesColour,
    span,
    svg,
    swatch,
    whenSized,
} from '#page/widgets/dom';
import { chain, figure } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */

const MIN_DRAG = 6;

/** Fine enough to tell neighbouring points apart. @param {number} time */
const moment = (time) =>
    time < 1e9 ? format(time, 'nanoseconds') : `${(time / 1e9).toFixed(3)} s`;

/** The series of the timeline that was prepared for the filtered processes, or else the whole one. */
class Series {
    /** @param {Scope} scope @param {Timeline[]} timelines */
    constructor(scope, timelines) {
        const { profile } = scope;
        const kept = scope.processes.flatMap((on, id) => (on ? [id] : [])).join();
        const own = timelines.find(({ processes }) => processes.join() === kept);
        const timeline = own ?? timelines[0];
        const peak = scope.metric('peak_bytes');
        this.timeline = timeline;
        this.filtered = own !== undefined;
        this.marks = peak ? scope.marks(peak) & (ESTIMATED | INCOMPLETE) : 0;
        this.events = (timelines[0].events ?? []).filter(({ kind, thread }) =>
            kind === 'task'
                ? scope.threads[thread]
                : scope.processes[profile.threads[thread]?.process ?? -1],
        );
        this.times = profile.numbers(timeline.times);
        this.heap = profile.numbers(timeline.heap);
        this.resident = profile.numbers(timeline.resident);
        /** @type {{values: Float64Array, colour: string, label: () => Child}[]} */
        this.layers = timeline.shares.map(({ path, bytes }, index) => ({
            values: profile.numbers(bytes),
            colour: seriesColour(index),
            label: () => chain(profile, path, 'alloc_bytes'),
        }));
        const rest = this.heap.map((all, i) =>
            Math.max(
                0,
                this.layers.reduce((left, { values }) => left - values[i], all),
            ),
        );
        const label = this.layers.length ? 'other paths, or not read' : 'all paths';
        if (timeline.hasHeap)
            this.layers.push({ values: rest, colour: 'var(--neutral)', label: () => label });
    }

    /** The point that is nearest to a time. @param {number} time */
    nearest(time) {
        const { times } = this;
        return times.reduce(
            (best, at, i) => (Math.abs(at - time) < Math.abs(times[best] - time) ? i : best),
            0,
        );
    }

    /** @param {TimeAxis} axis @param {number} height @param {Child} [overlay] */
    chart(axis, height, overlay) {
        const {
            times,
            heap,
            resident,
            timeline: { peak, hasHeap, hasResident },
        } = this;
        const chart = new Chart(axis, height, Math.max(...heap, ...resident), 'bytes');
        const [x, y] = [axis.x(times[peak]), chart.y(heap[peak])];
        const read = Math.max(0, resident.findIndex(Boolean));
        const side = x > axis.width / 2 ? -1 : 1;
        const rules = this.events
            .filter(({ kind }) => kind === 'phase' || kind === 'marker')
            .slice(0, 100)
            .map(({ start }) =>
                svg('line', {
                    class: 'rule',
                    x1: axis.x(start),
                    x2: axis.x(start),
                    y1: 0,
                    y2: chart.bottom,
                }),
            );
        const peakMark = hasHeap &&
            times[peak] >= axis.from &&
            times[peak] <= axis.to && [
                svg('circle', { class: 'peak', cx: x, cy: y, r: 3.5 }),
                svg(
                    'text',
                    {
                        class: 'peak',
                        x: x + 7 * side,
                        y: y - 7,
                        'text-anchor': side < 0 ? 'end' : 'start',
                    },
                    `peak ${format(heap[peak], 'bytes', this.marks)}`,
                ),
            ];
        return chart.render(
            'Memory over time',
            [
                chart.stack(times, this.layers, heap),
                // A spike has no area, so only this line shows it.
                hasHeap && chart.line(times, heap, 'outline'),
                hasResident && chart.line(times.slice(read), resident.slice(read), 'dotted'),
                rules,
            ],
            [peakMark, overlay],
        );
    }

    /** The legend, with each series' figure at a point. @param {number} point */
    legend(point) {
        const { hasHeap, hasResident } = this.timeline;
        const entries = [
            ...this.layers.map(({ values, colour, label }) => ({
                values,
                label: [swatch(colour), label()],
            })),
            ...(hasHeap
                ? [{ values: this.heap, label: h('b', {}, span('swatch'), 'heap in all') }]
                : []),
            ...(hasResident
                ? [{ values: this.resident, label: [span('swatch dashes'), 'resident size'] }]
                : []),
        ];
        const cell = (/** @type {number} */ row) => {
            const { values } = entries[row];
            return figure(values[point], 'bytes', values === this.resident ? 0 : this.marks);
        };
        return table({
            id: 'legend',
            columns: [
                { title: `At ${moment(this.times[point])}`, cell },
                labelColumn('Call path', (row) => entries[row].label),
            ],
            rows: entries.map((_, row) => row),
        });
    }
}

/** @param {Heap} heap */
const hasTimeline = ({ timelines }) =>
    Boolean(timelines?.[0].hasHeap || timelines?.[0].hasResident);

/** The main chart: pointing or the arrow keys move a cursor, and dragging zooms.
 * @param {Series} series @param {TimeAxis} axis @param {HTMLElement} legend */
function interactiveChart(series, axis, legend) {
    const height = Math.max(220, Math.min(380, innerHeight * 0.4));
    const cursor = svg('rect', { class: 'cursor', height: height - 24, width: 1 });
    let point = 0;
    /** @type {number | undefined} */
    let anchor;
    const show = (/** @type {number} */ next) => {
        point = Math.max(0, Math.min(next, series.times.length - 1));
        cursor.setAttribute('x', String(axis.x(series.times[point])));
        cursor.setAttribute('width', '1');
        fill(legend, series.legend(point));
    };
    /** @type {(event: PointerEvent) => number} */
    const xOf = (event) => event.clientX - element.getBoundingClientRect().left;
    const element = h(
        'div',
        {
            id: 'timeline-chart',
            tabindex: 0,
            pointerdown: (event) => {
                anchor = xOf(event);
                element.setPointerCapture(event.pointerId);
            },
            pointermove: (event) => {
                if (anchor === undefined) return show(series.nearest(axis.time(xOf(event))));
                cursor.setAttribute('x', String(Math.min(anchor, xOf(event))));
                return cursor.setAttribute('width', String(Math.abs(anchor - xOf(event))));
            },
            pointercancel: () => {
                anchor = undefined;
            },
            pointerup: (event) => {
                const ends = [anchor ?? xOf(event), xOf(event)].sort((a, b) => a - b);
                anchor = undefined;
                if (ends[1] - ends[0] >= MIN_DRAG)
                    go({ during: ends.map((x) => Math.round(axis.time(x))).join('-') });
            },
            keydown: (event) => {
                if (event.key === 'ArrowLeft') show(point - 1);
                if (event.key === 'ArrowRight') show(point + 1);
                if (event.key === 'Escape') go({ during: '' });
            },
        },
        series.chart(axis, height, cursor),
    );
    show(series.nearest(axis.time(axis.x(series.times[series.timeline.peak]))));
    return element;
}

/** @param {TimeAxis} axis @param {string} title @param {Unit} unit @param {number[]} times @param {number[]} values */
function smallChart(axis, title, unit, times, values) {
    const chart = new Chart(axis, 100, Math.max(...values), unit, Math.min(0, ...values));
    return [h('h3', {}, title), chart.render(title, chart.line(times, values, 'trace'))];
}

/** @param {Scope} scope @param {Series} series */
function notes(scope, series) {
    const omitted = scope.heap.timelines?.[0].eventsOmitted;
    const { shares, hasReadings } = series.timeline;
    return [
        shares.length > 0 &&
            note(
                hasReadings
                    ? 'Call paths are read less often than the heap. Between two readings each is drawn at the lower one.'
                    : 'Call paths were measured only at the peak and the end: the run was too short for cairn run to read them meanwhile, or was made without it.',
            ),
        !series.filtered &&
            note(
                'This shows all processes: only hosts, and the largest ranks and processes, have timelines of their own.',
            ),
        scope.byThread &&
            note(
                'Memory over time is kept by process, so the thread filter applies to tasks alone.',
            ),
        series.timeline.countersOmitted > 0 &&
            note(
                `${counted(series.timeline.countersOmitted, 'counter')} did not fit; a filter by process shows others.`,
            ),
        omitted ? note(`${counted(omitted, 'event')} did not fit, and are not shown.`) : null,
    ];
}

/** A small chart for the first view. @param {Scope} scope */
export function timelinePreview(scope) {
    if (!scope.heap.timelines || !hasTimeline(scope.heap)) return null;
    const series = new Series(scope, scope.heap.timelines);
    const { times } = series;
    const holder = div('preview');
    whenSized(holder, (width) =>
        fill(holder, series.chart(new TimeAxis(times[0], times[times.length - 1], width), 150)),
    );
    const key = [
        series.timeline.hasResident && [span('swatch dashes'), 'resident size · '],
        h('a', { href: href({ view: 'timeline' }) }, 'Timeline'),
    ];
    return series.filtered && !scope.byThread && card('Over time', key, holder);
}

/** @type {View} */
export const timelineView = {
    id: 'timeline',
    title: 'Timeline',
    aliases: { growth: {} },
    available: (profile) => profile.size > 1 && profile.data.heaps.some(hasTimeline),
    render(scope) {
        if (!scope.heap.timelines || !hasTimeline(scope.heap))
            return { element: empty('This heap has no timeline.') };
        const series = new Series(scope, scope.heap.timelines);
        const { times, timeline } = series;
        const range = state.during
            ?.match(/^(\d+)-(\d+)$/)
            ?.slice(1)
            .map(Number) ?? [times[0], times[times.length - 1]];
        const rates = scope.profile.numbers(timeline.rate);
        const holder = div('');
        const legend = div('');
        whenSized(holder, (width) => {
            const axis = new TimeAxis(range[0], range[1], width);
            fill(
                holder,
                interactiveChart(series, axis, legend),
                tracks(scope.profile, axis, series.events),
                legend,
                timeline.hasReadings &&
                    smallChart(
                        axis,
                        'Allocated per second',
                        'bytes',
                        [...times],
                        // A point has the rate before it, and a step holds after it.
                        [...rates.slice(1), rates[rates.length - 1]],
                    ),
                timeline.counters
                    .filter(({ values }) => values.length)
                    .map(({ name, values }) =>
                        smallChart(
                            axis,
                            name,
                            'count',
                            values.map(([time]) => time),
                            values.map(([, value]) => value),
                        ),
                    ),
            );
        });
        const hint = state.during
            ? h('button', { click: () => go({ during: '' }) }, 'Reset zoom')
            : 'Drag to zoom';
        return {
            element: div('document', card('Memory over time', hint, holder, notes(scope, series))),
        };
    },
};
