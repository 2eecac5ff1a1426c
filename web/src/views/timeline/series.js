// One timeline's figures, unpacked, and their chart.
import { state } from '#page/model/state';
import { ESTIMATED, INCOMPLETE, format } from '#page/model/units';
import { Chart, TimeAxis } from '#page/widgets/chart';
import { seriesColour, svg } from '#page/widgets/dom';

/**
 * Something that is drawn over time.
 * @typedef {object} Line
 * @property {string} key names it in the URL
 * @property {Float64Array} values
 * @property {string} colour
 * @property {PathLabel | string} label
 * @property {string | null} [rate] if it keeps growing
 * @property {boolean} [stacked]
 */

const GROWING_COLOURS = 3;
const SNAP_PIXELS = 4;
const DWARFS = 4;

/** @param {import('#page/model/profile').Profile} profile @param {Packed} differences */
function column(profile, differences) {
    const values = profile.numbers(differences);
    for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return values;
}

export class Series {
    /** @param {import('#page/model/scope').Scope} scope @param {Timeline} timeline */
    constructor(scope, timeline) {
        const { profile } = scope;
        const peak = scope.metric('peak_bytes');
        this.scope = scope;
        this.timeline = timeline;
        this.whole = scope.heap.timelines?.[0] ?? timeline;
        this.marks = peak ? scope.marks(peak) & (ESTIMATED | INCOMPLETE) : 0;
        const { origin } = timeline;
        this.events = (this.whole.events ?? [])
            .filter(({ kind, process, thread }) =>
                kind === 'phase' || !scope.byThread
                    ? scope.processes[process]
                    : scope.threads[thread],
            )
            .map((event) => ({ ...event, start: event.start - origin, end: event.end - origin }));
        this.times = column(profile, timeline.times);
        this.heap = column(profile, timeline.heap);
        this.resident = column(profile, timeline.resident);
        this.rate = column(profile, timeline.rate);

        const fastest = (timeline.growth?.growing ?? []).map(({ row }) => row);
        /** @type {Line[]} */
        this.rows = timeline.rows.map(({ label, stacked, rate, bytes }, row) => {
            const place = fastest.slice(0, GROWING_COLOURS).indexOf(row);
            return {
                key: `${label.frame}${rate ? 'g' : ''}`,
                values: column(profile, bytes),
                colour:
                    place >= 0
                        ? `var(--growing-${place})`
                        : stacked
                          ? seriesColour(row)
                          : 'var(--accent)',
                label,
                rate,
                stacked,
            };
        });
        this.layers = this.rows.filter(({ stacked }) => stacked);
        const label = this.layers.length ? 'other paths, or not read' : 'all paths';
        const rest = {
            key: 'rest',
            values: column(profile, timeline.rest),
            colour: 'var(--neutral)',
            label,
        };
        if (timeline.hasHeap) this.layers.push(rest);
        /** What the legend lists. */
        this.lines = [...this.layers];
        const colour = 'var(--text)';
        if (timeline.hasHeap)
            this.lines.push({ key: 'heap', values: this.heap, colour, label: 'heap in all' });
        if (timeline.hasResident)
            this.lines.push({
                key: 'resident',
                values: this.resident,
                colour,
                label: 'resident size',
            });
        /** The one that is shown alone. */
        this.chosen = this.lines.find(({ key }) => key === state.series);
    }

    /** The zoom, or else the command's range, as far as it meets this timeline.
     * @param {number} width @param {string} [during] 'all', or two times of the whole run */
    axis(width, during) {
        const { times, timeline, scope } = this;
        const [start, end] = [times[0], times[times.length - 1]];
        const zoom = during
            ?.match(/^(\d+)-(\d+)$/)
            ?.slice(1)
            .map(Number);
        const wanted = during === 'all' ? undefined : (zoom ?? scope.profile.data.range);
        const [from, to] = wanted?.map((time) => time - timeline.origin) ?? [start, end];
        return from < end && to > start && from < to
            ? new TimeAxis(Math.max(from, start), Math.min(to, end), width)
            : new TimeAxis(start, end, width);
    }

    /** The point whose figures hold at a time. @param {number} time */
    pointAt(time) {
        const next = this.times.findIndex((at) => at > time);
        return next < 0 ? this.times.length - 1 : Math.max(0, next - 1);
    }

