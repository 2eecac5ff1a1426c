// Elements are built from nodes and text alone, never from markup, so that names stay text.
import { go, state } from '#page/model/state';

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/** @param {Element} element @param {Child} child */
function append(element, child) {
    if (Array.isArray(child)) child.forEach((part) => append(element, part));
    else if (child) element.append(child);
}

/** @template {Element} T @param {T} element @param {Child[]} children */
export function fill(element, ...children) {
    element.replaceChildren();
    append(element, children);
    return element;
}

/** A function is a listener for the event of that name.
 * @template {Element} T @param {T} element @param {Attributes} attributes */
function configure(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function') element.addEventListener(name, value);
        else if (value === true) element.setAttribute(name, '');
        else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
    }
    return element;
}

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]} */
export function h(tag, attributes, ...children) {
    return fill(configure(document.createElement(tag), attributes), children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    return fill(configure(element, attributes), children);
}

/** @param {string} names classes @param {Child[]} children */
export const div = (names, ...children) => h('div', { class: names }, children);
/** @param {string} names classes @param {Child[]} children */
export const span = (names, ...children) => h('span', { class: names }, children);
/** @param {Child[]} children */
export const note = (...children) => h('p', { class: 'note' }, children);
/** @param {Child[]} children */
export const empty = (...children) => h('p', { class: 'empty' }, children);
/** @param {Tone} tone @param {Child} title @param {Child} text @param {string} [id] */
export const banner = (tone, title, text, id) =>
    h('p', { id, class: `banner ${tone}` }, h('b', {}, title), ' ', text);
/** @param {string} colour */
export const swatch = (colour) => h('i', { class: 'swatch', style: `background: ${colour}` });

export const SERIES_COLOURS = 8;
/** @param {number} index */
export const seriesColour = (index) => `var(--series-${index % SERIES_COLOURS})`;

/** @param {Child} title @param {Child} aside beside the title @param {Child[]} children */
export function card(title, aside, ...children) {
    return h(
        'section',
        { class: 'card' },
        h('header', {}, h('h2', {}, title), div('aside', aside)),
        children,
    );
}

/** Buttons that set a key of the state. The first is the default.
 * @param {string} key @param {[value: string, label: string][]} choices @param {State} [also] */
export function switcher(key, choices, also = {}) {
    return h(
        'div',
        { class: 'switcher', role: 'group', 'aria-label': key },
        choices.map(([value, label], i) =>
            h(
                'button',
                {
                    id: `${key}-${value}`,
                    'aria-pressed': String((state[key] ?? choices[0][0]) === value),
                    click: () => go({ ...also, [key]: i ? value : '' }),
                },
                label,
            ),
        ),
    );
}

/** Calls `draw` with the element's width once it has one, and whenever that changes.
 * @param {HTMLElement} element @param {(width: number) => void} draw */
export function whenSized(element, draw) {
    let drawn = 0;
    const observer = new ResizeObserver(() =>
        requestAnimationFrame(() => {
            if (!element.isConnected) observer.disconnect();
            else if (element.clientWidth !== drawn) draw((drawn = element.clientWidth));
        }),
    );
    observer.observe(element);
    return element;
}

const tip = h('div', { class: 'tooltip', role: 'tooltip', hidden: true });

/** @param {MouseEvent} event @param {Child[]} children */
export function showTip(event, ...children) {
    document.body.append(fill(tip, children));
    tip.hidden = false;
    const gap = 14;
    const below = event.clientY + gap + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + gap, innerWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${below ? event.clientY + gap : event.clientY - gap - tip.offsetHeight}px`;
}

export function hideTip() {
    tip.hidden = true;
}
