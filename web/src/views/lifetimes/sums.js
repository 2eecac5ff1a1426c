// The model's rows of lifetimes, added up by place under the page's filters.

/** @typedef {{count: number, paths: Map<CallPath, number>}} Freer */
/** @typedef {{counts: number[], freers: Map<number, Freer>}} Lifetimes */

/**
 * By the frame of the place that allocated the blocks.
 * @param {import('#page/model/scope').Scope} scope @param {Metric} metric short_lived_count
 * @param {NonNullable<Data['lifetimes']>} data
 */
export function lifetimesByPlace(scope, metric, data) {
    const { profile, folded } = scope;
    const [nodes, threads, classes, freedAt] = [
        data.nodes,
        data.threads,
        data.classes,
        data.freedAt,
    ].map((column) => profile.ids(column));
    const counted = scope.counted(metric, true);
    const sites = profile.sites(metric, folded);
    /** @type {Map<number, Lifetimes>} */
    const places = new Map();
    profile.numbers(data.counts).forEach((count, row) => {
        if (!counted[threads[row]]) return;
        const frame = profile.framePlace[profile.frame[sites[nodes[row]]]];
        const place = places.get(frame) ?? { counts: data.labels.map(() => 0), freers: new Map() };
        places.set(frame, place);
        place.counts[classes[row]] += count;

        const path = data.frees[freedAt[row]]?.[folded ? 0 : 1];
        const key = path ? profile.framePlace[path.frames[0]] : 0;
        const freer = place.freers.get(key) ?? { count: 0, paths: new Map() };
        place.freers.set(key, freer);
        freer.count += count;
        if (path) freer.paths.set(path, (freer.paths.get(path) ?? 0) + count);
    });
    return places;
}
