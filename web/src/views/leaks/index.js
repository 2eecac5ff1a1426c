// The leak check: which of the blocks that were not freed are lost.
import { banner } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';

/** @param {import('#page/model/scope').Scope} scope */
function verdict(scope) {
    const lost = scope.metric('lost_bytes');
    const bytes = lost && scope.total(lost).value();
    if (!bytes) return null;
    const title = [figure(bytes, 'bytes', scope.marks(lost)), ' was lost.'];
    return banner('bad', title, 'No pointer leads to it, so it could never be freed.', 'verdict');
}

/** @type {Feature} */
export default {
    summary: {
        verdict,
        banners: ({ heap: { suppressed } }) =>
            suppressed &&
            banner('info', 'Known leaks are left out:', `${suppressed}.`, 'suppressed'),
    },
    metricTitles: {
        indirect_bytes: 'Lost indirectly',
        indirect_count: 'Blocks lost indirectly',
        lost_bytes: 'Lost',
        lost_count: 'Blocks lost',
        suppressed_lost_bytes: 'Lost, suppressed',
        suppressed_reachable_bytes: 'Reachable, suppressed',
        reachable_bytes: 'Reachable',
        reachable_count: 'Blocks reachable',
    },
};
