// Reads and writes. The general views show their metrics.

/** @type {Feature} */
export default { metricTitles: { read_bytes: 'Read', written_bytes: 'Written' } };
