// First touch: who touched each large allocation's pages, and where the other touches went.
import { counted, exact, share } from '#page/model/units';
import { Owners, drawPictures, severalPattern } from '#page/views/touch/picture';
import { banner, card, div, empty, fill, h, note, span, switcher } from '#page/widgets/dom';
import { endingMark, figure, processName } from '#page/widgets/labels';
import { pathLabel } from '#page/widgets/path-label';
import { bar, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */
/** @typedef {import('#page/widgets/table').Column} Column */

const ROW_WORDS = 3;
const CARDS_AT_ONCE = 20;

/** @param {number[]} values */
const sum = (values) => values.reduce((a, b) => a + b, 0);

class Cards {
    /** @param {Scope} scope @param {Touches} touches */
    constructor(scope, touches) {
        const faults = scope.metric('page_faults');
        this.scope = scope;
        this.marks = faults ? scope.marks(faults) : touches.marks;
        this.owners = new Owners(scope, touches);
    }

    /** @param {number} bytes */
    touched(bytes) {
        return figure(bytes, 'bytes', this.marks);
    }

    /** Each place's bytes and number of threads, of those that the filters keep, and the places
     * of which they leave some out.
     * @param {TouchPlaces} places */
    addUp({ paths, rows }) {
        const words = this.scope.profile.numbers(rows);
        const [bytes, threads] = [0, 0].map(() => Array(paths.length + 1).fill(0));
        const partial = new Set();
        for (let i = 0; i < words.length; i += ROW_WORDS) {
            if (!this.scope.threads[words[i + 1]]) {
                partial.add(words[i]);
                continue;
            }
            bytes[words[i]] += words[i + 2];
            threads[words[i]]++;
        }
        return { bytes, threads, partial };
    }

    /** @param {number[]} bytes of each row @returns {Column[]} */
    byteColumns(bytes) {
        const whole = sum(bytes);
        const over = (/** @type {number[]} */ rows) => sum(rows.map((row) => bytes[row]));
        const shareCell = (/** @type {number} */ part) =>
            span('share', span('dim', share(part, whole)), bar(part / whole));
        return [
            {
                title: 'Touched',
                cell: (row) => this.touched(bytes[row]),
                rest: (rows) => this.touched(over(rows)),
            },
            {
                title: 'Share',
                minor: true,
                cell: (row) => shareCell(bytes[row]),
                rest: (rows) => shareCell(over(rows)),
            },
        ];
    }

    /** @param {string} id @param {string} title @param {TouchPlaces} places @param {number} limit */
    placeTable(id, title, places, limit) {
        const { bytes, threads, partial } = this.addUp(places);
        // A place's callers are those of its heaviest path, which may be one that is left out.
        const paths = places.paths.map((path, row) =>
            partial.has(row) ? { ...path, tail: path.tail.split(' < ')[0] } : path,
        );
        const rows = paths
            .flatMap((_, row) => (bytes[row] ? [row] : []))
            .sort((a, b) => bytes[b] - bytes[a]);
        if (bytes[paths.length]) rows.push(paths.length);
        const columns = [
            ...this.byteColumns(bytes),
            { title: 'Threads', cell: (/** @type {number} */ row) => exact(threads[row]) },
            labelColumn(title, (row) =>
                paths[row]
                    ? pathLabel(this.scope.profile, paths[row], 'page_faults')
                    : span('dim', 'other places'),
            ),
        ];
        return rows.length > 0 && table({ id, columns, rows, limit });
    }

    /** @param {Origin} origin */
    keptThreads(origin) {
        return origin.threads.filter(({ thread }) => this.scope.threads[thread]);
    }

    /** @param {Origin} origin */
    touchedIn(origin) {
        return sum(this.keptThreads(origin).map(({ bytes }) => bytes));
    }

    /** @param {string} id @param {Origin} origin */
    threadTable(id, origin) {
        const kept = this.keptThreads(origin);
        /** @type {Column[]} */
        const columns = [
            ...this.byteColumns(kept.map(({ bytes }) => bytes)),
            { title: 'Nodes', cell: (row) => kept[row].nodes },
            { title: 'CPUs', minor: true, cell: (row) => kept[row].cpus },
            { title: 'From', minor: true, cell: (row) => figure(kept[row].from, 'bytes') },
            { title: 'To', minor: true, cell: (row) => figure(kept[row].to, 'bytes') },
            labelColumn('Thread', (row) => this.owners.threadLabel(kept[row].thread)),
        ];
        return kept.length > 0 && table({ id, columns, rows: [...kept.keys()], limit: 4 });
    }

    /** @param {Origin} origin @param {number} index */
    origin(origin, index) {
        const { profile, byThread } = this.scope;
        const process = /** @type {Process} */ (profile.processes[origin.process]);
        const words = [!byThread && origin.who, origin.residency].filter(Boolean).join(' ');
        return card(
            pathLabel(profile, origin.path, origin.kind === 'heap' ? 'alloc_bytes' : 'page_faults'),
            [
                origin.kind,
                profile.processes.length > 1 ? ` · ${processName(process)}` : endingMark(process),
            ],
            h(
                'p',
                { class: 'origin' },
                figure(origin.bytes, 'bytes'),
                ` ${origin.objects} · `,
                this.touched(this.touchedIn(origin)),
                byThread ? ' touched by this thread · ' : ' touched · ',
                figure(origin.untouched, 'bytes', origin.untouchedMarks),
                ' never touched',
            ),
            words && note(words),
            drawPictures(this.owners, origin.pictures),
            origin.picturesOmitted &&
                note(
                    'This page has no room for its picture. ',
                    h('code', {}, `cairn report --process ${process.pid} --view touch`),
                    ' draws it.',
                ),
            this.placeTable(`touch-places-${index}`, 'First touched in', origin.places, 4),
            this.threadTable(`touch-threads-${index}`, origin),
        );
    }

    /** Pictures are slow to draw, so more of them come on request. @param {Origin[]} origins */
    origins(origins, first = 0) {
        const end = first + CARDS_AT_ONCE;
        const holder = div('touch-cards');
        const click = () => fill(holder, this.origins(origins, end));
        if (end < origins.length)
            holder.append(h('button', { click }, `${exact(origins.length - end)} more`));
        return [
            origins.slice(first, end).map((origin, i) => this.origin(origin, first + i)),
            holder,
        ];
    }
}

/** @type {View} */
export const touchView = {
    id: 'touch',
    title: 'First touch',
    available: (profile) => profile.data.touches !== undefined,
    cannotFollow: () => ({
        heap: 'First touches are kept for the blocks of malloc, for mappings and for static data, and this shows those.',
        frames: 'Its places always have the libraries folded.',
    }),
    render(scope) {
        const touches = /** @type {Touches} */ (scope.profile.data.touches);
        const cards = new Cards(scope, touches);
        const kept = touches.origins.filter(({ process }) => scope.processes[process]);
        const omitted = touches.omitted.filter((process) => scope.processes[process]).length;
        const total =
            sum(kept.map((origin) => cards.touchedIn(origin))) +
            sum(cards.addUp(touches.rest).bytes);
        const rest = cards.placeTable(
            'touch-rest',
            'Object, or where it was made',
            touches.rest,
            8,
        );
        const element = div(
            'document touches',
            div(
                'controls bare',
                touches.watched &&
                    h(
                        'b',
                        { id: 'touch-total' },
                        'First touches of ',
                        cards.touched(total),
                        touches.where,
                    ),
                span('dim push', 'Colour by'),
                switcher('colour', [
                    ['thread', 'Thread'],
                    ['node', 'NUMA node'],
                ]),
                severalPattern(),
            ),
            !touches.watched &&
                banner(
                    'warn',
                    'Page faults could not be watched,',
                    'so this shows only which pages were resident.',
                ),
            omitted > 0 &&
                banner(
                    'info',
                    `This page has no room for ${counted(omitted, 'origin')} of large objects.`,
                    'They count among the other first touches; cairn report --html with --process writes a page that has them.',
                ),
            !kept.length && !omitted && empty('There are no large blocks here.'),
            cards.origins(kept),
            rest && card('Other first touches', null, rest),
        );
        return { element };
    },
};
