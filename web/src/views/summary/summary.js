// The first view: totals, the verdict, the findings, the paths that matter and the quality.
import { card, div, empty, fill, h, note, span } from '#page/widgets/dom';
import { oddRanks } from '#page/views/jobs/imbalance';
import {
    changeFigure,
    figure,
    flameLink,
    margin,
    marginOf,
    metricTitle,
    sourceLine,
    stackList,
} from '#page/widgets/labels';
import { placesTable } from '#page/widgets/places';
import { href } from '#page/model/state';
import { timelinePreview } from '#page/views/timeline/timeline';
import { ESTIMATED, INCOMPLETE, counted, format, share } from '#page/model/units';

/** @typedef {import('#page/model/scope').Scope} Scope */

const STACKS = 2;
/** The heap's tiles, which come before those of other events. */
const LEADING = ['peak_bytes', 'lost_bytes', 'leaked_bytes', 'alloc_count', 'alloc_bytes'];

/** The most telling metric of each event that recorded anything, and every kind of time. @param {Scope} scope */
function leadMetrics(scope) {
    const worth = (/** @type {Metric} */ { name, additive, unit }) =>
        8 * Number(name === scope.heap.lead) +
        4 * Number(additive) +
        2 * Number(unit !== 'count') +
        Number(name === LEADING[0]);
    const ordered = [...scope.metrics].sort((a, b) => worth(b) - worth(a));
    const events = new Set();
    return ordered.filter((metric) => {
        const isClock = metric.additive && metric.unit === 'nanoseconds';
        if (events.has(metric.event) && !isClock) return false;
        const sums = scope.total(metric);
        return (sums.value() || sums.before()) && events.add(metric.event);
    });
}

/** @param {{time: number, error: number}} peak */
const peakMoment = ({ time, error }) =>
    `at ${format(time, 'nanoseconds')}${error ? `, +${format(error, 'bytes')} at most` : ''}`;

/** Whether the figures add up several processes' peaks. The page's own filters pick processes.
 * @param {Scope} scope @param {Metric} metric */
const sumsPeaks = ({ heap, processes }, { name }) =>
    name === 'peak_bytes' && Boolean(heap.peak?.summed) && processes.filter(Boolean).length > 1;

/** @param {Scope} scope @param {Metric} metric */
const titleOf = (scope, metric) =>
    sumsPeaks(scope, metric) ? 'All heap peaks' : metricTitle(metric);

/** @param {Scope} scope @param {Metric} metric @param {import('#page/model/sums').Sums} sums */
function remark(scope, metric, sums) {
    const { peak } = scope.heap;
    if (metric.before)
        return [sums.before(), sums.value()]
            .map((side) => format(side, metric.unit, scope.marks(metric)))
            .join(' → ');
    if (sumsPeaks(scope, metric))
        return scope.filtered ? 'summed over processes' : `sum of ${peak?.processes} peaks`;
    if (metric.name === 'peak_bytes' && peak && !scope.filtered) return peakMoment(peak);
    const counterName =
        metric.name === 'alloc_count' ? 'temp_count' : metric.name.replace(/_bytes$/, '_count');
    const counter = scope.metric(counterName);
    if (!counter || counter === metric) return metric.description;
    const count = scope.total(counter).value();
    const marks = scope.marks(counter);
    if (metric.name === 'alloc_count') return `${format(count, 'count', marks)} temporary`;
    if (metric.name === 'alloc_bytes' && count)
        return `${format(Math.round(sums.value() / count), 'bytes', marks)} on average`;
    return `in ${format(count, 'count', marks)} block${count === 1 ? '' : 's'}`;
}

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
        span('', metricTitle(metric)),
        figure(peak.bytes, 'bytes', peak.marks),
        peak.margin > 0 && marginOf(peak.margin),
        span('dim wraps', `${peakMoment(peak)}; largest process: ${peak.largest}`),
    );
}

/** @param {Scope} scope */
function outsideTile({ heap: { outside }, filtered }) {
    if (!outside || filtered) return null;
    const part = `${share(outside.bytes, outside.anonymous)} of anonymous memory`;
    return h(
        'a',
        { id: 'outside', class: 'tile', href: href({ view: 'resident' }) },
        span('', 'Outside the heap'),
        figure(outside.bytes, 'bytes'),
        span('dim wraps', outside.lowerBound ? `or more; ${part}` : part),
    );
}

