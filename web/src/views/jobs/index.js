// Runs with several ranks, processes or threads.
import { imbalanceView, outlierRanks } from '#page/views/jobs/imbalance';
import { processesView } from '#page/views/jobs/processes';

/** @type {Feature} */
export default { views: [imbalanceView, processesView], summary: { cards: outlierRanks } };
