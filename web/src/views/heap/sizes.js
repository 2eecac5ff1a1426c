// A histogram of block sizes, and the places behind one of its bars.
import { chosenMetric, go, state } from '#page/model/state';
import { format, share } from '#page/model/units';
import { card, div, empty, h, span } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';
import { placesTable } from '#page/widgets/places';

/** Tag 0 is no size, and the last has no limit. */
const TAGS = 33;

/** @param {number} tag */
function sizeRange(tag) {
    const last = tag === TAGS - 1;
    return `${last ? '>' : '≤'} ${format(2 ** (last ? tag + 1 : tag + 2), 'bytes').replace('.0', '')}`;
}

/** @type {View} */
export const sizesView = {
    id: 'sizes',
    title: 'Sizes',
    callPaths: 'shown',
    available: (profile) => profile.rowTag.some(Boolean),
    accepts: (metric) => metric.sized,
    render(scope) {
        const { rowTag } = scope.profile;
        const metric = chosenMetric(scope, this);
        const sums = scope.aggregate(metric, TAGS, (row) => rowTag[row] || -1);
        const ranked = sums.ranked();
        if (!ranked.length) return { element: empty(`No block has any ${metric.name} here.`) };
        const selected = ranked.includes(Number(state.size)) ? Number(state.size) : ranked[0];
        const whole = sums.over(ranked).value();
        const first = Math.min(...ranked);
        const tags = Array.from({ length: Math.max(...ranked) - first + 1 }, (_, i) => first + i);
        const bars = tags.map((tag) =>
            h(
                'button',
                {
                    id: `size-${tag}`,
                    'aria-pressed': String(tag === selected),
                    disabled: !sums.value(tag),
                    style: `--part: ${Math.abs(sums.value(tag) / sums.value(ranked[0]))}`,
                    click: () => go({ size: String(tag) }),
                },
                span('range', sizeRange(tag)),
                span('track', h('i', {})),
                figure(sums.value(tag), metric.unit, scope.marks(metric)),
                span('dim', metric.additive && share(sums.value(tag), whole)),
            ),
        );
        return {
            element: div(
                'document',
                card(
                    `${metric.title} by block size`,
                    'Choose a size to see who asks for it',
                    div('histogram', bars),
                ),
                card(
                    `Blocks of ${sizeRange(selected)}`,
                    selected > 1 &&
                        selected < TAGS - 1 &&
                        `and over ${sizeRange(selected - 1).slice(2)}`,
                    placesTable('size-places', scope, metric, (row) => rowTag[row] === selected),
                ),
            ),
        };
    },
};
