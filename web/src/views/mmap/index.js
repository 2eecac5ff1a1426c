// The program's own mappings. The general views show their metrics.

/** @type {Feature} */
export default {
    metricTitles: {
        still_mapped_bytes: 'Still mapped',
        mapped_bytes: 'Mapped',
        unmapped_bytes: 'Unmapped',
    },
};
