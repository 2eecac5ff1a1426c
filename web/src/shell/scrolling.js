// Lets the keys scroll a view from anywhere. A browser scrolls only what holds the focus, and the
// tabs and filters stand outside every pane.

const LINE = 40;
/** The part of a pane that one page moves by, so that a few rows stay in sight. */
const PAGE = 0.875;

/** @param {Element} element */
const scrolls = (element) =>
    element.scrollHeight > element.clientHeight + 1 &&
    /auto|scroll/.test(getComputedStyle(element).overflowY);

/** @param {Element | null} element @returns {Element | null} */
const paneAround = (element) =>
    !element || scrolls(element) ? element : paneAround(element.parentElement);

/** The panes are the view's outer elements, so its tables need no look.
 * @param {Element} element @returns {Element[]} */
const panesWithin = (element) =>
    scrolls(element)
        ? [element]
        : [...element.querySelectorAll(':scope > :is(div, aside, section)')].flatMap(panesWithin);

/** Whether the focused control has a use of its own for the key. @param {KeyboardEvent} event */
function isTaken({ target, key }) {
    if (!(target instanceof Element) || target.closest('dialog')) return true;
    if (key.startsWith('Page')) return false;
    return target.matches(
        key === ' ' ? 'button, input, select, summary' : 'input[type=search], select',
    );
}

/** @param {KeyboardEvent} event @param {Element} pane */
function distance({ key, shiftKey }, { clientHeight, scrollHeight }) {
    const page = PAGE * clientHeight;
    return {
        PageDown: page,
        PageUp: -page,
        ' ': shiftKey ? -page : page,
        ArrowDown: LINE,
        ArrowUp: -LINE,
        End: scrollHeight,
        Home: -scrollHeight,
    }[key];
}

/** @param {HTMLElement} main */
export function scrollWithKeys(main) {
    /** @type {EventTarget | null} */
    let clicked = null;
    addEventListener('pointerdown', ({ target }) => (clicked = target));
    addEventListener('keydown', (event) => {
        const { target, ctrlKey, metaKey, altKey, defaultPrevented } = event;
        if (defaultPrevented || ctrlKey || metaKey || altKey) return;
        if (distance(event, main) === undefined || isTaken(event)) return;
        // A click on plain text chooses its pane, though the focus goes to the whole view.
        const origin = target === main && clicked ? clicked : target;
        const pane =
            (origin instanceof Element && paneAround(origin)) ||
            panesWithin(main).sort((a, b) => b.clientWidth - a.clientWidth)[0];
        event.preventDefault();
        pane?.scrollBy({ top: distance(event, pane) });
    });
}
