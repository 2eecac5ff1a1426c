// The heap's peak and its totals, as the first view shows them.
import { forProcesses } from '#page/model/process-sets';
import { href } from '#page/model/state';
import { format } from '#page/model/units';
import { h, span } from '#page/widgets/dom';
import { figure, marginOf } from '#page/widgets/labels';

/** @typedef {import('#page/model/scope').Scope} Scope */

/** @param {Scope} scope */
function largestPeakTile(scope) {
    const peak = forProcesses(scope, scope.heap.peaks);
    const metric = scope.metric('peak_bytes');
    if (!peak?.summed || !peak.remark || !metric || scope.byThread) return null;
    return h(
        'a',
        {
            id: 'largest-peak',
            class: 'tile',
            href: href({ view: 'processes', metric: metric.name }),
        },
        span('', metric.title),
        figure(peak.bytes, 'bytes', peak.marks),
        peak.margin > 0 && marginOf(peak.margin),
        span('dim wraps', peak.remark),
    );
}

/** @param {Scope} scope @param {Metric} metric @returns {MetricText | undefined} */
function peakText(scope, metric) {
    if (scope.byThread) return { remark: "held at the process's peak" };
    const peak = forProcesses(scope, scope.heap.peaks);
    // A set of processes that the page had no room for is a sum unless it is of one.
    const summed = peak?.summed ?? scope.processes.filter(Boolean).length > 1;
    if (!summed) return peak?.remark ? { remark: peak.remark } : undefined;
    return {
        title: 'All heap peaks',
        description: `${metric.description}, summed over processes`,
        remark: 'summed over processes',
    };
}

/** @param {Scope} scope */
function shortLivedText(scope) {
    // Older profiles count only the blocks that were freed before the next allocation.
    const metric = scope.metric('short_lived_count') ?? scope.metric('temp_count');
    if (!metric) return undefined;
    const count = format(scope.total(metric).value(), 'count', scope.marks(metric));
    return { remark: `${count} ${metric.name === 'temp_count' ? 'temporary' : 'short-lived'}` };
}

/** @type {SummaryParts} */
export const summary = {
    firstTiles: largestPeakTile,
    leadingMetrics: ['peak_bytes', 'lost_bytes', 'leaked_bytes', 'alloc_count', 'alloc_bytes'],
    metricText(scope, metric) {
        if (metric.name === 'peak_bytes') return peakText(scope, metric);
        return metric.name === 'alloc_count' ? shortLivedText(scope) : undefined;
    },
};
