// First touch: each large allocation's pages, coloured by the thread or node that touched them.
import { state } from '#page/model/state';
import { counted, exact, format, share } from '#page/model/units';
import {
    SERIES_COLOURS,
    card,
    div,
    empty,
    h,
    hideTip,
    note,
    seriesColour,
    showTip,
    span,
    svg,
    swatch,
    switcher,
} from '#page/widgets/dom';
import { chain, figure, processName, threadName } from '#page/widgets/labels';
import { bar, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */

const CELL_WORDS = 6;
const MAX_LEGEND_ENTRIES = 16;

/** @param {Scope} scope @param {Picture} picture */
function cellsOf({ profile }, picture) {
    const words = profile.numbers(picture.cells);
    let start = 0;
    return Array.from({ length: words.length / CELL_WORDS }, (_, i) => {
        const [pages, touched, resident, thread, node, mixed] = words.subarray(i * CELL_WORDS);
        start += pages;
        return { start: start - pages, pages, touched, resident, thread, node, mixed };
    });
}

/** Colours and names for threads, or for NUMA nodes. */
class Legend {
    /** @param {Scope} scope */
    constructor(scope) {
        this.scope = scope;
        this.byNode = state.colour === 'node';
        const seen = new Map();
        /** Each thread's position in its process. */
        this.positions = scope.profile.threads.map((thread) => {
            if (!thread?.members) return 0;
            seen.set(thread.process, (seen.get(thread.process) ?? -1) + 1);
            return seen.get(thread.process);
        });
    }

    /** @param {{thread: number, node: number}} cell */
    owner(cell) {
        return this.byNode ? cell.node : cell.thread;
    }

    /** @param {number} owner */
    colour(owner) {
        if (owner < 0) return 'var(--dim)';
        const index = this.byNode ? owner : this.positions[owner];
        const paler = Math.floor(index / SERIES_COLOURS) % 2;
        return paler
            ? `color-mix(in srgb, ${seriesColour(index)} 55%, var(--surface))`
            : seriesColour(index);
    }

    /** @param {number} owner */
    name(owner) {
        if (owner < 0) return 'unknown';
        return this.byNode ? `node ${owner}` : threadName(this.scope.profile, owner);
    }
}

/** A cell is filled as high as the share of its pages that were touched.
 * @param {Scope} scope @param {Legend} legend @param {Picture} picture */
function strip(scope, legend, picture) {
    const cells = cellsOf(scope, picture);
    const shapes = cells.map((cell) => {
        const { start, pages, touched, resident, thread, mixed } = cell;
        const part = (/** @type {number} */ count, /** @type {string} */ colour) =>
            count > 0 &&
            svg('rect', {
                x: start,
                width: pages,
                y: 1 - count / pages,
                height: count / pages,
                style: `fill: ${colour}`,
            });
        const several = mixed & (legend.byNode ? 2 : 1) ? ' and others' : '';
        const mousemove = (/** @type {MouseEvent} */ event) =>
            showTip(
                event,
                div(
                    '',
                    `${exact(touched)} of ${counted(pages, 'page')} touched`,
                    touched > 0 && ` by ${legend.name(legend.owner(cell))}${several}`,
                ),
                div(
                    'dim',
                    `from offset ${format(start * picture.pageSize, 'bytes')}; ${exact(resident)} resident`,
                ),
            );
        return svg(
            'g',
            {
                mousemove,
                mouseleave: hideTip,
                opacity: scope.byThread && !scope.threads[thread] && 0.2,
            },
            part(pages, 'transparent'),
            part(resident, 'var(--neutral)'),
            part(touched, legend.colour(legend.owner(cell))),
        );
    });
    const pages = cells.reduce((sum, cell) => sum + cell.pages, 0);
    return div(
        'strip',
        figure(picture.size, 'bytes'),
        svg(
            'svg',
            {
                viewBox: `0 0 ${pages} 1`,
                preserveAspectRatio: 'none',
                'shape-rendering': 'crispEdges',
                role: 'img',
                'aria-label': 'The pages of one block, from first to last',
            },
            shapes,
        ),
    );
}

/** @param {Scope} scope @param {Origin} origin @param {number} index @param {number} marks */
function touchers(scope, origin, index, marks) {
    const list = origin.touchers.filter(({ thread }) => scope.threads[thread]);
    const unlisted = origin.touched - origin.touchers.reduce((sum, { bytes }) => sum + bytes, 0);
    const columns = [
        {
            title: 'Touched',
            cell: (/** @type {number} */ row) => figure(list[row].bytes, 'bytes', marks),
            rest: (/** @type {number[]} */ rows) =>
                figure(
                    rows.reduce((sum, row) => sum + list[row].bytes, 0),
                    'bytes',
                    marks,
                ),
        },
        {
            title: '',
            minor: true,
            cell: (/** @type {number} */ row) =>
                span(
                    'share',
                    span('dim', share(list[row].bytes, origin.touched)),
                    bar(list[row].bytes / origin.touched),
                ),
        },
        {
            title: 'Thread',
            text: true,
            cell: (/** @type {number} */ row) => threadName(scope.profile, list[row].thread),
        },
        labelColumn('First touched in', (row) =>
            chain(scope.profile, list[row].path, 'page_faults'),
        ),
    ];
    return [
        list.length > 0 &&
            table({ id: `touchers-${index}`, columns, rows: list.map((_, row) => row), limit: 4 }),
        unlisted > 0 && note(figure(unlisted, 'bytes', marks), ' by smaller paths'),
    ];
}

/** @param {Scope} scope @param {Legend} legend @param {Origin} origin @param {number} index @param {number} marks */
function originCard(scope, legend, origin, index, marks) {
    const { profile } = scope;
    const process = profile.processes[origin.process];
    const cells = origin.pictures.flatMap((picture) => cellsOf(scope, picture));
    const owners = [
        ...new Set(cells.filter(({ touched }) => touched).map((cell) => legend.owner(cell))),
    ].sort((a, b) => a - b);
    return card(
        chain(profile, origin.path, 'alloc_bytes'),
        [origin.kind, process && profile.processes.length > 1 && ` · ${processName(process)}`],
        h(
            'p',
            { class: 'origin' },
            figure(origin.bytes, 'bytes'),
            ` in ${counted(origin.count, 'large block')} · `,
            figure(origin.touched, 'bytes', marks),
            ' touched · ',
            figure(origin.untouched, 'bytes'),
            ' never touched',
        ),
        origin.pictures.map((picture) => strip(scope, legend, picture)),
        div(
            'colour-legend',
            owners
                .slice(0, MAX_LEGEND_ENTRIES)
                .map((owner) => span('', swatch(legend.colour(owner)), legend.name(owner))),
            owners.length > MAX_LEGEND_ENTRIES &&
                span('', `and ${owners.length - MAX_LEGEND_ENTRIES} more`),
            cells.some(({ resident, touched, pages }) => resident - touched > pages / 20) &&
                span('', swatch('var(--neutral)'), 'resident, with no touch seen'),
            cells.some(({ resident, pages }) => resident < pages) &&
                span(
                    '',
                    span('swatch hatched'),
                    origin.pictures.every(({ settled }) => settled)
                        ? 'never touched'
                        : 'no touch seen',
                ),
        ),
        touchers(scope, origin, index, marks),
    );
}

/** @type {View} */
export const touchView = {
    id: 'touch',
    title: 'First touch',
    available: (profile) => profile.data.touches !== undefined,
    render(scope) {
        const {
            origins = [],
            marks = 0,
            watched,
            others,
            othersTouched = 0,
        } = scope.profile.data.touches ?? {};
        const kept = origins.filter(({ process }) => scope.processes[process]);
        const legend = new Legend(scope);
        const element = div(
            'document',
            div(
                'controls bare',
                span('dim', 'Colour by'),
                switcher('colour', [
                    ['thread', 'Thread'],
                    ['node', 'NUMA node'],
                ]),
            ),
            !watched &&
                h(
                    'p',
                    { class: 'banner warn' },
                    'Page faults could not be watched, so this shows only which pages were resident.',
                ),
            !kept.length && empty('There are no large blocks here.'),
        );
        const foot = div('');
        let shown = 0;
        const more = () => {
            const next = kept
                .slice(shown, shown + 20)
                .map((origin, i) => originCard(scope, legend, origin, shown + i, marks));
            shown += next.length;
            foot.before(...next);
            foot.replaceChildren(
                shown < kept.length
                    ? h('button', { click: more }, `${kept.length - shown} more`)
                    : others && !scope.filtered
                      ? note(
                            figure(othersTouched, 'bytes', marks),
                            ` were touched in the smaller objects of ${counted(others, 'other path')}.`,
                        )
                      : '',
            );
        };
        element.append(foot);
        more();
        return { element };
    },
};
