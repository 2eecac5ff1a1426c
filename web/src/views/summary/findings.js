// The list of findings, each with what to do about it. One opens to show its largest stacks.
import { go, state } from '#page/model/state';
import { counted } from '#page/model/units';
import { div, fill, h, note, span } from '#page/widgets/dom';
import { chainText, figure, flameLink, linkedSite, sourceLine } from '#page/widgets/labels';
import { stackList } from '#page/widgets/stack';

/** @typedef {import('#page/model/scope').Scope} Scope */

/** The numbers of the findings that are open, which the URL keeps. */
const openFindings = () => state.findings?.split('.') ?? [];

const figureOf = (/** @type {StackFigure} */ { value, unit, marks }) => figure(value, unit, marks);

/** @param {Scope} scope @param {Finding} finding */
function findingDetail(scope, { meaning, details, also, place, stacks, otherStacks, held }) {
    const metric = place?.metric;
    return [
        meaning && note(meaning),
        details && note(details),
        also.map(
            ({ kind, text, action, prominent }) =>
                !prominent && note(`Also ${kind}: ${text}; ${action}`),
        ),
        stacks.map((stack) => [
            h(
                'h3',
                {},
                figureOf(stack),
                ` (${stack.share}), innermost first`,
                h(
                    'a',
                    { href: flameLink(scope.profile, stack.node, metric) },
                    'Show in the flame graph',
                ),
            ),
            stackList(
                scope,
                stack,
                metric,
                stacks.filter((other) => other !== stack),
            ),
        ]),
        otherStacks &&
            note(figureOf(otherStacks), ` in ${counted(otherStacks.count, 'other stack')}`),
        held.map((stack) => [
            h('h3', {}, 'It holds ', figure(stack.bytes, 'bytes'), ' from'),
            stackList(scope, stack, metric),
        ]),
    ];
}

/** What the filters keep of the finding's call paths. @param {Scope} scope @param {Finding} finding */
function filteredFigure(scope, { place, held }) {
    const metric = scope.filtered && !scope.pathsMerged && scope.metric(place?.metric);
    if (!metric || !place?.paths) return null;
    const value = scope.ofPaths(metric, scope.profile.ids(place.paths));
    return span(
        'dim',
        ' · ',
        figure(value, metric.unit, scope.marks(metric)),
        // What a leak holds is on other paths.
        ` ${held.length ? 'directly' : `of ${metric.name}`} with these filters`,
    );
}

/** @param {Scope} scope @param {Finding} finding @param {number} index
 * @param {SummaryParts[]} parts */
export function findingItem(scope, finding, index, parts) {
    const number = String(index + 1);
    const { place, advice, saving, also } = finding;
    const open = openFindings().includes(number);
    const body = div('body', open && findingDetail(scope, finding));
    const code = place && sourceLine(scope.profile, place.frame);
    const toggle = () => {
        if (!body.hasChildNodes()) fill(body, findingDetail(scope, finding));
        if (!item.isConnected || item.open === openFindings().includes(number)) return;
        const others = openFindings().filter((other) => other !== number);
        go({ findings: (item.open ? [...others, number] : others).join('.') }, true);
    };
    const item = h(
        'details',
        { class: 'finding', 'data-number': number, open, toggle },
        h(
            'summary',
            { id: `finding-${number}` },
            span('number', number),
            span(`kind ${finding.tone}`, finding.kind),
            div(
                'what',
                h('b', {}, finding.text),
                filteredFigure(scope, finding),
                div(
                    '',
                    chainText(finding.chain, (site) =>
                        place ? linkedSite(scope.profile, place, site) : site,
                    ),
                ),
                code && h('code', { class: 'source-line' }, code),
                finding.holds.map((line) => div('holds dim', line)),
                div('advice', advice, saving && [': ', h('b', { class: 'saving' }, saving)]),
                also.map(({ action, prominent }) => prominent && div('advice', action)),
                finding.nextStep && div('dim', finding.nextStep),
                parts.map((part) => part.findingLink?.(finding)),
            ),
        ),
        body,
    );
    return item;
}

/** Opens and closes the findings as the URL says.
 * @param {HTMLElement} view @param {boolean} reveal scrolls to the one that was opened last */
export function followOpenFindings(view, reveal) {
    const open = openFindings();
    for (const item of view.querySelectorAll('details')) {
        const { number } = item.dataset;
        if (!number) continue;
        item.open = open.includes(number);
        if (reveal && number === open.at(-1)) item.scrollIntoView({ block: 'nearest' });
    }
}
