// The heap: what was allocated and freed, the peak, and block sizes.
import { sizesView } from '#page/views/heap/sizes';
import { summary } from '#page/views/heap/summary';

/** @type {Feature} */
export default {
    views: [sizesView],
    summary,
    metricTitles: {
        alloc_bytes: 'Allocated',
        alloc_count: 'Allocations',
        freed_bytes: 'Freed',
        freed_count: 'Blocks freed',
        leaked_bytes: 'Not freed',
        leaked_count: 'Blocks not freed',
        peak_bytes: 'Heap peak',
        peak_count: 'Blocks at the peak',
        regrown_bytes: 'Outgrown',
        regrown_count: 'Blocks outgrown',
        short_lived_count: 'Short-lived blocks',
        temp_count: 'Temporary blocks',
    },
};