/** @param {Scope} scope */
function tiles(scope) {
    const named = LEADING.flatMap((name) => scope.metric(name) ?? []);
    return div(
        'tiles',
        largestPeakTile(scope),
        [...new Set([...named, ...leadMetrics(scope)])].map((metric) => {
            const sums = scope.total(metric);
            const link = href({ view: 'flame', metric: metric.name, zoom: '' });
            return h(
                'a',
                {
                    class: 'tile',
                    href: link,
                    title: metric.description,
                    'data-metric': metric.name,
                },
                span('', titleOf(scope, metric)),
                (metric.before ? changeFigure : figure)(
                    sums.change(),
                    metric.unit,
                    scope.marks(metric),
                ),
                margin(sums.value(), metric, scope.marks(metric)),
                span('dim', remark(scope, metric, sums)),
            );
        }),
        outsideTile(scope),
    );
}

/** @param {Scope} scope */
function verdict(scope) {
    const lost = scope.metric('lost_bytes');
    const bytes = lost && scope.total(lost).value();
    const marks = lost ? scope.marks(lost) : 0;
    /** @param {string} tone @param {Child} title @param {Child} text */
    const banner = (tone, title, text) =>
        h('p', { id: 'verdict', class: `banner ${tone}` }, h('b', {}, title), ' ', text);
    if (bytes)
        return banner(
            'bad',
            [figure(bytes, 'bytes', marks), ' was lost.'],
            'No pointer leads to it, so it could never be freed.',
        );
    const { findings, caveat, suppressed } = scope.heap;
    if (caveat) {
        const title = lost
            ? 'Nothing is lost in the heap that cairn sees.'
            : 'Not all memory was seen.';
        return banner('warn', title, caveat);
    }
    if (findings?.length) {
        return (
            lost &&
            !marks &&
            banner(
                'good',
                `No memory was lost${scope.filtered ? ' in what these filters keep' : ''}${suppressed ? ', but for what is suppressed' : ''}.`,
                'Whatever is not freed can still be reached.',
            )
        );
    }
    return banner(scope.heap.allClear ? 'good' : 'info', 'No findings.', scope.heap.allClear);
}

/** @param {Scope} scope @param {Finding} finding */
function findingDetail(scope, finding) {
    const { profile } = scope;
    const { place } = finding;
    const metric = scope.metric(place?.metric);
    const measure = metric && scope.measure(metric);
    const paths = (place && measure?.pathsAt(place.frame)) ?? [];
    const held = finding.held.map(({ bytes, node }) => [
        h('h3', {}, 'It holds ', figure(bytes, 'bytes'), ' from'),
        stackList(profile, profile.stack(node)),
    ]);
    if (!measure || !paths.length) return [note(finding.advice), held];
    const {
        own,
        marks,
        metric: { unit },
    } = measure;
    const whole = own.over(paths).value();
    const rest = paths.slice(STACKS);
    return [
        note(finding.advice),
        paths
            .slice(0, STACKS)
            .map((node) => [
                h(
                    'h3',
                    {},
                    figure(own.value(node), unit, marks),
                    ` (${share(own.value(node), whole)}), innermost first`,
                    h(
                        'a',
                        { href: flameLink(profile, node, measure.metric.name) },
                        'Show in the flame graph',
                    ),
                ),
                stackList(profile, profile.stack(node)),
            ]),
        profile.data.tree.cut > 0 && note('Shares are of the stacks that this page keeps.'),
        rest.length > 0 &&
            note(
                figure(own.over(rest).value(), unit, marks),
                ` in ${counted(rest.length, 'other stack')}`,
            ),
        held,
    ];
}

