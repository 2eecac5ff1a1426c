// How a metric differs between the ranks of a job, the runs of a program, or a process's threads.
import { forProcesses, unpreparedFilters } from '#page/model/process-sets';
import { chosenMetric, href, state } from '#page/model/state';
import { counted } from '#page/model/units';
import { NO_FILTERS, Peers } from '#page/views/jobs/peers';
import { card, div, empty, h, note } from '#page/widgets/dom';

/** @typedef {import('#page/model/scope').Scope} Scope */

/** Over the whole page. @param {Heap} heap @param {Metric} metric */
export const wholeImbalance = (heap, metric) =>
    heap.imbalances?.[0]?.metrics.find((other) => other.metric === metric.name);

/** Over the filtered processes, if the page had room for them. @param {Scope} scope @param {Metric} metric */
function imbalanceOf(scope, metric) {
    const own = forProcesses(scope, scope.heap.imbalances);
    return own
        ? own.metrics.find((other) => other.metric === metric.name)
        : wholeImbalance(scope.heap, metric);
}

/** @param {Scope} scope @param {Metric} metric */
function cohortCards(scope, metric) {
    const imbalance = imbalanceOf(scope, metric);
    if (!imbalance) return [];
    return [
        imbalance.cohorts.map((cohort, index) =>
            new Peers(scope, cohort, metric, imbalance.marks).card(
                `uneven-${metric.name}-${index}`,
            ),
        ),
        imbalance.cohortsOmitted > 0 &&
            note(`${counted(imbalance.cohortsOmitted, 'smaller group')} not shown.`),
    ];
}

/** @param {Scope} scope */
const comparedMetrics = (scope) =>
    (scope.heap.compared ?? []).flatMap((name) => scope.metric(name) ?? []);

/** For the first view: the ranks that stand out. @param {Scope} scope */
export function outlierRanks(scope) {
    if (scope.byThread || !forProcesses(scope, scope.heap.imbalances)) return null;
    return comparedMetrics(scope).map((metric) => {
        const imbalance = imbalanceOf(scope, metric);
        if (!imbalance?.hasOddRanks) return null;
        const link = h(
            'a',
            { href: href({ view: 'imbalance', metric: metric.name }) },
            'Imbalance',
        );
        const peers = new Peers(scope, imbalance.cohorts[0], metric, imbalance.marks);
        return card(`${metric.title} differs between ranks`, link, peers.summary());
    });
}

/** @type {View} */
export const imbalanceView = {
    id: 'imbalance',
    title: 'Imbalance',
    available: (profile) =>
        profile.data.heaps.some(({ imbalances }) => imbalances?.[0]?.metrics.length),
    accepts: (metric, heap) => wholeImbalance(heap, metric) !== undefined,
    cannotFollow(scope) {
        const unprepared = unpreparedFilters(scope, scope.heap.imbalances);
        return {
            ...unprepared,
            thread:
                unprepared.process ||
                'One thread has nothing to be compared with, so this compares the threads of its process.',
            frames: 'Its call paths are always folded.',
        };
    },
    render(scope) {
        const chosen = chosenMetric(scope, this);
        const metrics = new Set([chosen, ...(state.metric ? [] : comparedMetrics(scope))]);
        const cards = [...metrics].flatMap((metric) => cohortCards(scope, metric));
        const all = scope.filtered && h('a', { href: href(NO_FILTERS) }, 'Compare all processes');
        return {
            element: cards.length
                ? div('document', all && note(all), cards)
                : empty(
                      `There is nothing to compare: no program has ${chosen.name} in several ranks, processes or threads here. `,
                      all,
                  ),
        };
    },
};
