// What the terminal's growth view says: the places that keep growing, and those that levelled off.
import { go, href, state } from '#page/model/state';
import { exact } from '#page/model/units';
import { pathLabel } from '#page/views/timeline/legend';
import { card, fill, h, note, swatch, whenSized } from '#page/widgets/dom';
import { figure, rateFigure } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/views/timeline/series').Series} Series */

const ROWS = 5;
const HEIGHT = 150;

/** @param {Finding} finding */
export function growthLink({ kind, also, place }) {
    if (!place || ![{ kind }, ...also].some((part) => part.kind === 'GROWING')) return null;
    const target = { view: 'timeline', growing: String(place.frame), during: '', series: '' };
    return h('a', { href: href(target) }, 'Show it in the timeline');
}

/** A leak is often too small to see in the heap, so it has a chart with a scale of its own.
 * @param {Series} series */
export function growingCard(series) {
    const { timeline, marks, scope } = series;
    if (!timeline.growth?.growing.length) return null;
    const { growing, title, otherGrowing } = timeline.growth;
    const selected = Math.max(
        0,
        growing.findIndex(({ label }) => String(label.frame) === state.growing),
    );
    const line = (/** @type {number} */ row) => series.rows[growing[row].row];
    const holder = h('div', { id: 'growth-chart' });
    whenSized(holder, (width) =>
        fill(holder, series.chart(series.axis(width, state.during), HEIGHT, line(selected))),
    );
    return card(
        'Growing',
        h('span', { id: 'growth-range' }, title),
        table({
            id: 'growing',
            columns: [
                {
                    title: 'Rate',
                    cell: (row) => rateFigure(growing[row].bytesPerSecond, growing[row].rate),
                },
                {
                    title: 'At first',
                    minor: true,
                    cell: (row) => figure(growing[row].first, 'bytes', marks),
                },
                { title: 'At last', cell: (row) => figure(growing[row].last, 'bytes', marks) },
                labelColumn('Call path', (row) => [
                    swatch(line(row).colour),
                    pathLabel(scope.profile, growing[row].label),
                ]),
            ],
            rows: growing.map((_, row) => row),
            limit: Math.max(ROWS, selected + 1),
            selected,
            open: (row) => go({ growing: String(growing[row].label.frame) }),
        }),
        otherGrowing && note(otherGrowing),
        holder,
    );
}

/** @param {Series} series */
export function levelCard({ timeline: { growth }, marks, scope }) {
    if (!growth) return null;
    const { level, otherLevel, growing, title, tooFew, remark } = growth;
    if (tooFew) return card('Growth', null, note(tooFew));
    if (growing.length && !level.length) return null;
    return card(
        growing.length ? 'Levelled off' : 'Nothing keeps growing',
        h('span', { id: !growing.length && 'growth-range' }, title),
        level.length > 0 &&
            table({
                id: 'levelled',
                columns: [
                    { title: 'Holds', cell: (row) => figure(level[row].holds, 'bytes', marks) },
                    { title: 'Since', cell: (row) => figure(level[row].since, 'nanoseconds') },
                    labelColumn('Call path', (row) => pathLabel(scope.profile, level[row].label)),
                ],
                rows: level.map((_, row) => row),
            }),
        otherLevel &&
            note(
                figure(otherLevel.holds, 'bytes', marks),
                ` in other places (${exact(otherLevel.count)})`,
            ),
        remark && note(remark),
    );
}
