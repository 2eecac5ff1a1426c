// Sampled time. The general views show its metrics.

/** @type {Feature} */
export default {
    metricTitles: { cpu_time: 'CPU time', real_time: 'Real time', block_time: 'Time blocked' },
};
