// The places that a metric is attributed to, each with its heaviest callers.
import { Places } from '#page/model/places';
import { chain } from '#page/widgets/labels';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/**
 * @param {string} id
 * @param {import('#page/model/scope').Scope} scope
 * @param {Metric} metric
 * @param {(row: number) => boolean} [keep] chooses among the profile's rows
 * @param {Metric} [count] gets a column too
 */
export function placesTable(id, scope, metric, keep, count) {
    const places = new Places(scope, metric, keep);
    const { sums } = places;
    const rows = sums.ranked();
    if (!rows.length) return null;
    const counts =
        count &&
        figureColumns('Blocks', new Places(scope, count, keep).sums, { marks: scope.marks(count) });
    return table({
        id,
        columns: [
            ...figureColumns(metric.title, sums, {
                marks: scope.marks(metric),
                whole: sums.over(rows).value(),
            }),
            ...(counts ?? []),
            labelColumn('Place, and its heaviest callers', (frame) =>
                chain(scope.profile, places.path(frame), metric.name),
            ),
        ],
        rows,
        limit: 6,
    });
}
