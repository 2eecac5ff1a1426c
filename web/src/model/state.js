// The view lives in the URL's fragment, so that Back, reloading and a copied link all keep it.

/** @type {State} */
export let state = parse(location.hash);
/** @type {(changed: string[]) => void} */
let listener = () => {};

/** @param {string} hash @returns {State} */
function parse(hash) {
    return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** The link to the present view with some changes; an empty value removes its key.
 * @param {State} changes */
export function href(changes) {
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries({ ...state, ...changes })) {
        if (value) query.set(key, value);
    }
    return `#${query}`;
}

function follow() {
    const old = state;
    state = parse(location.hash);
    const changed = Object.keys({ ...old, ...state }).filter((key) => old[key] !== state[key]);
    if (changed.length) listener(changed);
}

/** @param {State} changes @param {boolean} [replace] leaves no step for Back */
export function go(changes, replace = false) {
    if (replace) location.replace(href(changes));
    else location.hash = href(changes);
    follow();
}

/** @param {(changed: string[]) => void} callback is given the keys that changed */
export function watchState(callback) {
    listener = callback;
    addEventListener('hashchange', follow);
}

/** The metric that is asked for, or else the best one that the view can show.
 * @param {import('#page/model/scope').Scope} scope @param {View} view */
export function chosenMetric(scope, view) {
    const offered = scope.metrics.filter((metric) => view.accepts?.(metric, scope.heap));
    const named = [state.metric, scope.profile.data.metric, scope.heap.lead].map((name) =>
        offered.find((metric) => metric.name === name),
    );
    return named.find(Boolean) ?? offered[0];
}

/** Tests text against the search: any part of it in any case, or a /regular expression/. */
export function searchTest() {
    const query = state.q?.trim() ?? '';
    if (/^\/.+\/$/.test(query)) {
        try {
            const pattern = new RegExp(query.slice(1, -1), 'i');
            return (/** @type {string} */ text) => pattern.test(text);
        } catch {
            // Half-typed: it is searched for as it stands.
        }
    }
    const lower = query.toLowerCase();
    return (/** @type {string} */ text) => text.toLowerCase().includes(lower);
}

/** A flag for each function that the search matches. @param {ProgramFunction[]} functions */
export function matchingFunctions(functions) {
    const test = searchTest();
    return Uint8Array.from(functions, ({ name, full }, id) =>
        Number(id > 0 && (test(name) || (full !== undefined && test(full)))),
    );
}
