// Figures over time, as SVG.
import { ticks } from '#page/model/units';
import { svg } from '#page/widgets/dom';

/** @typedef {ArrayLike<number>} Values */

export const LEFT = 68;
const RIGHT = 16;
const TOP = 22;
const AXIS_HEIGHT = 24;
const MARGIN = 10;

/** To a tenth of a pixel. @param {number} value @param {number} least @param {number} most */
const within = (value, least, most) => Math.round(10 * Math.min(most, Math.max(least, value))) / 10;

/** The time axis, which the charts and tracks of one timeline share. */
export class TimeAxis {
    /** @param {number} from @param {number} to @param {number} width of the whole picture */
    constructor(from, to, width) {
        this.from = from;
        this.to = Math.max(to, from + 1);
        this.width = width;
        this.right = width - RIGHT;
        this.scale = Math.max(1, this.right - LEFT) / (this.to - from);
    }

    /** @param {number} time */
    x(time) {
        return LEFT + (time - this.from) * this.scale;
    }

    /** @param {number} x */
    time(x) {
        return Math.min(this.to, Math.max(this.from, this.from + (x - LEFT) / this.scale));
    }

    /** The least and the most of the values that hold at some time on the axis.
     * @param {Values} times @param {Values} values */
    extent(times, values) {
        const shown = Array.from(values).filter(
            (_, i) => times[i] <= this.to && !(times[i + 1] <= this.from),
        );
        return shown.length ? [Math.min(...shown), Math.max(...shown)] : [0, 0];
    }

    /** Shows only what is within the axis. @param {number} height @param {Child[]} children */
    clip(height, ...children) {
        const width = Math.max(1, this.right - LEFT);
        return svg(
            'svg',
            { x: LEFT, width, height, viewBox: `${LEFT} 0 ${width} ${height}` },
            children,
        );
    }
}

export class Chart {
    /** @param {TimeAxis} axis @param {number} height @param {number} highest @param {Unit} unit */
    constructor(axis, height, highest, unit, lowest = 0) {
        this.axis = axis;
        this.height = height;
        this.bottom = height - AXIS_HEIGHT;
        this.lowest = lowest;
        this.highest = highest > lowest ? highest : lowest + 1;
        this.unit = unit;
    }

    /** For one line, which fills its height.
     * @param {TimeAxis} axis @param {number} height @param {Values} times @param {Values} values @param {Unit} unit */
    static fitting(axis, height, times, values, unit) {
        const [least, most] = axis.extent(times, values);
        return new Chart(axis, height, most, unit, least < most ? least : Math.min(0, least));
    }

    /** @param {number} value */
    y(value) {
        return (
            this.bottom -
            ((this.bottom - TOP) * (value - this.lowest)) / (this.highest - this.lowest)
        );
    }

    /** Each value holds until the next, as a slope between them was never measured.
     * @param {Values} times @param {Values} values */
    points(times, values) {
        const { axis } = this;
        return Array.from(times).flatMap((time, i) => {
            // What lies outside a deep zoom would be further away than browsers can draw.
            const x = within(axis.x(time), -MARGIN, axis.width + MARGIN);
            const at = (/** @type {number} */ value) =>
                `${x},${within(this.y(value), -MARGIN, this.height + MARGIN)}`;
            if (!i || values[i] !== values[i - 1])
                return i ? [at(values[i - 1]), at(values[i])] : [at(values[i])];
            return i === times.length - 1 ? [at(values[i])] : [];
        });
    }

    /** @param {Values} times @param {Values} values @param {string} style its class */
    line(times, values, style) {
        return svg('polyline', { class: style, points: this.points(times, values).join(' ') });
    }

    /** Areas one upon another, cut off at a ceiling.
     * @param {Values} times @param {{values: Values, colour: string}[]} layers @param {Values} ceiling */
    stack(times, layers, ceiling) {
        let below = new Float64Array(times.length);
        return layers.map(({ values, colour }) => {
            const above = below.map((base, i) => Math.min(base + values[i], ceiling[i]));
            const points = [...this.points(times, above), ...this.points(times, below).reverse()];
            below = above;
            return svg('polygon', {
                class: 'layer',
                style: `fill: ${colour}`,
                points: points.join(' '),
            });
        });
    }

    /** The picture with its grid, and no time axis. @param {string} label @param {Child[]} children */
    frame(label, ...children) {
        const { axis, bottom, height } = this;
        const gridLines = ticks(
            this.lowest,
            this.highest,
            // An axis that does not start at zero needs two labels to be read.
            Math.max(2.5, (bottom - TOP) / (this.lowest > 0 ? 20 : 36)),
            this.unit,
        );
        return svg(
            'svg',
            { class: 'chart', width: axis.width, height, role: 'img', 'aria-label': label },
            gridLines.map(([value, text]) => [
                svg('line', {
                    class: 'grid',
                    x1: LEFT,
                    x2: axis.right,
                    y1: this.y(value),
                    y2: this.y(value),
                }),
                svg('text', { x: LEFT - 8, y: this.y(value) + 4, 'text-anchor': 'end' }, text),
            ]),
            children,
        );
    }

    /** @param {string} label @param {Child} plot is clipped to the axes @param {Child} [overlay] */
    render(label, plot, overlay) {
        const { axis, bottom } = this;
        const moments = ticks(axis.from, axis.to, axis.width / 100, 'nanoseconds').map(
            ([time, text]) => {
                const x = axis.x(time);
                return svg(
                    'text',
                    { x, y: bottom + 16, 'text-anchor': x > axis.right - 12 ? 'end' : 'middle' },
                    text,
                );
            },
        );
        return this.frame(label, moments, axis.clip(bottom + 1, plot), overlay);
    }
}
