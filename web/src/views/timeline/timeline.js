// The heap over time, stacked by its largest call paths, with the resident size and what grows.
import { forProcesses, unpreparedFilters } from '#page/model/process-sets';
import { go, href, state } from '#page/model/state';
import { counted, format } from '#page/model/units';
import { growingCard, levelCard } from '#page/views/timeline/growth';
import { Legend } from '#page/views/timeline/legend';
import { Series } from '#page/views/timeline/series';
import { tableCards } from '#page/views/timeline/tables';
import { tracks } from '#page/views/timeline/tracks';
import { Chart } from '#page/widgets/chart';
import { card, div, empty, fill, h, note, span, svg, whenSized } from '#page/widgets/dom';

/** @typedef {import('#page/model/scope').Scope} Scope */
/** @typedef {import('#page/widgets/chart').TimeAxis} TimeAxis */

const MIN_DRAG = 6;

/** @param {Heap} heap */
const hasTimeline = ({ timelines }) =>
    Boolean(timelines?.[0].hasHeap || timelines?.[0].hasResident);

/** @param {Scope} scope */
const lacksHeap = (scope) => Boolean(scope.heap.name) && !scope.metric('peak_bytes');

/** The main chart: pointing or the arrow keys move a cursor, and dragging zooms.
 * @param {Series} series @param {TimeAxis} axis @param {Legend} legend */
function interactiveChart(series, axis, legend) {
    const height = Math.max(220, Math.min(380, innerHeight * 0.4));
    const cursor = svg('rect', { class: 'cursor', height: height - 24, width: 1 });
    let point = 0;
    /** @type {number | undefined} */
    let anchor;
    const show = (/** @type {number} */ wanted) => {
        const time = Math.max(axis.from, Math.min(wanted, axis.to));
        point = series.pointAt(time);
        cursor.setAttribute('x', String(axis.x(time)));
        cursor.setAttribute('width', '1');
        legend.show(point, time);
    };
    const step = (/** @type {number} */ by) =>
        show(series.times[point + by] ?? series.times[point]);
    /** @type {(event: PointerEvent) => number} */
    const xOf = (event) => event.clientX - element.getBoundingClientRect().left;
    const element = h(
        'div',
        {
            id: 'timeline-chart',
            tabindex: 0,
            role: 'group',
            'aria-label': `From ${format(axis.from, 'nanoseconds')} to ${format(axis.to, 'nanoseconds')}`,
            pointerdown: (event) => {
                anchor = xOf(event);
                element.setPointerCapture(event.pointerId);
            },
            pointermove: (event) => {
                if (anchor === undefined) return show(series.snap(axis, axis.time(xOf(event))));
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
                    go({
                        during: ends
                            .map((x) => series.timeline.origin + Math.round(axis.time(x)))
                            .join('-'),
                    });
            },
            keydown: (event) => {
                if (event.key === 'ArrowLeft') step(-1);
                if (event.key === 'ArrowRight') step(1);
                if (event.key === 'Escape') go({ during: '', series: '' });
            },
        },
        series.chart(axis, height, series.chosen, cursor),
    );
    show(series.highestIn(axis));
    return element;
}

/** @param {TimeAxis} axis @param {string} title @param {Unit} unit
 * @param {ArrayLike<number>} times @param {ArrayLike<number>} values */
function smallChart(axis, title, unit, times, values, style = 'trace') {
    const [least, most] = axis.extent(times, values);
    const chart = new Chart(axis, 100, most, unit, Math.min(0, least));
    return [h('h3', {}, title), chart.render(title, chart.line(times, values, style))];
}

/** @param {Series} series @param {TimeAxis} axis */
function smallCharts(series, axis) {
    const { timeline, times, rate, resident } = series;
    const read = resident.findIndex(Boolean);
    return [
        series.isResidentApart(axis) &&
            smallChart(
                axis,
                'Resident size',
                'bytes',
                times.slice(read),
                resident.slice(read),
                'dotted',
            ),
        timeline.hasReadings && smallChart(axis, 'Allocated per second', 'bytes', times, rate),
        // A counter keeps its last value, which a line could not show if it ended there.
        timeline.counters.map(({ name, values }) => {
            const [lastTime, last] = values[values.length - 1];
            return smallChart(
                axis,
                name,
                'count',
                [...values.map(([time]) => time), Math.max(lastTime, axis.to)],
                [...values.map(([, value]) => value), last],
            );
        }),
    ];
}

