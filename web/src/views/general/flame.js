// The flame graph.
import { Scope } from '#page/model/scope';
import { chosenMetric, go, matchingFunctions, state } from '#page/model/state';
import { counted, share } from '#page/model/units';
import { Boxes } from '#page/views/general/boxes';
import { details, headline } from '#page/views/general/details';
import { Renderer, ROW } from '#page/views/general/renderer';
import { matchesFolded, noMatch } from '#page/views/general/search';
import { div, empty, fill, h, hideTip, showTip, span, swatch, switcher } from '#page/widgets/dom';
import { changeFigure, figure } from '#page/widgets/labels';

/** @typedef {import('#page/views/general/boxes').Box} Box */

/** The panel waits for the graph, and for a held key to rest. */
const DETAILS_DELAY_MS = 40;

class Flame {
    /** @param {import('#page/model/scope').Measure} measure */
    constructor(measure) {
        this.measure = measure;
        this.boxes = new Boxes(measure, state.direction === 'bottom-up');
        /** @type {import('#page/views/general/renderer').Highlights} */
        this.highlights = { zoomed: this.boxes.root, selected: this.boxes.root };
        /** @type {string | undefined} */
        this.query = undefined;
        /** The outermost nodes that the search matches. @type {number[]} */
        this.found = [];
        /** The matching boxes that Enter has yet to visit. @type {Iterator<Box, undefined> | undefined} */
        this.unvisited = undefined;
        this.timer = 0;

        const canvas = h('canvas', {
            click: (event) => this.zoom(this.boxUnder(event)),
            mousemove: (event) => this.hover(event),
            mouseleave: hideTip,
        });
        this.renderer = new Renderer(canvas, this.boxes);
        this.content = div('', canvas);
        this.scroller = h(
            'div',
            {
                id: 'flame',
                tabindex: 0,
                role: 'application',
                'aria-label':
                    'Flame graph. The arrow keys move, Enter zooms in, and Escape zooms out.',
                scroll: () => this.draw(),
                keydown: (event) => this.press(event),
            },
            this.content,
        );
        this.focusTarget = this.scroller;
        this.matches = h('span', { id: 'matches', 'aria-live': 'polite' });
        this.reset = h(
            'button',
            { id: 'reset', click: () => this.zoom(this.boxes.root) },
            'Reset zoom',
        );
        this.panel = h('aside', { id: 'details', 'aria-live': 'polite' });
        this.element = div('split', div('pane', this.controls(), this.scroller), this.panel);
        const observer = new ResizeObserver(() =>
            this.element.isConnected
                ? requestAnimationFrame(() => this.resize())
                : observer.disconnect(),
        );
        observer.observe(this.scroller);
        this.size = '';
    }

    controls() {
        const { metric, widthMetric } = this.measure;
        const legend = metric.before
            ? [
                  swatch('var(--grew)'),
                  'grew · ',
                  swatch('var(--shrank)'),
                  'shrank · width: the larger of old and new',
              ]
            : !metric.additive && `Width: ${widthMetric ? widthMetric.title : 'number of paths'}`;
        return div(
            'controls',
            switcher(
                'direction',
                [
                    ['top-down', 'Top-down'],
                    ['bottom-up', 'Bottom-up'],
                ],
                { zoom: '' },
            ),
            this.reset,
            this.matches,
            span('dim push', legend),
        );
    }

    update() {
        if (state.q !== this.query) this.search();
        const zoomed = this.boxes.find(state.zoom ?? '');
        this.highlights.zoomed = zoomed;
        this.reset.disabled = !zoomed.parent;
        this.select(zoomed, zoomed.depth + 4);
    }

    search() {
        const { profile, inclusive, metric, marks, total } = this.measure;
        this.query = state.q;
        this.unvisited = undefined;
        this.highlights.matches = state.q?.trim()
            ? matchingFunctions(profile.functions)
            : undefined;
        this.found = this.highlights.matches ? this.measure.outermost(this.highlights.matches) : [];
        if (!this.found.length) {
            fill(
                this.matches,
                this.highlights.matches && noMatch(this.measure, 'No function matches'),
            );
            return;
        }
        const sums = inclusive.over(this.found);
        fill(
            this.matches,
            swatch('var(--match)'),
            (metric.before ? changeFigure : figure)(sums.change(), metric.unit, marks),
            metric.additive && !metric.before && ` (${share(sums.value(), total)})`,
            ` in ${counted(this.found.length, 'path')}`,
        );
    }

