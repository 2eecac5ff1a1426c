// First touch: which thread touched each page first.
import { touchView } from '#page/views/touch/touch';

/** @type {Feature} */
export default {
    views: [touchView],
    metricTitles: {
        touched_bytes: 'First touched',
        page_faults: 'Page faults',
        untouched_bytes: 'Never touched',
    },
};
