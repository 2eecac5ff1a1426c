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
function temporaryText(scope) {
    const temporary = scope.metric('temp_count');
    if (!temporary) return undefined;
    return {
        remark: `${format(scope.total(temporary).value(), 'count', scope.marks(temporary))} temporary`,
    };
}

/** @param {Scope} scope @param {Metric} bytes */
function averageText(scope, bytes) {
    const allocations = scope.metric('alloc_count');
    const count = allocations && scope.total(allocations).value();
    if (!count) return undefined;
    const average = Math.round(scope.total(bytes).value() / count);
    return { remark: `${format(average, 'bytes', scope.marks(allocations))} on average` };
}

/** @type {SummaryParts} */
export const summary = {
    firstTiles: largestPeakTile,
    leadingMetrics: ['peak_bytes', 'lost_bytes', 'leaked_bytes', 'alloc_count', 'alloc_bytes'],
    metricText(scope, metric) {
        if (metric.name === 'peak_bytes') return peakText(scope, metric);
        if (metric.name === 'alloc_count') return temporaryText(scope);
        return metric.name === 'alloc_bytes' ? averageText(scope, metric) : undefined;
    },
};
