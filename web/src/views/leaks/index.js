// The leak check: which of the blocks that were not freed are lost.
import { banner } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';

/** @param {import('#page/model/scope').Scope} scope */
function verdict(scope) {
    const lost = scope.metric('lost_bytes');
    if (!lost) return null;
    const bytes = scope.total(lost).value();
    const marks = scope.marks(lost);
    const { findings, caveat, suppressed } = scope.heap;
    if (bytes) {
        const title = [figure(bytes, 'bytes', marks), ' was lost.'];
        return banner(
            'bad',
            title,
            'No pointer leads to it, so it could never be freed.',
            'verdict',
        );
    }
    if (caveat)
        return banner('warn', 'Nothing is lost in the heap that cairn sees.', caveat, 'verdict');
    if (marks || !findings?.length) return null;
    return banner(
        'good',
        `No memory was lost${scope.filtered ? ' in what these filters keep' : ''}${suppressed ? ', but for what is suppressed' : ''}.`,
        'Whatever is not freed can still be reached.',
        'verdict',
    );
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