    /** Goes to the matches in turn, widest first. */
    nextMatch() {
        const { matches } = this.highlights;
        if (!matches) return;
        if (!this.found.length) {
            if (matchesFolded(this.measure)) this.unfoldTo(matches);
            return;
        }
        this.zoom(
            this.unvisited?.next().value ??
                (this.unvisited = this.boxes.matching(matches)).next().value,
        );
    }

    /** Shows every frame, and zooms to the widest match among them. @param {Uint8Array} matches */
    unfoldTo(matches) {
        const { profile, metric } = this.measure;
        const measure = new Scope(profile, { ...state, frames: 'all' }).measure(metric);
        const box = new Boxes(measure, this.boxes.bottomUp).matching(matches).next().value;
        go({ frames: 'all', zoom: box?.address() ?? '' });
    }

    /** @param {Box} box @param {number} [lowest] the depth that should be in view too */
    select(box, lowest = box.depth) {
        const { scroller, content } = this;
        this.highlights.selected = box;
        const least = (lowest + 1) * ROW - scroller.clientHeight;
        const top = Math.min(Math.max(scroller.scrollTop, least), box.depth * ROW);
        if (top !== scroller.scrollTop) {
            content.style.height = `${top + scroller.clientHeight}px`;
            scroller.scrollTop = top;
        }
        this.draw();
        clearTimeout(this.timer);
        this.timer = window.setTimeout(
            () => fill(this.panel, details(this.boxes, box)),
            DETAILS_DELAY_MS,
        );
    }

    resize() {
        if (this.size !== `${this.content.clientWidth} ${this.scroller.clientHeight}`) this.draw();
    }

    draw() {
        const { scroller, content, renderer } = this;
        const { scrollTop, clientHeight } = scroller;
        this.size = `${content.clientWidth} ${clientHeight}`;
        renderer.draw(this.highlights, content.clientWidth, clientHeight, scrollTop);
        // The depth below the window is not known yet, so the content grows as it is scrolled.
        const bottom = scrollTop + clientHeight;
        content.style.height = `${renderer.rows.length * ROW > bottom ? bottom + clientHeight : bottom}px`;
    }

    /** @param {Box | undefined} box */
    zoom(box) {
        hideTip();
        if (box === this.highlights.zoomed) this.update();
        else if (box) go({ zoom: box.address() });
    }

    /** @param {MouseEvent} event @returns {Box | undefined} */
    boxUnder(event) {
        return this.renderer.boxAt(event.offsetX, event.offsetY + this.scroller.scrollTop);
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const box = this.boxUnder(event);
        this.content.style.cursor = box ? 'pointer' : '';
        if (!box) return hideTip();
        const name = this.boxes.title(box);
        const { module } = this.measure.profile.functions[box.function];
        return showTip(event, div('name', name), headline(this.boxes, box), div('dim', module));
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { selected, zoomed } = this.highlights;
        const row = this.renderer.rows[selected.depth]?.map(({ box }) => box) ?? [];
        const onward = zoomed.path()[selected.depth] ?? this.boxes.children(selected)[0];
        const move = (/** @type {Box | undefined} */ box) => box && this.select(box);
        /** @type {Record<string, () => void>} */
        const actions = {
            ArrowUp: () => move(selected.parent),
            ArrowDown: () => move(onward),
            ArrowLeft: () => move(row[row.indexOf(selected) - 1]),
            ArrowRight: () => move(row[row.indexOf(selected) + 1]),
            Enter: () => this.zoom(selected),
            Backspace: () => this.zoom(zoomed.parent),
            Escape: () => this.zoom(this.boxes.root),
        };
        if (event.altKey || !Object.hasOwn(actions, event.key)) return;
        event.preventDefault();
        actions[event.key]();
    }
}

/** @type {View} */
export const flameView = {
    id: 'flame',
    title: 'Flame graph',
    callPaths: 'needed',
    available: (profile) => profile.size > 1,
    accepts: () => true,
    searches: true,
    updates: ['zoom', 'q'],
    aliases: { 'top-down': {}, 'bottom-up': { direction: 'bottom-up' } },
    shortcuts: { b: () => go({ direction: state.direction ? '' : 'bottom-up', zoom: '' }) },
    render(scope) {
        const measure = scope.measure(chosenMetric(scope, this));
        if (measure.leaves.length) return new Flame(measure);
        return { element: empty(`No call path has any ${measure.metric.name} here.`) };
    },
};
