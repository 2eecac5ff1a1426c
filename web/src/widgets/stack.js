// A whole call stack, innermost first. Recursion is counted, and runs of library frames are closed.
import { counted, exact } from '#page/model/units';
import { div, h, span } from '#page/widgets/dom';
import { functionName, libraryCall, moduleName, place, sourceLine } from '#page/widgets/labels';

/** @typedef {import('#page/model/profile').Profile} Profile */
/** @typedef {{frame: number, index: number, repeats: number}} Entry */

const MAX_ENTRIES = 400;
const SHORTEST_RUN = 3;
const SOURCE_LINES = 3;

/** The stack of a node, with nothing folded. @param {Profile} profile @param {number} node
 * @returns {Stack} */
export const stackOf = (profile, node) => ({
    frames: profile.stack(node).map((id) => profile.frame[id]),
    site: 0,
    node,
});

/** @param {Stack} stack */
function entriesOf({ frames, site }) {
    /** @type {Entry[]} */
    const entries = [];
    let index = 0;
    while (index < frames.length && entries.length < MAX_ENTRIES) {
        const frame = frames[index];
        let end = index + 1;
        while (frames[end] === frame && end !== site) end++;
        entries.push({ frame, index, repeats: end - index });
        index = end;
    }
    return { entries, left: frames.length - index };
}

/** Splits a list wherever `key` changes. @template T @param {T[]} items @param {(item: T) => unknown} key */
function runsOf(items, key) {
    /** @type {T[][]} */
    const runs = [];
    items.forEach((item, i) =>
        i && key(item) === key(items[i - 1]) ? runs[runs.length - 1].push(item) : runs.push([item]),
    );
    return runs;
}

/** The position of the outermost frame by which a stack differs from all the others, or -1.
 * @param {Stack} stack @param {Stack[]} others */
function parting({ frames }, others) {
    const shared = others.map((other) =>
        frames.findLastIndex((frame, index) => frame !== other.frames.at(index - frames.length)),
    );
    return shared.length ? Math.min(...shared) : -1;
}

/** @param {import('#page/model/scope').Scope} scope @param {Stack} stack
 * @param {string} [metric] the one in which its lines have figures
 * @param {Stack[]} [others] those shown with it, from which it must differ even when closed */
export function stackList({ profile, folded }, stack, metric, others = []) {
    const { entries, left } = entriesOf(stack);
    const functionOf = (/** @type {number} */ frame) =>
        profile.functions[profile.frameFunction[frame]];
    const parts = parting(stack, others);
    let quoted = 0;

    const item = (/** @type {Entry} */ { frame, index, repeats }) => {
        const { library, module, unnamed, brief, name } = functionOf(frame);
        const isFolded = index < stack.site;
        // A binary is named where the stack enters it.
        const sameBinary = index > 0 && functionOf(stack.frames[index - 1]).module === module;
        const code = !library && !isFolded && quoted++ < SOURCE_LINES && sourceLine(profile, frame);
        // A folded frame's line has a figure only while nothing is folded.
        const also = { ...(metric && { metric }), ...(isFolded && { frames: 'all' }) };
        return h(
            'li',
            { class: index === stack.site ? 'site' : (library || isFolded) && 'dim' },
            div(
                'frame',
                unnamed && sameBinary && brief
                    ? h('span', { class: 'name', title: name }, brief)
                    : functionName(profile, profile.frameFunction[frame]),
                repeats > 1 && span('tag', `×${exact(repeats)}`),
                profile.frameInlined[frame] > 0 && span('tag', 'inlined'),
                profile.frameFile[frame] > 0
                    ? place(profile, frame, also)
                    : !sameBinary && moduleName(profile, profile.frameFunction[frame]),
            ),
            code && h('code', { class: 'source-line' }, code),
        );
    };

    const side = (/** @type {Entry} */ { frame, index }) =>
        functionOf(frame).library && (index < stack.site ? 'callees' : 'callers');
    const items = runsOf(entries, side).map((run) => {
        const hasSite = run.some(({ index }) => index === stack.site);
        const call = side(run[0]) === 'callees' && run[0].index === 0 && stack.call;
        if (!side(run[0]) || hasSite || run.length < SHORTEST_RUN) return run.map(item);
        const own = run.find(({ index }) => index === parts)?.frame;
        const count = run.reduce((sum, { repeats }) => sum + repeats, 0);
        return h(
            'li',
            { class: 'dim' },
            h(
                'details',
                { class: 'run', open: !folded },
                h(
                    'summary',
                    {},
                    counted(count, 'library frame'),
                    call && [' ', libraryCall(call)],
                    own !== undefined && [
                        ' through ',
                        functionName(profile, profile.frameFunction[own]),
                        profile.frameLine[own] > 0 && span('place', `:${profile.frameLine[own]}`),
                    ],
                ),
                h('ol', {}, run.map(item)),
            ),
        );
    });
    return h(
        'ol',
        { class: 'stack' },
        items,
        left > 0 && h('li', { class: 'dim' }, `${exact(left)} more`),
    );
}
