// Draws the rows of a flame graph that are in view, and knows which box is where.
import { format, formatChange } from '#page/model/units';
import { SERIES_COLOURS } from '#page/widgets/dom';

/** @typedef {import('#page/views/general/boxes').Box} Box */
/** @typedef {{box: Box, x: number, width: number}} PlacedBox */
/** @typedef {{zoomed: Box, selected: Box, matches?: Uint8Array}} Highlights */

export const ROW = 21;
const MIN_WIDTH = 1.5;
const PADDING = 5;
const SHORTEST_SCOPE = 6;

/** @param {string} text */
function hash(text) {
    let value = 0;
    for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
    return (value ^ (value >>> 15)) >>> 0;
}

/** Cuts the scope from its start, and only then the function's own name.
 * @param {string} name @param {string} brief its end @param {number} room in letters */
function fit(name, brief, room) {
    if (name.length <= room) return name;
    if (brief.length + SHORTEST_SCOPE < room) return `…${name.slice(1 - room)}`;
    return brief.length <= room ? brief : `${brief.slice(0, room - 1)}…`;
}

export class Renderer {
    /** @param {HTMLCanvasElement} canvas @param {import('#page/views/general/boxes').Boxes} boxes */
    constructor(canvas, boxes) {
        this.canvas = canvas;
        this.boxes = boxes;
        this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        /** By depth. @type {PlacedBox[][]} */
        this.rows = [];
        /** What is too narrow to draw box by box. @type {{depth: number, x: number, width: number}[]} */
        this.slivers = [];
        /** Each file, class or binary gets the next colour as it first appears. */
        this.families = new Map();
        /** @type {Map<number, [string, number]>} */
        this.colours = new Map();
        this.letterWidth = 7;
    }

    /** Places the boxes down to a depth. @param {Box} zoomed @param {number} width @param {number} deepest */
    layOut(zoomed, width, deepest) {
        this.rows = [this.boxes.root, ...zoomed.path()].map((box) => [{ box, x: 0, width }]);
        this.slivers = [];
        const scale = width / zoomed.weight;
        for (let depth = zoomed.depth; depth < deepest; depth++) {
            /** @type {PlacedBox[]} */
            const row = [];
            for (let { box, x } of this.rows[depth]) {
                let rest = 0;
                for (const child of this.boxes.children(box)) {
                    const childWidth = child.weight * scale;
                    if (childWidth < MIN_WIDTH) {
                        rest += childWidth;
                        continue;
                    }
                    row.push({ box: child, x, width: childWidth });
                    x += childWidth;
                }
                if (rest > 0.5) this.slivers.push({ depth: depth + 1, x, width: rest });
            }
            if (!row.length) break;
            this.rows.push(row);
        }
    }

    /** @param {number} x @param {number} y from the top of the whole graph */
    boxAt(x, y) {
        return this.rows[Math.floor(y / ROW)]?.find(
            (placed) => x >= placed.x && x < placed.x + placed.width,
        )?.box;
    }

    /** The name of a colour, and its strength. @param {Box} box @returns {[string, number]} */
    colour(box) {
        const { profile, measure } = this.boxes;
        if (measure.metric.before) {
            const change = this.boxes.sums(box).change() / box.weight;
            if (!change) return ['--neutral', 0.6];
            return [change > 0 ? '--grew' : '--shrank', 0.3 + 1.1 * Math.sqrt(Math.abs(change))];
        }
        let colour = this.colours.get(box.function);
        if (!colour) {
            const { name, brief, module, library, synthetic } = profile.functions[box.function];
            const family =
                profile.frameFile[profile.frame[box.nodes[0]]] ||
                (brief && name.slice(0, -brief.length)) ||
                module;
            const plain = library || synthetic;
            if (!plain && !this.families.has(family)) this.families.set(family, this.families.size);
            colour = [
                plain ? '--neutral' : `--series-${this.families.get(family) % SERIES_COLOURS}`,
                0.7 + 0.1 * (hash(name) % 5),
            ];
            this.colours.set(box.function, colour);
        }
        return colour;
    }

    /** @param {Highlights} highlights @param {number} width @param {number} height @param {number} top */
    draw(highlights, width, height, top) {
        const { canvas, context } = this;
        const style = getComputedStyle(canvas);
        const palette = new Map();
        const paint = (/** @type {string} */ name, /** @type {number} */ alpha) => {
            if (!palette.has(name)) palette.set(name, style.getPropertyValue(name));
            context.fillStyle = palette.get(name);
            context.globalAlpha = Math.min(alpha, 1);
        };
        const strength = Number(style.getPropertyValue('--flame-strength'));
        canvas.style.height = `${height}px`;
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
        context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, -top * devicePixelRatio);
        context.font = `${style.fontSize} ${style.fontFamily}`;
        context.textBaseline = 'middle';
        this.letterWidth = context.measureText('m').width;

        const last = Math.ceil((top + height) / ROW);
        this.layOut(highlights.zoomed, width, last);
        paint('--neutral', strength * 0.4);
        for (const sliver of this.slivers)
            context.fillRect(sliver.x, sliver.depth * ROW, sliver.width, ROW - 1);
        for (const placed of this.rows.slice(Math.floor(top / ROW), last).flat()) {
            const { box } = placed;
            const matched = highlights.matches && box.has(highlights.matches);
            const faded = !matched && (highlights.matches || box.depth < highlights.zoomed.depth);
            const plain = highlights.matches && !this.boxes.measure.metric.before;
            const [name, shade] = matched
                ? ['--match', 2]
                : plain
                  ? ['--neutral', 1.4]
                  : this.colour(box);
            paint(name, strength * shade * (faded ? 0.35 : 1));
            context.fillRect(
                placed.x,
                box.depth * ROW,
                placed.width - (placed.width > 3 ? 1 : 0.4),
                ROW - 1,
            );
            paint(matched ? '--on-match' : '--text', faded ? 0.7 : 1);
            if (box === highlights.selected && box.parent) this.outline(placed);
            this.label(placed);
        }
    }

    /** @param {PlacedBox} placed */
    outline({ box, x, width }) {
        const { context } = this;
        context.strokeStyle = context.fillStyle;
        context.lineWidth = 1.5;
        context.strokeRect(x + 0.75, box.depth * ROW + 0.75, Math.max(width - 2.5, 0.5), ROW - 2.5);
    }

    /** The name, and the figure too where there is room. @param {PlacedBox} placed */
    label({ box, x, width }) {
        const { context, boxes } = this;
        const room = Math.floor((width - 2 * PADDING) / this.letterWidth);
        if (room < 3) return;
        const y = box.depth * ROW + ROW / 2;
        const name = boxes.title(box);
        const { brief = name } = box.passed.length ? {} : boxes.profile.functions[box.function];
        context.fillText(fit(name, brief, room), x + PADDING, y, width - 2 * PADDING);
        if (room < name.length + 11) return;
        const { metric, marks } = boxes.measure;
        const text = (metric.before ? formatChange : format)(
            boxes.sums(box).change(),
            metric.unit,
            marks,
        );
        context.globalAlpha *= 0.75;
        context.fillText(text, x + width - PADDING - 1 - text.length * this.letterWidth, y);
    }
}
