// The choice of metric, the filters and the search box.
import { chosenMetric, go, state } from '#page/model/state';
import { fill, h, span } from '#page/widgets/dom';
import { endingMark, processName, threadName } from '#page/widgets/labels';

/** @typedef {import('#page/model/scope').Scope} Scope */
/** @typedef {[value: string, label: string]} Choice */

/** Longer lists are cut; the table of processes reaches the rest. */
const MAX_CHOICES = 2000;

/** @param {string} key @param {string} title @param {Choice[]} choices @param {string} value
 * @param {State} [also] */
function select(key, title, choices, value, also = {}) {
    const listed = choices.filter(([choice], index) => index < MAX_CHOICES || choice === value);
    return h(
        'label',
        { class: key !== 'metric' && value && 'active' },
        span('dim', title),
        h(
            'select',
            { id: key, change: (event) => go({ ...also, [key]: event.target.value }) },
            listed.map(([choice, label]) =>
                h('option', { value: choice, selected: choice === value }, label),
            ),
        ),
    );
}

/** A filter appears where there is something to choose, or to undo.
 * @param {string} key @param {string} title @param {Choice[]} choices @param {State} [also] */
function filter(key, title, choices, also) {
    const value = state[key] ?? '';
    /** @type {Choice[]} */
    const stray = value && !choices.some(([choice]) => choice === value) ? [[value, value]] : [];
    return (
        (choices.length > 1 || value !== '') &&
        select(key, title, [['', 'All'], ...choices, ...stray], value, also)
    );
}

/** @param {Scope} scope */
function filters({ profile, heap }) {
    const {
        processes,
        threads,
        data: { heaps },
    } = profile;
    const present = processes.flatMap((process, id) => (process ? [{ ...process, id }] : []));
    const within = present.filter(
        ({ rank, host }) =>
            (!state.rank || state.rank === String(rank)) && (!state.host || state.host === host),
    );
    const owners = new Set(state.process ? [Number(state.process)] : within.map(({ id }) => id));
    /** @type {(values: (string | number)[]) => Choice[]} */
    const plain = (values) => [...new Set(values)].map((value) => [String(value), String(value)]);
    const ranks = present
        .map(({ rank }) => rank)
        .filter((rank) => rank >= 0)
        .sort((a, b) => a - b);
    const cutShort = new Map(present.filter((one) => one.cutShort).map((one) => [one.rank, one]));
    /** @type {Choice[]} */
    const rankChoices = plain(ranks).map(([rank]) => [
        rank,
        rank + endingMark(cutShort.get(Number(rank))),
    ]);
    /** @type {Choice[]} */
    const threadChoices = threads.flatMap((thread, id) =>
        thread?.members && owners.has(thread.process)
            ? [[String(id), threadName(profile, id) + endingMark(processes[thread.process])]]
            : [],
    );
    return [
        heaps.length > 1 &&
            select(
                'heap',
                'Heap',
                heaps.map(({ name }) => [name, name || 'malloc']),
                heap.name,
                { zoom: '' },
            ),
        filter('host', 'Host', plain(present.map(({ host }) => host)), {
            rank: '',
            process: '',
            thread: '',
        }),
        filter('rank', 'Rank', rankChoices, { process: '', thread: '' }),
        filter(
            'process',
            'Process',
            within.map((process) => [String(process.id), processName(process)]),
            { thread: '' },
        ),
        (threadChoices.length > owners.size || Boolean(state.thread)) &&
            filter('thread', 'Thread', threadChoices),
    ];
}

/** @param {() => void} nextMatch */
function searchBox(nextMatch) {
    return h('input', {
        id: 'search',
        type: 'search',
        placeholder: 'Search   /',
        'aria-label': 'Search',
        spellcheck: 'false',
        title: 'Any part of a name, or a /regular expression/',
        value: state.q,
        input: (event) => go({ q: event.target.value }, true),
        keydown: (event) => event.key === 'Enter' && nextMatch(),
    });
}

/** @param {HTMLElement} element @param {Scope} scope @param {View} view @param {() => void} nextMatch */
export function fillToolbar(element, scope, view, nextMatch) {
    const metric = chosenMetric(scope, view);
    /** @type {Choice[]} */
    const metrics = scope.metrics
        .filter((other) => view.accepts?.(other, scope.heap))
        .map((other) => [
            other.name,
            other.title === other.name ? other.name : `${other.title} (${other.name})`,
        ]);
    // Where folding is off, every view offers to turn it on again.
    const folds = (view.searches || !scope.folded) && scope.profile.steps.some((step) => step & 3);
    fill(
        element,
        metric && select('metric', 'Metric', metrics, metric.name),
        filters(scope),
        folds &&
            h(
                'label',
                {
                    title: 'Charge allocator wrappers, and system and third-party libraries, to your code that calls them',
                },
                h('input', {
                    id: 'fold',
                    type: 'checkbox',
                    checked: scope.folded,
                    change: () => go({ frames: scope.folded ? 'all' : '' }),
                }),
                'Fold libraries and wrappers',
            ),
        view.searches && searchBox(nextMatch),
    );
    element.hidden = !element.hasChildNodes();
}
