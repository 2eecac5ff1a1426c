// Keeps the keyboard's place while the page redraws: the focused element is usually replaced by an
// equal one, and the browser would start again from the top.

const FOCUSABLE = 'a[href], button:enabled, input, select, summary, [tabindex]';

/**
 * Where an element stood: within each ancestor that has an id, nearest first, its index among what
 * can be focused there. It is its own first ancestor, at index -1.
 * @typedef {{element: Element, within: [id: string, index: number][]}} Position
 */

/** @param {Element} element @returns {Position} */
function positionOf(element) {
    /** @type {Position['within']} */
    const within = [];
    for (let above = element.closest('[id]'); above;) {
        within.push([above.id, [...above.querySelectorAll(FOCUSABLE)].indexOf(element)]);
        above = above.parentElement?.closest('[id]') ?? null;
    }
    return { element, within };
}

/** @param {Element | null | undefined} element */
function tryToFocus(element) {
    if (element instanceof HTMLElement || element instanceof SVGElement)
        element.focus({ preventScroll: true });
    return document.activeElement === element;
}

/** Focuses what now stands there, or else its nearest neighbour. @param {Position} position */
function returnTo({ element, within }) {
    return within.some(([id, index]) => {
        const above = document.getElementById(id);
        if (!above || index < 0) return tryToFocus(above);
        const present = [...above.querySelectorAll(FOCUSABLE)];
        const same = present.filter(({ textContent }) => textContent === element.textContent);
        return tryToFocus(
            same.length === 1 ? same[0] : present[Math.min(index, present.length - 1)],
        );
    });
}

export class Focus {
    /** @param {HTMLElement} main @param {() => HTMLElement | undefined} preferred the view's choice */
    constructor(main, preferred) {
        this.main = main;
        this.preferred = preferred;
        /** @type {Position | undefined} */
        this.held = undefined;
        this.wasInView = true;
        /** The views that were left, for Back.
         * @type {{hash: string, held?: Position, top: number}[]} */
        this.trail = [];
        this.hash = location.hash;
        addEventListener('focusin', ({ target }) => {
            if (!(target instanceof Element)) return;
            this.held = positionOf(target);
            this.wasInView = main.contains(target);
        });
        // Parts of a view also redraw by themselves, later or when the window changes size.
        new MutationObserver(() => this.mend()).observe(main, { childList: true, subtree: true });
    }

    /** Gives the focus to the view, at the row that a link asked for if there is one. */
    enterView() {
        const chosen = [...this.main.querySelectorAll('tr[aria-current]')].at(-1);
        if (tryToFocus(this.preferred())) return;
        if (chosen?.hasAttribute('tabindex') || !chosen) tryToFocus(this.main);
        else {
            chosen.setAttribute('tabindex', '-1');
            tryToFocus(chosen);
        }
    }

    mend() {
        if (document.activeElement !== document.body || this.held?.element.isConnected) return;
        if (!this.held || !returnTo(this.held)) this.enterView();
    }

    /** Redraws the page for a new address. @param {boolean} leaves the view @param {() => void} draw */
    across(leaves, draw) {
        const { held, wasInView, main, trail } = this;
        const left = { hash: this.hash, held, top: main.scrollTop };
        this.hash = location.hash;
        draw();
        if (!leaves) return this.mend();
        const index = trail.findLastIndex(({ hash }) => hash === this.hash);
        const [earlier] = index < 0 ? [] : trail.splice(index);
        if (earlier) main.scrollTop = earlier.top;
        else trail.push(left);
        if (!wasInView) return this.mend();
        if (!earlier?.held || !returnTo(earlier.held)) return this.enterView();
        return document.activeElement?.scrollIntoView({ block: 'nearest' });
    }
}
