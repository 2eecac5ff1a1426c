// The lines of the timeline's chart, each with its figure at the cursor.
import { go } from '#page/model/state';
import { format } from '#page/model/units';
import { fill, h, span, swatch } from '#page/widgets/dom';
import { chainText, figure, flameLink, linkedSite } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/views/timeline/series').Series} Series */

/** Every place that held something has a figure in it. */
const METRIC = 'alloc_bytes';

/** The terminal's label, whose function leads to the flame graph, and its line to the source.
 * @param {import('#page/model/profile').Profile} profile @param {PathLabel} label */
export function pathLabel(profile, { text, node, frame }) {
    const linked = (/** @type {string} */ name) =>
        node ? h('a', { href: flameLink(profile, node, METRIC) }, name) : name;
    return chainText(text, (site) => linkedSite(profile, { frame, metric: METRIC }, site, linked));
}

/** @param {Series} series @param {import('#page/views/timeline/series').Line} line */
function lineLabel({ scope }, { key, colour, label, rate }) {
    if (typeof label !== 'string')
        return [swatch(colour), rate && span('rate', rate), pathLabel(scope.profile, label)];
    if (key === 'heap') return h('b', {}, span('swatch'), label);
    return [key === 'resident' ? span('swatch dashes') : swatch(colour), label];
}

/** Only its figures change as the cursor moves, so that its rows and links keep the focus. */
export class Legend {
    /** @param {Series} series */
    constructor(series) {
        const { lines, chosen } = series;
        this.series = series;
        this.cells = lines.map(() => span(''));
        this.element = table({
            id: 'legend',
            columns: [
                { title: 'At', cell: (row) => this.cells[row] },
                labelColumn('Call path', (row) => lineLabel(series, lines[row])),
            ],
            rows: lines.map((_, row) => row),
            selected: chosen && lines.indexOf(chosen),
            open: (row) => go({ series: lines[row] === chosen ? '' : lines[row].key }),
        });
    }

    /** @param {number} point @param {number} time */
    show(point, time) {
        const { lines, marks } = this.series;
        lines.forEach(({ key, values }, row) =>
            fill(this.cells[row], figure(values[point], 'bytes', key === 'resident' ? 0 : marks)),
        );
        // Fine enough to tell neighbouring points apart.
        const moment =
            time < 1e9
                ? format(Math.round(time), 'nanoseconds')
                : `${Math.round(time / 1e6) / 1000} s`;
        this.element.querySelector('th')?.replaceChildren(`At ${moment}`);
    }
}
