// The panel beside the flame graph: all that is known of the selected box.
import { go, href } from '#page/model/state';
import { Sums } from '#page/model/sums';
import { share } from '#page/model/units';
import { div, h, note, span } from '#page/widgets/dom';
import {
    changeFigure,
    distinctName,
    figure,
    libraryCall,
    margin,
    place,
} from '#page/widgets/labels';
import { stackList, stackOf } from '#page/widgets/stack';
import { figureColumns, labelColumn, table } from '#page/widgets/table';

/** @typedef {import('#page/views/general/boxes').Box} Box */
/** @typedef {import('#page/views/general/boxes').Boxes} Boxes */

/** The box's figure with its share, or with both sides of a comparison.
 * @param {Boxes} boxes @param {Box} box */
export function headline(boxes, box) {
    const {
        metric: { unit, before, additive },
        marks,
        total,
    } = boxes.measure;
    const sums = boxes.sums(box);
    if (before) {
        return div(
            'headline',
            changeFigure(sums.change(), unit, marks),
            span(
                'dim',
                figure(sums.before(), unit, marks),
                ' → ',
                figure(sums.value(), unit, marks),
            ),
        );
    }
    return div(
        'headline',
        figure(sums.value(), unit, marks),
        margin(sums.value(), boxes.measure.metric, marks),
        additive && span('dim', `${share(sums.value(), total)} of all`),
    );
}

/** @param {Boxes} boxes @param {Box} box */
function everyMetric(boxes, box) {
    const { scope } = boxes.measure;
    const covered = boxes.covered(box);
    return h(
        'dl',
        { id: 'box-metrics' },
        scope.metrics.map((metric) => {
            const site = scope.siteOfRow(metric);
            const sums = scope.aggregate(metric, 1, (row) => covered[site(row)] - 1);
            if (!sums.value() && !sums.before()) return null;
            const show = metric.before ? changeFigure : figure;
            return h(
                'div',
                { 'data-metric': metric.name, title: metric.description },
                h('dt', {}, metric.title),
                h('dd', {}, show(sums.change(), metric.unit, scope.marks(metric))),
            );
        }),
    );
}

/** The function's lines through which the box's figures pass. @param {Boxes} boxes @param {Box} box */
function lines(boxes, box) {
    const { profile, measure } = boxes;
    const [from, rows] = boxes.bottomUp
        ? [measure.own, box.leaves]
        : [measure.inclusive, box.nodes];
    const frames = box.nodes.map((node) => profile.framePlace[profile.frame[node]]);
    if (!frames.some((frame) => profile.frameFile[frame])) return null;
    const sums = from.pick(rows).regroup(frames, profile.frameFunction.length);
    return [
        h('h3', {}, 'Lines'),
        table({
            id: 'box-lines',
            columns: [
                labelColumn('Line', (frame) =>
                    place(profile, frame, { metric: measure.metric.name }),
                ),
                ...figureColumns(measure.metric.title, sums, { marks: measure.marks }),
            ],
            rows: sums.ranked(),
            limit: 5,
        }),
    ];
}

/** The library calls that are folded into the box's own figures. @param {Boxes} boxes @param {Box} box */
function libraryCalls(boxes, box) {
    const { profile, scope, metric, marks } = boxes.measure;
    const labels = profile.data.attribution?.callLabels;
    // In bottom-up, only the first box of a path has figures of its own.
    if (!labels || (boxes.bottomUp && box.parent?.parent)) return null;
    const calls = profile.attribution('calls', metric, scope.folded);
    const site = scope.siteOfRow(metric);
    const isOwn = new Uint8Array(profile.size);
    for (const node of boxes.bottomUp ? box.leaves : box.nodes) isOwn[node] = 1;
    const sums = scope.aggregate(
        metric,
        labels.length,
        (row) => (isOwn[site(row)] && calls[profile.rowNode[row]]) || -1,
    );
    const rows = sums.ranked();
    return (
        rows.length > 0 && [
            h('h3', {}, 'Library calls'),
            table({
                id: 'box-calls',
                columns: [
                    labelColumn('Call', (row) => span('chain', libraryCall(labels[row]))),
                    ...figureColumns(metric.title, sums, { marks }),
                ],
                rows,
                limit: 5,
            }),
        ]
    );
}

/** The boxes below, some of which may be too narrow to see. @param {Boxes} boxes @param {Box} box */
function below(boxes, box) {
    const {
        profile,
        measure: { metric, marks, own },
    } = boxes;
    const children = boxes.children(box);
    if (children.length < 2) return null;
    const sums = new Sums(metric, own.combines, children.length);
    children.forEach((child, row) =>
        boxes.sums(child).slots.forEach((values, slot) => sums.absorb(slot, [row], values)),
    );
    const title = !boxes.bottomUp ? 'Callees' : box.parent ? 'Callers' : 'Functions';
    return [
        h('h3', {}, title),
        table({
            id: 'box-children',
            columns: [
                labelColumn(title, (row) =>
                    children[row].passed.length
                        ? span('dim', boxes.title(children[row]))
                        : distinctName(profile, children[row].function),
                ),
                ...figureColumns(metric.title, sums, { marks }),
            ],
            rows: sums.ranked(),
            limit: 8,
            open: (row) => go({ zoom: children[row].address() }),
        }),
    ];
}

/** @param {Boxes} boxes @param {Box} box */
function heaviestStack(boxes, box) {
    const { weight, ownWeight, scope, metric } = boxes.measure;
    const [nodes, weights] = boxes.bottomUp ? [box.leaves, ownWeight] : [box.nodes, weight];
    const node = nodes.reduce((a, b) => (weights[b] > weights[a] ? b : a));
    return [
        h('h3', {}, nodes.length > 1 ? 'Heaviest stack' : 'Stack'),
        stackList(scope, stackOf(boxes.profile, node), metric.name),
    ];
}

/** @param {Boxes} boxes @param {Box} box */
export function details(boxes, box) {
    const { name, full, module } = boxes.profile.functions[box.function];
    const link = href({ view: 'functions', function: String(box.function), q: '' });
    return [
        h('h2', { class: 'name' }, box.parent ? name : 'All call paths'),
        box.passed.length > 0 &&
            note(`It is the last of ${boxes.title(box)}, which the stack lists.`),
        full && h('p', { class: 'signature' }, full),
        box.parent && note(module && `${module} · `, h('a', { href: link }, 'Callers and callees')),
        headline(boxes, box),
        everyMetric(boxes, box),
        below(boxes, box),
        box.parent
            ? [lines(boxes, box), libraryCalls(boxes, box), heaviestStack(boxes, box)]
            : note('Click a box to zoom to it. The arrow keys move among the boxes.'),
    ];
}
