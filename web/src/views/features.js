// The only list of the page's features, in the order of their tabs. See types.d.ts.

const modules = await Promise.all([
    import('#page/views/summary/index'),
    import('#page/views/general/index'),
    import('#page/views/heap/index'),
    import('#page/views/lifetimes/index'),
    import('#page/views/leaks/index'),
    import('#page/views/timeline/index'),
    import('#page/views/touch/index'),
    import('#page/views/resident/index'),
    import('#page/views/time/index'),
    import('#page/views/io/index'),
    import('#page/views/mmap/index'),
    import('#page/views/jobs/index'),
    import('#page/views/diff/index'),
]);

/** @type {Feature[]} */
export const FEATURES = modules.map((module) => module.default);
