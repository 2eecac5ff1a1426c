// The list of findings. Each opens to show its advice and its largest stacks.
import { counted, share } from '#page/model/units';
import { div, fill, h, note, span } from '#page/widgets/dom';
import { figure, flameLink, sourceLine, stackList } from '#page/widgets/labels';

/** @typedef {import('#page/model/scope').Scope} Scope */

const STACKS = 2;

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
export function findingItem(scope, finding, index) {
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
                code && h('code', { class: 'source-line' }, code),
                finding.holds.map((line) => div('holds dim', line)),
                finding.nextStep && div('dim', finding.nextStep),
            ),
        ),
        body,
    );
}