/** @param {Series} series */
function notes({ timeline, whole }) {
    return [
        timeline.remark && note(timeline.remark),
        timeline.origin > 0 &&
            note(
                `Times count from the first of these processes, which started ${format(timeline.origin, 'nanoseconds')} into the run.`,
            ),
        whole.ignoresThreads && note(whole.byProcess),
        timeline.countersOmitted > 0 &&
            note(
                `${counted(timeline.countersOmitted, 'counter')} did not fit; a filter by process shows others.`,
            ),
        Boolean(whole.eventsOmitted) &&
            note(`${counted(whole.eventsOmitted ?? 0, 'event')} did not fit, and are not shown.`),
    ];
}

/** @param {Timeline} timeline */
function killNote({ kills, killsOmitted }) {
    const others = kills.length - 1 + killsOmitted;
    const more = others > 0 && ` Others that did not end by themselves: ${others}.`;
    return (
        kills.length > 0 &&
        h('p', { id: 'kills', class: 'note' }, span('cross', '✕ '), kills[0].text, more)
    );
}

/** @param {Series} series */
function zoomControls(series) {
    const { range } = series.scope.profile.data;
    /** @type {(id: string, label: string, changes: State) => HTMLElement} */
    const button = (id, label, changes) => h('button', { id, click: () => go(changes) }, label);
    return div(
        'controls bare',
        !state.during && !series.chosen && 'Drag to zoom; choose a row to see it alone',
        series.chosen && button('all-series', 'Show all paths', { series: '' }),
        range && state.during !== 'all' && button('whole-run', 'Whole run', { during: 'all' }),
        state.during &&
            button('reset-zoom', range ? 'Range of --from and --to' : 'Reset zoom', { during: '' }),
    );
}

/** @param {Series} series */
function chartCard(series) {
    const holder = div('');
    const legend = new Legend(series);
    const charts = div('');
    const below = div('');
    whenSized(holder, (width) => {
        const axis = series.axis(width, state.during);
        const focused = document.activeElement?.id === 'timeline-chart';
        const chart = interactiveChart(series, axis, legend);
        fill(charts, chart, tracks(series.scope.profile, axis, series.events));
        fill(below, smallCharts(series, axis));
        if (focused) chart.focus({ preventScroll: true });
    });
    fill(holder, charts, killNote(series.timeline), legend.element, below);
    return card('Memory over time', zoomControls(series), holder, notes(series));
}

/** A small chart for the first view. @param {Scope} scope */
export function timelinePreview(scope) {
    const timeline = forProcesses(scope, scope.heap.timelines);
    if (!timeline || !(timeline.hasHeap || timeline.hasResident) || scope.byThread) return null;
    const series = new Series(scope, timeline);
    const holder = div('preview');
    whenSized(holder, (width) => fill(holder, series.chart(series.axis(width), 150)));
    const key = [
        timeline.hasResident &&
            !series.isResidentApart(series.axis(0)) && [span('swatch dashes'), 'resident size · '],
        h('a', { href: href({ view: 'timeline' }) }, 'Timeline'),
    ];
    return card('Over time', key, holder);
}

/** @type {View} */
export const timelineView = {
    id: 'timeline',
    title: 'Timeline',
    aliases: { growth: { first: 'growth' } },
    available: (profile) => profile.size > 1 && profile.data.heaps.some(hasTimeline),
    cannotFollow: (scope) => ({
        ...(!lacksHeap(scope) && unpreparedFilters(scope, scope.heap.timelines)),
        thread: scope.heap.timelines?.[0].byProcess,
        frames: 'Its call paths were added up by the line that answers for them; --no-fold writes a page without that.',
    }),
    render(scope) {
        const { timelines } = scope.heap;
        if (lacksHeap(scope)) return { element: empty('These processes did not use this heap.') };
        const timeline = forProcesses(scope, timelines) ?? timelines?.[0];
        if (!timeline || !(timeline.hasHeap || timeline.hasResident))
            return { element: empty('No memory was measured over time for this choice.') };
        const series = new Series(scope, timeline);
        const cards = [chartCard(series), growingCard(series)];
        if (timeline.growth?.notable || state.first === 'growth') cards.reverse();
        return { element: div('document', cards, tableCards(series), levelCard(series)) };
    },
};
