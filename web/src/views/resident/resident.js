// What the resident size consists of, at its peak and at the end.
import { forProcesses, unpreparedFilters } from '#page/model/process-sets';
import { Scope } from '#page/model/scope';
import { state } from '#page/model/state';
import { ESTIMATED, format, share } from '#page/model/units';
import { card, div, empty, h, note, seriesColour, span, swatch } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';
import { placesTable } from '#page/widgets/places';
import { labelColumn, table } from '#page/widgets/table';

/** @param {string} id @param {string} title @param {ResidentSplit} split @param {string[]} labels
 * @param {number} widest the total that fills the width @param {Child} [more] */
function splitCard(id, title, { total, estimated, parts }, labels, widest, more) {
    const marks = estimated ? ESTIMATED : 0;
    const colour = (/** @type {number} */ part) =>
        part === parts.length - 1 ? 'var(--neutral)' : seriesColour(part);
    const rows = parts.flatMap((bytes, part) => (bytes ? [part] : []));
    return card(
        [title, ': ', figure(total, 'bytes')],
        null,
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
        more,
    );
}

/** @param {ResidentSet['details']} details @param {ResidentSplit} end */
function detailsTable(details, { total, estimated }) {
    return (
        details.length > 0 &&
        table({
            id: 'resident-allocator',
            rows: details.map((_, row) => row),
            columns: [
                {
                    title: 'Resident',
                    cell: (row) => figure(details[row].bytes, 'bytes', estimated ? ESTIMATED : 0),
                },
                { title: 'Share', cell: (row) => span('dim', share(details[row].bytes, total)) },
                labelColumn('Of what the allocator holds', (row) => details[row].label),
            ],
        })
    );
}

/** @param {Scope} scope @param {ResidentSet['listings']} listings */
function listingCards(scope, listings) {
    return listings.map(({ metric: name, heading }) => {
        const metric = scope.metric(name);
        const count = scope.metric(name.replace(/_bytes$/, '_count'));
        const places = metric && placesTable(`resident-${name}`, scope, metric, undefined, count);
        return places && card(heading, null, places);
    });
}

/** The call paths are of the same processes as the split, whatever the thread or heap.
 * @param {import('#page/model/profile').Profile} profile @param {ResidentSet} set */
function scopeOf(profile, { processes }) {
    return new Scope(profile, { frames: state.frames }, new Set(processes));
}

/** @type {View} */
export const residentView = {
    id: 'resident',
    title: 'Resident',
    available: (profile) =>
        profile.data.resident !== undefined &&
        (profile.size > 1 || profile.data.heaps.some(({ outside }) => outside)),
    cannotFollow(scope) {
        const { sets, byProcess, allHeaps } = scope.profile.data.resident ?? {};
        return { ...unpreparedFilters(scope, sets), thread: byProcess, heap: allHeaps };
    },
    render(scope) {
        const { resident } = scope.profile.data;
        const set = forProcesses(scope, resident?.sets) ?? resident?.sets[0];
        if (!resident || !set?.peak)
            return { element: empty('The resident size of these processes was not measured.') };
        const { labels } = resident;
        const { peak, end, peakTime, endName } = set;
        const widest = Math.max(peak.total, end?.total ?? 0);
        const when = peakTime ? ` (${format(peakTime, 'nanoseconds')})` : '';
        const summed = set.summed > 1 ? `, summed over ${set.summed} processes` : '';
        return {
            element: div(
                'document',
                set.kills && h('p', { id: 'kills', class: 'note' }, set.kills),
                resident.splitsProcesses && note(resident.byProcess),
                splitCard('resident-peak', `At the peak${when}${summed}`, peak, labels, widest),
                end &&
                    splitCard(
                        'resident-end',
                        endName[0].toUpperCase() + endName.slice(1),
                        end,
                        labels,
                        widest,
                        detailsTable(set.details, end),
                    ),
                listingCards(scopeOf(scope.profile, set), set.listings),
                h(
                    'div',
                    { id: 'resident-remarks' },
                    set.remarks.map((text) => note(text)),
                ),
            ),
        };
    },
};
