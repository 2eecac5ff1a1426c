// Memory over time, with the phases and tasks that the program declared.
import { growthLink } from '#page/views/timeline/growth';
import { timelinePreview, timelineView } from '#page/views/timeline/timeline';

/** @type {Feature} */
export default {
    views: [timelineView],
    summary: { previews: timelinePreview, findingLink: growthLink },
};
