// An object's pages from first to last, coloured by the thread or node that first touched them.
import { state } from '#page/model/state';
import { counted, exact, format } from '#page/model/units';
import {
    SERIES_COLOURS,
    div,
    h,
    hideTip,
    seriesColour,
    showTip,
    span,
    svg,
    swatch,
} from '#page/widgets/dom';
import { figure, threadName } from '#page/widgets/labels';

/** @typedef {import('#page/model/scope').Scope} Scope */
/** @typedef {{start: number, pages: number, touched: number, resident: number, owner: number}} Cell */

const SEVERAL = -2;
const CELL_WORDS = 5;
const MAX_LEGEND_ENTRIES = 64;
/** The share of a picture that has room for an owner's number. */
const NUMBER_ROOM = 0.02;
/** Hues this far apart never repeat, and neighbours differ the most. */
const GOLDEN_ANGLE = 137.508;
const STRIPE = 4;

/** Colours, numbers and names for threads, or for NUMA nodes. */
export class Owners {
    /** @param {Scope} scope @param {Touches} touches */
    constructor(scope, touches) {
        this.scope = scope;
        this.byNode = state.colour === 'node';
        this.threadNumbers = scope.profile.ids(touches.threadNumbers);
    }

    /** @param {number} owner */
    number(owner) {
        return this.byNode ? owner : this.threadNumbers[owner];
    }

    /** @param {number} owner */
    colour(owner) {
        if (owner < 0) return owner === SEVERAL ? 'url(#several)' : 'var(--dim)';
        const number = this.number(owner);
        if (number < SERIES_COLOURS) return seriesColour(number);
        return `hsl(${(number * GOLDEN_ANGLE) % 360} 55% ${number % 2 ? 76 : 60}%)`;
    }

    /** @param {number} thread */
    threadLabel(thread) {
        const { profile } = this.scope;
        const name = threadName(profile, thread);
        return profile.threads[thread]?.members === 1
            ? `${this.threadNumbers[thread]}: ${name}`
            : name;
    }

    /** @param {number} owner */
    name(owner) {
        if (owner === SEVERAL) return this.byNode ? 'several nodes' : 'several threads';
        if (owner < 0) return this.byNode ? 'an unknown node' : 'an unknown thread';
        return this.byNode ? `node ${owner}` : this.threadLabel(owner);
    }

    /** @param {Picture} picture @returns {Cell[]} */
    cells(picture) {
        const words = this.scope.profile.numbers(picture.cells);
        let start = 0;
        return Array.from({ length: words.length / CELL_WORDS }, (_, i) => {
            const [pages, touched, resident, thread, node] = words.subarray(i * CELL_WORDS);
            start += pages;
            return {
                start: start - pages,
                pages,
                touched,
                resident,
                owner: this.byNode ? node : thread,
            };
        });
    }

    /** Whether the thread filter leaves the owner out. @param {number} owner */
    isFaded(owner) {
        return !this.byNode && owner >= 0 && !this.scope.threads[owner];
    }
}

/** The stripes that every picture of the view refers to. */
export function severalPattern() {
    const colours = [0, 1, 2].map(seriesColour);
    const size = STRIPE * colours.length;
    return svg(
        'svg',
        { class: 'patterns', 'aria-hidden': 'true' },
        svg(
            'pattern',
            {
                id: 'several',
                width: size,
                height: size,
                patternUnits: 'userSpaceOnUse',
                patternTransform: 'rotate(-45)',
            },
            colours.map((colour, i) =>
                svg('rect', {
                    x: i * STRIPE,
                    width: STRIPE,
                    height: size,
                    style: `fill: ${colour}`,
                }),
            ),
        ),
    );
}

/** @param {number} share */
const percent = (share) => `${100 * share}%`;

/** @param {string} colour */
const faded = (colour) => `color-mix(in srgb, ${colour} 20%, var(--surface))`;

/** Colours alone cannot tell many owners apart, so each wide run of cells has its owner's number.
 * @param {Owners} owners @param {Cell[]} cells @param {number} total pages */
