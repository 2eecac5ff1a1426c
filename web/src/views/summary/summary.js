// The first view: totals, the verdict, the findings, the paths that matter and the quality.
// Features add to it through their `summary`, which views/types.d.ts describes.
import { forProcesses } from '#page/model/process-sets';
import { href } from '#page/model/state';
import { ESTIMATED, INCOMPLETE, counted, format } from '#page/model/units';
import { findingItem, followOpenFindings } from '#page/views/summary/findings';
import { banner, card, div, empty, h, span } from '#page/widgets/dom';
import { changeFigure, figure, margin } from '#page/widgets/labels';
import { placesTable } from '#page/widgets/places';

/** @typedef {import('#page/model/scope').Scope} Scope */

/** @param {Scope} scope @param {SummaryParts[]} parts */
const leadingMetrics = (scope, parts) =>
    parts.flatMap((part) => part.leadingMetrics ?? []).flatMap((name) => scope.metric(name) ?? []);

/** The metrics that stand for their events, if they recorded anything. @param {Scope} scope */
const bestMetrics = (scope) =>
    scope.heap.leads
        .flatMap((name) => scope.metric(name) ?? [])
        .filter((metric) => scope.total(metric).rows().length);

/** @param {Scope} scope @param {SummaryParts[]} parts @param {Metric} metric @returns {MetricText} */
const metricText = (scope, parts, metric) =>
    Object.assign(
        { title: metric.title, description: metric.description },
        ...parts.map((part) => part.metricText?.(scope, metric)),
    );

/** The count that goes with a metric of bytes, or else its description.
 * @param {Scope} scope @param {Metric} metric */
function usualRemark(scope, metric) {
    const counter = scope.metric(metric.counter);
    if (!counter) return metric.description;
    const count = scope.total(counter).value();
    return `in ${format(count, 'count', scope.marks(counter))} block${count === 1 ? '' : 's'}`;
}

/** @param {Scope} scope @param {Metric} metric @param {MetricText} text */
function metricTile(scope, metric, { title, remark }) {
    const sums = scope.total(metric);
    const marks = scope.marks(metric);
    const sides =
        metric.before &&
        [sums.before(), sums.value()].map((side) => format(side, metric.unit, marks));
    return h(
        'a',
        {
            class: 'tile',
            href: href({ view: 'flame', metric: metric.name, zoom: '' }),
            title: metric.description,
            'data-metric': metric.name,
        },
        span('', title),
        (metric.before ? changeFigure : figure)(sums.change(), metric.unit, marks),
        margin(sums.value(), metric, marks),
        span('dim', sides?.join(' → ') ?? remark ?? usualRemark(scope, metric)),
    );
}

/** @param {Scope} scope @param {SummaryParts[]} parts */
function tiles(scope, parts) {
    const metrics = new Set([...leadingMetrics(scope, parts), ...bestMetrics(scope)]);
    return div(
        'tiles',
        parts.map((part) => part.firstTiles?.(scope)),
        [...metrics].map((metric) => metricTile(scope, metric, metricText(scope, parts, metric))),
        parts.map((part) => part.lastTiles?.(scope)),
    );
}

/** @param {Scope} scope @param {SummaryParts[]} parts */
function verdict(scope, parts) {
    const { findings, verdicts } = scope.heap;
    const given = parts.map((part) => part.verdict?.(scope)).find(Boolean);
    if (given) return given;
    const { caveat, allClear } = forProcesses(scope, verdicts) ?? verdicts?.[0] ?? {};
    if (caveat) return banner('warn', 'Not all memory was seen.', caveat, 'verdict');
    const extent = scope.filtered && 'That is true of what these filters keep.';
    if (findings?.length) return allClear && banner('good', allClear, extent, 'verdict');
    return banner(allClear ? 'good' : 'info', 'No findings.', allClear, 'verdict');
}

/** @param {Scope} scope @param {SummaryParts[]} parts */
function warnings(scope, parts) {
    const { notices = [] } = scope.profile.data;
    return [
        ...notices.filter(({ warns }) => warns).map(({ text }) => text),
        ...parts.flatMap((part) => part.warnings?.(scope) ?? []),
    ].map((text) => banner('warn', 'Warning', text));
}

/** @param {Scope} scope @param {SummaryParts[]} parts */
function quality(scope, parts) {
    const { tree, notices = [] } = scope.profile.data;
    const marks = scope.metrics.reduce((all, metric) => all | scope.marks(metric), 0);
    const said = (scope.heap.quality ?? '')
        .split('\n')
        .filter((line) => !/^WARNING|--view stats/.test(line))
        .map((line) =>
            line
                .replace(/^QUALITY/, '')
                .trim()
                .replaceAll(' | ', ', '),
        );
    const lines = new Set(
        [
            ...said,
            ...notices.filter(({ warns }) => !warns).map(({ text }) => text),
            marks & ESTIMATED ? '~ marks a figure that is estimated from samples' : '',
            marks & INCOMPLETE ? '* marks a figure that is incomplete' : '',
            tree.cut
                ? `to keep this page small, the smallest ${counted(tree.cut, 'node')} of the call tree are summed as <smaller paths>`
                : '',
            ...parts.flatMap((part) => part.quality?.(scope)),
        ].filter(Boolean),
    );
    return (
        lines.size > 0 &&
        card(
            'Quality',
            scope.filtered && 'Of the whole profile',
            h(
                'ul',
                { id: 'quality' },
                [...lines].map((line) => h('li', {}, line)),
            ),
        )
    );
}

/** @param {Scope} scope @param {SummaryParts[]} parts */
function pathCards(scope, parts) {
    return bestMetrics(scope).map((metric) => {
        const places = placesTable(`places-${metric.name}`, scope, metric);
        const link = h(
            'a',
            { href: href({ view: 'flame', metric: metric.name, zoom: '' }) },
            'Flame graph',
        );
        const { title, description } = metricText(scope, parts, metric);
        return places && card([title, ' ', span('dim', description)], link, places);
    });
}

/** @type {View} */
export const summaryView = {
    id: 'findings',
    title: 'Findings',
    callPaths: 'shown',
    available: () => true,
    updates: ['findings'],
    render(scope, features) {
        const parts = features.flatMap(({ summary }) => summary ?? []);
        const { findings = [] } = scope.heap;
        if (scope.profile.size === 1 && !findings.length) {
            return {
                element: div(
                    'document',
                    warnings(scope, parts),
                    empty(
                        h('b', {}, 'This profile is empty. '),
                        'No events were recorded, which is no sign of health: the program made none, or made ' +
                            'them where cairn cannot see, as with an allocator of its own.',
                    ),
                    quality(scope, parts),
                ),
            };
        }
        const element = div(
            'document',
            tiles(scope, parts),
            !scope.profile.isComparison && verdict(scope, parts),
            parts.map((part) => part.banners?.(scope)),
            warnings(scope, parts),
            findings.length > 0 &&
                card(
                    'Findings',
                    scope.filtered && 'Ranked over the whole profile',
                    findings.map((finding, index) => findingItem(scope, finding, index, parts)),
                ),
            parts.map((part) => part.cards?.(scope)),
            parts.map((part) => part.previews?.(scope)),
            !scope.profile.isComparison && pathCards(scope, parts),
            quality(scope, parts),
        );
        let updates = 0;
        return { element, update: () => followOpenFindings(element, updates++ === 0) };
    },
};