/** @param {Scope} scope @param {Finding} finding @param {number} index */
function findingItem(scope, finding, index) {
    const body = div('body');
    const [site, ...callers] = finding.chain.split(' < ');
    const { place } = finding;
    const metric = scope.filtered ? scope.metric(place?.metric) : undefined;
    const code = place && sourceLine(scope.profile, place.frame);
    const toggle = () => body.hasChildNodes() || fill(body, findingDetail(scope, finding));
    return h(
        'details',
        { class: 'finding', toggle },
        h(
            'summary',
            {},
            span('number', String(index + 1)),
            span(`kind ${finding.tone}`, finding.kind),
            div(
                'what',
                h('b', {}, finding.text),
                place &&
                    metric &&
                    span(
                        'dim',
                        ' · ',
                        figure(
                            scope.byFrame(metric).value(place.frame),
                            metric.unit,
                            scope.marks(metric),
                        ),
                        ` of ${metric.name} with these filters`,
                    ),
                div(
                    'name chain',
                    site,
                    span(
                        'dim',
                        callers.map((caller) => ` ‹ ${caller}`),
                    ),
                ),
                code && h('code', {}, code),
                finding.holds.map((line) => div('holds dim', line)),
                finding.nextStep && div('dim', finding.nextStep),
            ),
        ),
        body,
    );
}

/** @param {Notice[]} notices */
const warnings = (notices, prefix = '') =>
    notices
        .filter(({ warns }) => warns)
        .map(({ text }) =>
            h('p', { class: 'banner warn' }, h('b', {}, 'Warning'), ` ${prefix}${text}`),
        );

/** @param {Scope} scope */
function quality(scope) {
    const { tree, notices = [], diff } = scope.profile.data;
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
            diff?.old.suppressed && `in the old profile, rules ${diff.old.suppressed}`,
            diff?.new.suppressed && `in the new profile, rules ${diff.new.suppressed}`,
            diff?.leftOut.length ? `not compared: ${diff.leftOut.join(', ')}` : '',
            diff?.coarse.length
                ? `frames without symbols could not be matched, and are merged: ${diff.coarse.join(', ')}`
                : '',
        ].filter(Boolean),
    );
    return (
        lines.size > 0 &&
        card(
            'Quality',
            null,
            h(
                'ul',
                { id: 'quality' },
                [...lines].map((line) => h('li', {}, line)),
            ),
        )
    );
}

/** @param {Scope} scope */
function pathCards(scope) {
    const compared = scope.profile.data.diff
        ? LEADING.flatMap((name) => scope.metric(name) ?? [])
        : [];
    return [...new Set([...compared, ...leadMetrics(scope)])].map((metric) => {
        const places = placesTable(`places-${metric.name}`, scope, metric);
        const link = h(
            'a',
            { href: href({ view: 'flame', metric: metric.name, zoom: '' }) },
            'Flame graph',
        );
        const description = `${metric.description}${sumsPeaks(scope, metric) ? ', summed over processes' : ''}`;
        return (
            places && card([titleOf(scope, metric), ' ', span('dim', description)], link, places)
        );
    });
}

/** @type {View} */
export const findingsView = {
    id: 'findings',
    title: 'Findings',
    available: () => true,
    render(scope) {
        const {
            data: { notices = [], diff },
            size,
        } = scope.profile;
        const { findings = [] } = scope.heap;
        const cautions = diff
            ? [
                  warnings(diff.old.notices, 'old profile: '),
                  warnings(diff.new.notices, 'new profile: '),
              ]
            : warnings(notices);
        if (size === 1 && !findings.length) {
            return {
                element: div(
                    'document',
                    cautions,
                    empty(
                        h('b', {}, 'This profile is empty. '),
                        'No events were recorded, which is no sign of health: the program made none, or made ' +
                            'them where cairn cannot see, as with an allocator of its own.',
                    ),
                    quality(scope),
                ),
            };
        }
        const paths = pathCards(scope);
        return {
            element: div(
                'document',
                tiles(scope),
                !diff && verdict(scope),
                scope.heap.suppressed &&
                    h(
                        'p',
                        { id: 'suppressed', class: 'banner info' },
                        h('b', {}, 'Known leaks are left out:'),
                        ` ${scope.heap.suppressed}.`,
                    ),
                cautions,
                findings.length > 0 &&
                    card(
                        'Findings',
                        scope.filtered && 'Ranked over the whole profile',
                        findings.map((finding, index) => findingItem(scope, finding, index)),
                    ),
                oddRanks(
                    scope,
                    scope.metrics.filter(({ name }) =>
                        [scope.heap.lead, 'leaked_bytes'].includes(name),
                    ),
                ),
                timelinePreview(scope),
                paths,
                diff && !paths.some(Boolean) && empty('No call path changed.'),
                quality(scope),
            ),
        };
    },
};
