// A merged file has call paths only for all the processes of a program together. For a part of them
// it has totals, and the paths of which they had the most.
import { chosenMetric, href } from '#page/model/state';
import { wholeImbalance } from '#page/views/jobs/imbalance';
import { NO_FILTERS, Peers } from '#page/views/jobs/peers';
import { banner, card, div, h, note } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';
import { labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/model/scope').Scope} Scope */

const WHY = 'A merged file has call paths for whole programs only';

/** @param {Scope} scope */
function waysOn({ filtered, profile }) {
    const hasPaths = filtered && profile.processes.some((process) => process?.pool !== undefined);
    return [
        hasPaths && [
            h(
                'a',
                { id: 'whole-programs', href: href(NO_FILTERS) },
                'Show this view for all processes',
            ),
            '. ',
        ],
        "For the call paths of a part, write a page from the run's directory.",
    ];
}

/** Above a view that has some figures under the one path that stands for the others.
 * @param {Scope} scope @param {View} view */
export function mergedNotice(scope, view) {
    return (
        view.callPaths &&
        scope.pathsMerged &&
        banner(
            'info',
            `${WHY},`,
            ['so these figures are under <paths merged>. ', waysOn(scope)],
            'paths-merged',
        )
    );
}

/** The paths of which a filtered process has the most, whose figures are therefore its own.
 * @param {Scope} scope @param {Metric} metric */
export function heldPaths(scope, metric) {
    const imbalance = wholeImbalance(scope.heap, metric);
    if (!imbalance || scope.byThread) return null;
    return imbalance.cohorts.map((cohort, index) => {
        const peers = new Peers(scope, cohort, metric, imbalance.marks);
        if (!peers.kept.includes(true) || !peers.kept.includes(false)) return null;
        const held = cohort.paths.filter(({ holder }) => peers.kept[holder]);
        return [
            held.length > 0 &&
                card(
                    `Call paths that are largest here, among ${peers.title()}`,
                    null,
                    peers.pathTable(`held-${index}`, held),
                ),
            peers.card(`among-${index}`),
        ];
    });
}

/** @param {Scope} scope */
function totalsCard(scope) {
    const totals = scope.metrics
        .map((metric) => ({ metric, value: scope.total(metric).value() }))
        .filter(({ value }) => value);
    const cell = (/** @type {number} */ row) => {
        const { metric, value } = totals[row];
        return figure(value, metric.unit, scope.marks(metric));
    };
    return card(
        'Totals with these filters',
        h('a', { href: href({ view: 'processes' }) }, 'By process and thread'),
        totals.length
            ? table({
                  id: 'merged-totals',
                  rows: [...totals.keys()],
                  columns: [
                      { title: 'Total', cell },
                      labelColumn('Metric', (row) => totals[row].metric.title),
                  ],
              })
            : note('They recorded no events.'),
    );
}

/** In place of a view that would have nothing to draw.
 * @param {Scope} scope @param {View} view @returns {View | undefined} */
export function mergedStandIn(scope, view) {
    const { merged } = scope.profile.data;
    if (!merged || !scope.pathsMerged) return undefined;
    const hasNoPaths = view.callPaths === 'needed' && !scope.hasSomePaths;
    if (merged.hasProcessTotals && !hasNoPaths) return undefined;
    const why = merged.hasProcessTotals
        ? `${WHY}, so this shows what else it has.`
        : `${WHY}, so with --function or --module the figures of a part of a program are unknown.`;
    return {
        id: view.id,
        title: view.title,
        available: view.available,
        cannotFollow: () => ({ host: why, rank: why, process: why, thread: why }),
        render() {
            const metric = chosenMetric(scope, view);
            return {
                element: div(
                    'document',
                    banner(
                        'info',
                        'There are no call paths with these filters.',
                        waysOn(scope),
                        'paths-merged',
                    ),
                    merged.hasProcessTotals && [
                        totalsCard(scope),
                        metric && heldPaths(scope, metric),
                    ],
                ),
            };
        },
    };
}
