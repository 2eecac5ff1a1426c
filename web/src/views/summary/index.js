// The first view, to which the other features add.
import { summaryView } from '#page/views/summary/summary';

/** @type {Feature} */
export default { views: [summaryView] };
