// The notice above a view that cannot follow a filter that is set.
import { state } from '#page/model/state';
import { banner } from '#page/widgets/dom';

/** @type {[Filter, string][]} */
const TITLES = [
    ['heap', 'the choice of heap'],
    ['host', 'the host filter'],
    ['rank', 'the rank filter'],
    ['process', 'the process filter'],
    ['thread', 'the thread filter'],
    ['frames', 'the choice of folding'],
];

/** @param {import('#page/model/scope').Scope} scope @param {View} view */
export function unfollowedFilters(scope, view) {
    const reasons = view.cannotFollow?.(scope) ?? {};
    const isSet = (/** @type {Filter} */ key) =>
        key === 'heap' ? scope.heap !== scope.profile.data.heaps[0] : Boolean(state[key]);
    const ignored = TITLES.filter(([key]) => reasons[key] && isSet(key));
    if (!ignored.length) return null;
    const names = new Intl.ListFormat('en', { type: 'disjunction' }).format(
        ignored.map(([, title]) => title),
    );
    const sentences = new Set(ignored.map(([key]) => reasons[key]));
    const notice = banner(
        'warn',
        `${view.title} cannot follow ${names}.`,
        [...sentences].join(' '),
        'unfollowed',
    );
    notice.dataset.filters = ignored.map(([key]) => key).join(' ');
    return notice;
}
