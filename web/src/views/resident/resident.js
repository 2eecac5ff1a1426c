// What the resident size consists of, at its peak and at the end.
import { href } from '#page/model/state';
import { ESTIMATED, share } from '#page/model/units';
import { card, div, empty, h, note, seriesColour, span, swatch } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @param {ResidentSplit[]} splits @returns {ResidentSplit} */
function added(splits) {
    return splits.reduce((sum, split) => ({
        total: sum.total + split.total,
        estimated: sum.estimated || split.estimated,
        parts: sum.parts.map((part, i) => part + split.parts[i]),
        pinned: (sum.pinned ?? 0) + (split.pinned ?? 0),
    }));
}

/** A process counts once, whatever it execs: with its largest image's peak and its last one's end.
 * A copy of its parent that only went on to exec is no image of its own. As in the terminal.
 * @param {import('#page/model/scope').Scope} scope @param {ResidentProcess[]} images */
function throughExecs(scope, images) {
    const { processes } = scope.profile;
    const measured = new Map(images.map((image) => [image.process, image]));
    const next = (/** @type {number} */ id) => {
        const successor = processes[id]?.successor;
        return successor && scope.processes[successor] ? successor : undefined;
    };
    const kept = scope.processes.flatMap((on, id) => (on ? [id] : []));
    const successors = new Set(kept.map(next));
    return kept
        .filter((id) => !successors.has(id))
        .map((first) => {
            /** @type {{peak?: ResidentSplit | null, end?: ResidentSplit | null}} */
            const all = {};
            for (
                let id = /** @type {number | undefined} */ (first);
                id !== undefined;
                id = next(id)
            ) {
                if (next(id) && processes[id]?.forked) continue;
                const { peak, end } = measured.get(id) ?? {};
                if (peak && peak.total > (all.peak?.total ?? 0)) all.peak = peak;
                all.end = end;
            }
            return all;
        })
        .filter(({ peak, end }) => peak || end);
}

/** @param {string} id @param {string} title @param {ResidentSplit} split @param {string[]} labels
 * @param {number} widest the total that fills the width */
function splitCard(id, title, { total, estimated, parts, pinned }, labels, widest) {
    const marks = estimated ? ESTIMATED : 0;
    const colour = (/** @type {number} */ part) =>
        part === parts.length - 1 ? 'var(--neutral)' : seriesColour(part);
    const rows = parts.flatMap((bytes, part) => (bytes ? [part] : []));
    return card(
        [title, ': ', figure(total, 'bytes')],
        estimated && '~ estimated from other moments',
        h(
            'div',
            { class: 'breakdown', style: `--part: ${total / widest}` },
            rows
                .filter((part) => parts[part] > 0)
                .map((part) =>
                    h('i', {
                        title: labels[part],
                        style: `flex: ${parts[part]}; background: ${colour(part)}`,
                    }),
                ),
        ),
        table({
            id,
            rows,
            columns: [
                {
                    title: 'Resident',
                    cell: (part) => figure(parts[part], 'bytes', marks),
                    order: (part) => parts[part],
                },
                { title: 'Share', cell: (part) => span('dim', share(parts[part], total)) },
                labelColumn('Part', (part) => [swatch(colour(part)), labels[part]]),
            ],
        }),
        pinned
            ? note(
                  'Of what the allocator holds, ',
                  figure(pinned, 'bytes', marks),
                  ' is free but kept from the kernel by live blocks. ',
                  h(
                      'a',
                      { href: href({ view: 'flame', metric: 'pinned_bytes', zoom: '' }) },
                      'See which',
                  ),
              )
            : null,
    );
}

/** @type {View} */
export const residentView = {
    id: 'resident',
    title: 'Resident',
    available: (profile) =>
        profile.data.resident !== undefined &&
        (profile.size > 1 || profile.data.heaps.some(({ outside }) => outside)),
    render(scope) {
        const { labels = [], processes = [] } = scope.profile.data.resident ?? {};
        const kept = throughExecs(scope, processes);
        if (!kept.length)
            return { element: empty('The resident size of these processes was not measured.') };
        const moments = /** @type {const} */ ([
            ['peak', 'At the peak'],
            ['end', 'At the end'],
        ]).flatMap(([moment, title]) => {
            const splits = kept.flatMap((process) => process[moment] ?? []);
            return splits.length ? [{ moment, title, split: added(splits) }] : [];
        });
        const widest = Math.max(...moments.map(({ split }) => split.total));
        return {
            element: div(
                'document',
                moments.map(({ moment, title, split }) =>
                    splitCard(`resident-${moment}`, title, split, labels, widest),
                ),
                kept.length > 1 &&
                    note(
                        `These are sums over ${kept.length} processes, so pages that they share count once for each.`,
                    ),
                scope.byThread &&
                    note(
                        'Resident memory belongs to a process, so the thread filter does not divide it.',
                    ),
            ),
        };
    },
};