    /** The time of a point close by, as a spike could not be pointed at otherwise.
     * @param {TimeAxis} axis @param {number} time */
    snap(axis, time) {
        const nearest = this.times.reduce((best, at) =>
            Math.abs(at - time) < Math.abs(best - time) ? at : best,
        );
        return Math.abs(nearest - time) * axis.scale <= SNAP_PIXELS ? nearest : time;
    }

    /** When the heap, or the line that is shown alone, is highest. @param {TimeAxis} axis */
    highestIn(axis) {
        const { times } = this;
        const peak = times[this.timeline.peak];
        if (!this.chosen && peak >= axis.from && peak <= axis.to) return peak;
        const values = this.chosen?.values ?? this.heap;
        const first = this.pointAt(axis.from);
        return times[values.indexOf(axis.extent(times, values)[1], first)] ?? axis.from;
    }

    /** Whether the resident size would leave the heap too little of a chart that they shared.
     * @param {TimeAxis} axis */
    isResidentApart(axis) {
        const [heap, resident] = [this.heap, this.resident].map(
            (values) => axis.extent(this.times, values)[1],
        );
        return heap > 0 && resident > DWARFS * heap;
    }

    /** @param {Chart} chart */
    peakMark(chart) {
        const { axis } = chart;
        const { peak, hasHeap } = this.timeline;
        const [time, bytes] = [this.times[peak], this.heap[peak]];
        if (!hasHeap || time < axis.from || time > axis.to) return null;
        const [x, y] = [axis.x(time), chart.y(bytes)];
        const side = x > axis.width / 2 ? -1 : 1;
        return [
            svg('circle', { class: 'peak', cx: x, cy: y, r: 3.5 }),
            svg(
                'text',
                {
                    class: 'peak',
                    x: x + 7 * side,
                    y: y - 7,
                    'text-anchor': side < 0 ? 'end' : 'start',
                },
                `peak ${format(bytes, 'bytes', this.marks)}`,
            ),
        ];
    }

    /** A cross on the time axis for each process that was killed. @param {Chart} chart */
    killMarks({ axis, bottom }) {
        return this.timeline.kills
            .filter(({ time }) => time >= axis.from && time <= axis.to)
            .map(({ time, text }) =>
                svg(
                    'path',
                    {
                        class: 'kill',
                        d: `M${axis.x(time)},${bottom - 2} l4,-4 2,2 -4,4 4,4 -2,2 -4,-4 -4,4 -2,-2 4,-4 -4,-4 2,-2z`,
                    },
                    svg('title', {}, text),
                ),
            );
    }

    /** The vertical axis fits what is within the time axis.
     * @param {TimeAxis} axis @param {number} height @param {Line} [alone] @param {Child} [overlay] */
    chart(axis, height, alone, overlay) {
        const { times, heap, resident } = this;
        const { hasHeap } = this.timeline;
        const hasResident = this.timeline.hasResident && !this.isResidentApart(axis);
        const highest = Math.max(
            axis.extent(times, heap)[1],
            hasResident ? axis.extent(times, resident)[1] : 0,
        );
        const chart = alone
            ? Chart.fitting(axis, height, times, alone.values, 'bytes')
            : new Chart(axis, height, highest, 'bytes');
        const rules = this.events
            .filter(({ kind }) => kind === 'phase' || kind === 'marker')
            .filter(({ start }) => start >= axis.from && start <= axis.to)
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
        if (alone) {
            const line = chart.line(times, alone.values, 'alone');
            line.style.stroke = alone.colour;
            const title = typeof alone.label === 'string' ? alone.label : alone.label.text;
            return chart.render(title, [line, rules], [this.killMarks(chart), overlay]);
        }
        const read = Math.max(0, resident.findIndex(Boolean));
        return chart.render(
            'Memory over time',
            [
                chart.stack(times, this.layers, heap),
                // A spike has no area, so only this line shows it.
                hasHeap && chart.line(times, heap, 'outline'),
                hasResident && chart.line(times.slice(read), resident.slice(read), 'dotted'),
                rules,
            ],
            [this.peakMark(chart), this.killMarks(chart), overlay],
        );
    }
}
