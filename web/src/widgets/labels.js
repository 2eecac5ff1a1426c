// Figures, frames, stacks and threads as elements.
import { href } from '#page/model/state';
import { ESTIMATED, UNKNOWN, exact, format, formatChange } from '#page/model/units';
import { div, h, span } from '#page/widgets/dom';

/** @typedef {import('#page/model/profile').Profile} Profile */

const MAX_FRAMES = 200;

/** A rounded figure; pointing at it gives the exact one. @param {number} value @param {Unit} unit */
export function figure(value, unit, marks = 0) {
    if (marks & UNKNOWN) return span('dim', 'unknown');
    const title = `${exact(value)}${unit === 'count' ? '' : ` ${unit}`}`;
    return h('data', { value, title, class: value ? '' : 'dim' }, format(value, unit, marks));
}

/** @param {Metric} metric @param {number} marks */
export const hasMargin = ({ period }, marks) =>
    Boolean(period) && (marks & (ESTIMATED | UNKNOWN)) === ESTIMATED;

/** Three standard deviations of an estimate, and a peak's bias, as in the tool's margin.c.
 * @param {number} value @param {Metric} metric @param {number} marks */
export function margin(value, metric, marks) {
    if (!hasMargin(metric, marks)) return null;
    const [size, period] = [Math.abs(value), metric.period ?? 0];
    const half = 4.5 * period;
    const noise = half + Math.sqrt(half * (half + 2 * size));
    const { processes = 0, turnover = 0, bias = 0 } = metric.peak ?? {};
    const single = processes * period;
    const own = size && single + 1.25 * Math.sqrt(2 * single * size * Math.log1p(turnover / size));
    const bytes = Math.floor(
        Math.max(noise, Math.min(size, Math.hypot(noise, Math.min(bias, own)))),
    );
    return marginOf(bytes);
}

/** @param {number} bytes */
export function marginOf(bytes) {
    const title = `within ${exact(bytes)} bytes, 997 times in 1,000`;
    return h('span', { class: 'margin dim', title }, `± ${format(bytes, 'bytes')}`);
}

/** @param {number} change @param {Unit} unit */
export function changeFigure(change, unit, marks = 0) {
    const tone = change > 0 ? 'grew' : change < 0 ? 'shrank' : 'dim';
    return h(
        'data',
        { value: change, title: exact(change), class: tone },
        formatChange(change, unit, marks),
    );
}

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

/** @param {Profile} profile @param {number} id */
export function functionName(profile, id) {
    const { name, full } = profile.functions[id];
    return h('span', { class: 'name', title: full ?? name }, name);
}

/** Nothing for a function that is named after its binary. @param {Profile} profile @param {number} id */
export function moduleName(profile, id) {
    const { name, module } = profile.functions[id];
    return span('place', !name.startsWith(`${module}+`) && module);
}

/** A link to the frame's line, or else the name of its binary.
 * @param {Profile} profile @param {number} frame @param {State} [also] */
export function place(profile, frame, also = {}) {
    const line = profile.frameLine[frame];
    const file = profile.frameFile[frame];
    if (!file) return moduleName(profile, profile.frameFunction[frame]);
    const path = profile.data.files[file];
    const target = { ...also, view: 'source', file: String(file), line: String(line), q: '' };
    return h('a', { class: 'place', href: href(target), title: path }, `${baseName(path)}:${line}`);
}

/** The frame's line of source, if it was embedded. @param {Profile} profile @param {number} frame */
export function sourceLine(profile, frame) {
    const line = profile.frameLine[frame];
    return profile.data.sources?.[profile.frameFile[frame]]?.split('\n', line)[line - 1]?.trim();
}

/** A node's box in the top-down flame graph. @param {Profile} profile @param {number} node */
export function boxAddress(profile, node) {
    return profile
        .stack(node)
        .reverse()
        .map((id) => profile.function[id])
        .join('.');
}

/** The link to a node in the flame graph.
 * @param {Profile} profile @param {number} node @param {string} [metric] */
export function flameLink(profile, node, metric) {
    const zoom = boxAddress(profile, node);
    return href({ view: 'flame', direction: '', q: '', zoom, ...(metric && { metric }) });
}

/** "parse http.c:88 ‹ handle ‹ serve", leading to the flame graph.
 * @param {Profile} profile @param {CallPath} path @param {string} [metric] */
export function chain(profile, { node, frames }, metric) {
    if (!frames.length) return span('dim', 'no call path');
    const [first, ...callers] = frames.map((frame) =>
        functionName(profile, profile.frameFunction[frame]),
    );
    return span(
        'chain',
        node ? h('a', { href: flameLink(profile, node, metric) }, first) : first,
        ' ',
        place(profile, frames[0], metric ? { metric } : {}),
        callers.map((name) => span('dim', span('name', ' ‹ '), name)),
    );
}

/** A node and its nearest callers outside the libraries.
 * @param {Profile} profile @param {number} node @returns {CallPath} */
export function pathOf(profile, node) {
    const own = profile
        .stack(node)
        .filter((id) => id === node || !profile.functions[profile.function[id]].library);
    return { node, frames: own.slice(0, 4).map((id) => profile.frame[id]) };
}

/** Innermost first, with recursion counted and not repeated.
 * @param {Profile} profile @param {number[]} nodes */
export function stackList(profile, nodes) {
    /** @type {HTMLElement[]} */
    const items = [];
    let next = 0;
    while (next < nodes.length && items.length < MAX_FRAMES) {
        const first = next;
        const frame = profile.frame[nodes[first]];
        while (profile.frame[nodes[next]] === frame) next++;
        const id = profile.frameFunction[frame];
        const code = items.length < 3 && sourceLine(profile, frame);
        items.push(
            h(
                'li',
                { class: profile.functions[id].library && 'dim' },
                div(
                    'frame',
                    functionName(profile, id),
                    next - first > 1 && span('tag', `×${exact(next - first)}`),
                    profile.frameInlined[frame] > 0 && span('tag', 'inlined'),
                    place(profile, frame),
                ),
                code && h('code', { class: 'source-line' }, code),
            ),
        );
    }
    if (next < nodes.length)
        items.push(h('li', { class: 'dim' }, `${exact(nodes.length - next)} more`));
    return h('ol', { class: 'stack' }, items);
}

/** @param {Process} process */
export function processName(process) {
    const { program, pid, rank } = process;
    return `${program} ${pid}${rank >= 0 ? `, rank ${rank}` : ''}${endingMark(process)}`;
}

/** What follows the name of a process whose figures stop early, or of its rank or thread.
 * @param {Process | null | undefined} process */
export const endingMark = (process) => (process?.cutShort ? ` (${process.ending})` : '');

/** @param {Profile} profile @param {number} id */
export function threadName(profile, id) {
    const thread = profile.threads[id];
    if (!thread?.members) return thread ? 'no thread' : 'another thread';
    if (thread.members > 1) return `${exact(thread.members)} threads together`;
    return `${thread.main ? 'main' : thread.name || 'thread'} ${thread.tid}`;
}
