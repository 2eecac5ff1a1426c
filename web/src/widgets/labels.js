// Figures, frames, stacks and threads as elements.
import { hasMargin, marginBytes } from '#page/model/margin';
import { href, state } from '#page/model/state';
import { UNKNOWN, exact, format, formatChange, marked } from '#page/model/units';
import { h, span } from '#page/widgets/dom';

/** @typedef {import('#page/model/profile').Profile} Profile */

/** Each figure's rounded text and its exact one. @type {WeakMap<Element, [string, string]>} */
const FORMS = new WeakMap();

/** @template {HTMLElement} T @param {T} element @param {string} rounded @param {string} whole */
function withForms(element, rounded, whole) {
    FORMS.set(element, [rounded, whole]);
    element.textContent = state.exact ? whole : rounded;
    return element;
}

/** Makes the figures on the page exact or rounded, as the state says. They change in place, so that
 * a selected box or moment stays selected. */
export function rewriteFigures() {
    for (const element of document.querySelectorAll('data, .margin')) {
        const forms = FORMS.get(element);
        if (forms) withForms(/** @type {HTMLElement} */ (element), ...forms);
    }
}

const SYMBOLS = { count: '', bytes: ' B', nanoseconds: ' ns' };

/** A rounded figure. Pointing at it gives the exact one, as does the key `e`.
 * @param {number} value @param {Unit} unit */
export function figure(value, unit, marks = 0) {
    if (marks & UNKNOWN) return span('dim', 'unknown');
    const title = `${exact(value)}${unit === 'count' ? '' : ` ${unit}`}`;
    return withForms(
        h('data', { value, title, class: value ? '' : 'dim' }),
        format(value, unit, marks),
        marked(exact(value) + SYMBOLS[unit], marks),
    );
}

/** @param {number} bytesPerSecond @param {string} text as the tool wrote it */
export function rateFigure(bytesPerSecond, text) {
    const whole = `${exact(bytesPerSecond)} B/s`;
    return withForms(
        h('data', { class: 'rate', value: bytesPerSecond, title: whole }),
        text,
        whole,
    );
}

/** @param {number} value @param {Metric} metric @param {number} marks */
export const margin = (value, metric, marks) =>
    hasMargin(metric, marks) ? marginOf(marginBytes(value, metric)) : null;

/** @param {number} bytes */
export function marginOf(bytes) {
    const title = `within ${exact(bytes)} bytes, 997 times in 1,000`;
    return withForms(
        h('span', { class: 'margin dim', title }),
        `± ${format(bytes, 'bytes')}`,
        `± ${exact(bytes)} B`,
    );
}

/** @param {number} change @param {Unit} unit */
export function changeFigure(change, unit, marks = 0) {
    if (marks & UNKNOWN) return span('dim', 'unknown');
    const tone = change > 0 ? 'grew' : change < 0 ? 'shrank' : 'dim';
    return withForms(
        h('data', { value: change, title: exact(change), class: tone }),
        formatChange(change, unit, marks),
        marked(`${change > 0 ? '+' : ''}${exact(change)}${SYMBOLS[unit]}`, marks),
    );
}

/** Where room is short, the start of its scope gives way.
 * @param {Profile} profile @param {number} id */
export function functionName(profile, id) {
    const { name, full, brief } = profile.functions[id];
    const title = full ?? name;
    if (!brief) return h('span', { class: 'name', title }, name);
    const scope = span('scope', h('bdi', { dir: 'ltr' }, name.slice(0, -brief.length)));
    return h('span', { class: 'name scoped', title }, scope, span('brief', brief));
}

/** Nothing for a function that is named after its binary. @param {Profile} profile @param {number} id */
export function moduleName(profile, id) {
    const { unnamed, module } = profile.functions[id];
    return span('place', !unnamed && module);
}

/** With its binary, if another has a function of that name.
 * @param {Profile} profile @param {number} id */
export const distinctName = (profile, id) => [
    functionName(profile, id),
    profile.functions[id].namesake && [' ', moduleName(profile, id)],
];

/** The link to a frame's line. @param {Profile} profile @param {number} frame @param {State} also */
export function lineLink(profile, frame, also) {
    const [file, line] = [profile.frameFile[frame], profile.frameLine[frame]].map(String);
    return href({ ...also, view: 'source', file, line, q: '' });
}

/** A link to the frame's line, or else the name of its binary.
 * @param {Profile} profile @param {number} frame @param {State} [also] */
export function place(profile, frame, also = {}) {
    const line = profile.frameLine[frame];
    const file = profile.frameFile[frame];
    const parameters = profile.data.overloads[frame];
    if (parameters) return span('place', parameters);
    if (!file) return moduleName(profile, profile.frameFunction[frame]);
    const { files, fileLabels } = profile.data;
    const link = { class: 'place', href: lineLink(profile, frame, also), title: files[file] };
    return h('a', link, `${fileLabels[file]}:${line}`);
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

/** What the folded frames tell. @param {string | null | undefined} call */
export const libraryCall = (call) => call && span('call', `[${call}]`);

/** "parse http.c:88 [strdup] ‹ handle (70%) ‹ serve", leading to the flame graph.
 * @param {Profile} profile @param {CallPath} path @param {string} [metric] */
export function chain(profile, { node, frames, call, shares }, metric) {
    if (!frames.length) return span('dim', 'no call path');
    const [first, ...callers] = frames.map((frame) =>
        functionName(profile, profile.frameFunction[frame]),
    );
    return span(
        'chain',
        node ? h('a', { href: flameLink(profile, node, metric) }, first) : first,
        ' ',
        place(profile, frames[0], metric ? { metric } : {}),
        call && [' ', libraryCall(call)],
        callers.map((name, i) => [
            ' ',
            span('caller dim', '‹ ', name, shares?.[i + 1] && ` (${shares[i + 1]})`),
        ]),
    );
}

/** The same for a chain that the model has put into words.
 * @param {string} text @param {(site: string) => Child} showSite */
export function chainText(text, showSite) {
    const [site, ...callers] = text.split(' < ');
    return span(
        'chain name',
        showSite(site),
        callers.map((caller) => [' ', span('caller dim', `‹ ${caller}`)]),
    );
}

/** A place in the model's words, with its file and line as a link.
 * @param {Profile} profile @param {{frame: number, metric: string}} place @param {string} text
 * @param {(name: string) => Child} [showName] */
export function linkedSite(profile, { frame, metric }, text, showName = (name) => name) {
    const file = profile.frameFile[frame];
    const found = file && new RegExp(`\\S+:${profile.frameLine[frame]}\\b`).exec(text);
    if (!found) return showName(text);
    const link = {
        class: 'place',
        href: lineLink(profile, frame, { metric, frames: '' }),
        title: profile.data.files[file],
    };
    return [
        showName(text.slice(0, found.index)),
        h('a', link, found[0]),
        text.slice(found.index + found[0].length),
    ];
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
