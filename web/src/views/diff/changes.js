// What changed, in the rows of `cairn diff`: the places of the telling metrics, and every total.
import { href } from '#page/model/state';
import { Sums } from '#page/model/sums';
import { card, empty, h, span } from '#page/widgets/dom';
import { chainText, changeFigure, figure, flameLink } from '#page/widgets/labels';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */

/** @param {Metric} metric @param {string} text */
const graphLink = ({ name }, text) =>
    h('a', { href: href({ view: 'flame', metric: name, zoom: '' }) }, text);

/** @param {Scope} scope @param {DiffChanges} changes */
function placesCard(scope, { metric: name, places }) {
    const metric = scope.metric(name);
    if (!metric) return null;
    const rows = places.map((_, row) => row);
    const sums = new Sums(metric, ['sum', 'sum'], places.length);
    sums.absorb(
        0,
        rows,
        Float64Array.from(places, (place) => place.new),
    );
    sums.absorb(
        1,
        rows,
        Float64Array.from(places, (place) => place.old),
    );
    const label = (/** @type {number} */ row) => {
        const { label: text, node } = places[row];
        return chainText(text, (site) =>
            node ? h('a', { href: flameLink(scope.profile, node, name) }, site) : site,
        );
    };
    const whole = scope.total(metric).value();
    return card(
        [metric.title, ' ', span('dim', metric.description)],
        graphLink(metric, 'Flame graph'),
        table({
            id: `places-${name}`,
            columns: [
                ...figureColumns('Change', sums, { marks: scope.marks(metric), whole }),
                labelColumn('Place, and its caller', label),
            ],
            rows,
            limit: 6,
        }),
    );
}

/** @param {Scope} scope */
function totalsCard(scope) {
    const { metrics } = scope;
    const totals = metrics.map((metric) => scope.total(metric));
    /** @param {string} title @param {'change' | 'before' | 'value'} side */
    const column = (title, side) => ({
        title,
        cell: (/** @type {number} */ row) =>
            (side === 'change' ? changeFigure : figure)(
                totals[row][side](),
                metrics[row].unit,
                scope.marks(metrics[row]),
            ),
    });
    return card(
        'Totals',
        null,
        table({
            id: 'diff-totals',
            columns: [
                column('Change', 'change'),
                column('Old', 'before'),
                column('New', 'value'),
                labelColumn('Metric', (row) => graphLink(metrics[row], metrics[row].title)),
            ],
            rows: totals.flatMap((sums, row) => (sums.value() || sums.before() ? [row] : [])),
        }),
    );
}

/** @param {Scope} scope */
export function changeCards(scope) {
    const { diff } = scope.profile.data;
    if (!diff) return null;
    return [
        !diff.changed && empty('No call path changed.'),
        diff.changes.map((changes) => placesCard(scope, changes)),
        totalsCard(scope),
    ];
}
