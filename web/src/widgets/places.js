// The places that a metric is attributed to, each with its heaviest callers.
import { chain, pathOf } from '#page/widgets/labels';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/**
 * @param {string} id
 * @param {import('#page/model/scope').Scope} scope
 * @param {Metric} metric
 * @param {(row: number) => boolean} [keep] chooses among the profile's rows
 */
export function placesTable(id, scope, metric, keep = () => true) {
    const { profile } = scope;
    const site = scope.siteOfRow(metric);
    const own = scope.aggregate(metric, profile.size, (row) => (keep(row) ? site(row) : -1));
    const nodes = own.rows();
    const frames = nodes.map((node) => profile.frame[node]);
    const sums = own.pick(nodes).regroup(frames, profile.frameFunction.length);

    const heaviest = new Int32Array(sums.size);
    const most = new Float64Array(sums.size).fill(-1);
    nodes.forEach((node, index) => {
        const amount = Math.abs(own.change(node));
        if (amount <= most[frames[index]]) return;
        most[frames[index]] = amount;
        heaviest[frames[index]] = node;
    });
    const rows = sums.ranked().filter((frame) => sums.change(frame));
    if (!rows.length) return null;
    const title = metric.before ? 'Change' : metric.title;
    return table({
        id,
        columns: [
            ...figureColumns(title, sums, {
                marks: scope.marks(metric),
                whole: sums.over(rows).value(),
            }),
            labelColumn('Place, and its heaviest callers', (frame) =>
                chain(profile, pathOf(profile, heaviest[frame]), metric.name),
            ),
        ],
        rows,
        limit: 6,
    });
}
