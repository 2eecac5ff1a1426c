// Runs with several ranks, processes or threads, and how each ended.
import { heading } from '#page/views/jobs/endings';
import { imbalanceView, outlierRanks } from '#page/views/jobs/imbalance';
import { mergedNotice, mergedStandIn } from '#page/views/jobs/merged';
import { processesView } from '#page/views/jobs/processes';

/** @type {Feature} */
export default {
    views: [imbalanceView, processesView],
    heading,
    alerts: ({ data: { outcome } }) => outcome?.doubts,
    notice: mergedNotice,
    standIn: mergedStandIn,
    summary: { cards: outlierRanks },
};
