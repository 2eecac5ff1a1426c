// The heap's peak and its totals, as the first view shows them.
import { href } from '#page/model/state';
import { format } from '#page/model/units';
import { h, span } from '#page/widgets/dom';
import { figure, marginOf } from '#page/widgets/labels';

/** @typedef {import('#page/model/scope').Scope} Scope */

/** @param {{time: number, error: number}} peak */
const peakMoment = ({ time, error }) =>
    `at ${format(time, 'nanoseconds')}${error ? `, +${format(error, 'bytes')} at most` : ''}`;

/** @param {Scope} scope */
function largestPeakTile(scope) {
    const { peak } = scope.heap;
    const metric = scope.metric('peak_bytes');
    if (!peak?.largest || !metric || scope.filtered) return null;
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
        span('dim wraps', `${peakMoment(peak)}; largest process: ${peak.largest}`),
    );
}

/** With several processes the figure is a sum of peaks, unless the filters keep only one.
 * @param {Scope} scope @param {Metric} metric @returns {MetricText | undefined} */
function peakText({ heap: { peak }, processes, filtered }, metric) {
    if (!peak?.summed || processes.filter(Boolean).length <= 1)
        return peak && !filtered ? { remark: peakMoment(peak) } : undefined;
    return {
        title: 'All heap peaks',
        description: `${metric.description}, summed over processes`,
        remark: filtered ? 'summed over processes' : `sum of ${peak.processes} peaks`,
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
