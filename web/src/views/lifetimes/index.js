// How long blocks live, and where they are freed.
import { lifetimesView } from '#page/views/lifetimes/lifetimes';

/** @type {Feature} */
export default { views: [lifetimesView] };