function ownerNumbers(owners, cells, total) {
    let start = 0;
    return cells.map(({ owner, pages, start: at }, i) => {
        if (cells[i + 1]?.owner === owner) return null;
        const [from, to] = [start / total, (start = at + pages) / total];
        return (
            owner >= 0 &&
            !owners.isFaded(owner) &&
            to - from >= NUMBER_ROOM &&
            svg('text', { x: percent((from + to) / 2), y: '50%' }, String(owners.number(owner)))
        );
    });
}

/** A cell is filled as high as the share of its pages that were touched.
 * @param {Owners} owners @param {Picture} picture @param {Cell[]} cells */
function strip(owners, picture, cells) {
    const total = cells.reduce((sum, cell) => sum + cell.pages, 0);
    const shapes = cells.map(({ start, pages, touched, resident, owner }) => {
        const part = (/** @type {number} */ count, /** @type {string} */ colour) =>
            count > 0 &&
            svg('rect', {
                x: percent(start / total),
                width: percent(pages / total),
                y: percent(1 - count / pages),
                height: percent(count / pages),
                style: `fill: ${colour}`,
            });
        const mousemove = (/** @type {MouseEvent} */ event) =>
            showTip(
                event,
                div(
                    '',
                    `${exact(touched)} of ${counted(pages, 'page')} touched`,
                    touched > 0 && ` ${owners.byNode ? 'on' : 'by'} ${owners.name(owner)}`,
                ),
                div(
                    'dim',
                    `from offset ${format(start * picture.pageSize, 'bytes')}; ${exact(resident)} resident`,
                ),
            );
        return svg(
            'g',
            { mousemove, mouseleave: hideTip },
            part(pages, 'transparent'),
            part(resident, 'var(--neutral)'),
            part(
                touched,
                owners.isFaded(owner) ? faded(owners.colour(owner)) : owners.colour(owner),
            ),
        );
    });
    return div(
        'strip',
        figure(picture.size, 'bytes'),
        svg(
            'svg',
            {
                'shape-rendering': 'crispEdges',
                role: 'img',
                'aria-label': 'The pages of one block, from first to last',
            },
            shapes,
            ownerNumbers(owners, cells, total),
        ),
    );
}

/** @param {Owners} owners @param {Picture[]} pictures @param {Cell[]} cells */
function legend(owners, pictures, cells) {
    const position = (/** @type {number} */ owner) => (owner < 0 ? owner : owners.number(owner));
    const present = [...new Set(cells.filter(({ touched }) => touched).map(({ owner }) => owner))];
    const listed = present
        .filter((owner) => !owners.isFaded(owner))
        .sort((a, b) => position(a) - position(b));
    return div(
        'colour-legend',
        listed
            .slice(0, MAX_LEGEND_ENTRIES)
            .map((owner) =>
                span(
                    '',
                    owner === SEVERAL
                        ? h('i', { class: 'swatch several' })
                        : swatch(owners.colour(owner)),
                    owners.name(owner),
                ),
            ),
        listed.length > MAX_LEGEND_ENTRIES &&
            span('', `and ${exact(listed.length - MAX_LEGEND_ENTRIES)} more`),
        owners.scope.byThread &&
            span(
                '',
                owners.byNode
                    ? 'the picture has all threads'
                    : 'pages of other threads alone are faded',
            ),
        cells.some(({ resident, touched }) => resident > touched) &&
            span('', swatch('var(--neutral)'), 'resident, with no touch seen'),
        cells.some(({ resident, pages }) => resident < pages) &&
            span(
                '',
                span('swatch hatched'),
                pictures.every(({ settled }) => settled) ? 'never touched' : 'no touch seen',
            ),
    );
}

/** An origin's pictures, with one legend. @param {Owners} owners @param {Picture[]} pictures */
export function drawPictures(owners, pictures) {
    const cells = pictures.map((picture) => owners.cells(picture));
    return [
        pictures.map((picture, i) => strip(owners, picture, cells[i])),
        pictures.length > 0 && legend(owners, pictures, cells.flat()),
    ];
}
