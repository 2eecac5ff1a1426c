// The resident size, and the memory outside the heap.
import { href } from '#page/model/state';
import { share } from '#page/model/units';
import { residentView } from '#page/views/resident/resident';
import { h, span } from '#page/widgets/dom';
import { figure } from '#page/widgets/labels';

/** @param {import('#page/model/scope').Scope} scope */
function outsideTile({ heap: { outside }, filtered }) {
    if (!outside || filtered) return null;
    const part = `${share(outside.bytes, outside.anonymous)} of anonymous memory`;
    return h(
        'a',
        { id: 'outside', class: 'tile', href: href({ view: 'resident' }) },
        span('', 'Outside the heap'),
        figure(outside.bytes, 'bytes'),
        span('dim wraps', outside.lowerBound ? `or more; ${part}` : part),
    );
}

/** @type {Feature} */
export default {
    views: [residentView],
    summary: { lastTiles: outsideTile },
    metricTitles: {
        pinned_bytes: 'Pinned',
        mapped_resident_bytes: 'Resident mappings',
        mapped_resident_peak_bytes: 'Resident mappings at the peak',
    },
};
