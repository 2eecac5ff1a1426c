// A metric by place. The model says which frame answers for each call path, which of its callers are
// worth naming and which library call it makes. This adds the rows up under the page's filters.
import { share } from '#page/model/units';

const CALLERS_SHOWN = 3;

/** @typedef {{node: number, weight: number}} Weighed */

const weightOf = (/** @type {Weighed[]} */ paths) =>
    paths.reduce((sum, { weight }) => sum + weight, 0);

/** The key with the most weight, its paths and their weight.
 * @param {Weighed[]} paths @param {(node: number) => number} keyOf */
function heaviest(paths, keyOf) {
    /** @type {Map<number, number>} */
    const weights = new Map();
    let key = 0;
    for (const { node, weight } of paths) {
        const own = keyOf(node);
        const sum = (weights.get(own) ?? 0) + weight;
        weights.set(own, sum);
        if (sum > (weights.get(key) ?? 0)) key = own;
    }
    const kept = paths.filter(({ node }) => keyOf(node) === key);
    return { key, kept, weight: weights.get(key) ?? 0 };
}

export class Places {
    /** @param {import('#page/model/scope').Scope} scope @param {Metric} metric
     * @param {(row: number) => boolean} [keep] chooses among the profile's rows */
    constructor(scope, metric, keep = () => true) {
        const { profile } = scope;
        const { rowNode, frame, framePlace } = profile;
        this.scope = scope;
        this.metric = metric;
        this.sites = profile.sites(metric, scope.folded);
        this.byPath = scope.aggregate(metric, profile.size, (row) =>
            keep(row) ? rowNode[row] : -1,
        );
        this.nodes = this.byPath.rows();
        /** For each of `nodes`. */
        this.frames = this.nodes.map((node) => framePlace[frame[this.sites[node]]]);
        /** By frame. */
        this.sums = this.byPath.pick(this.nodes).regroup(this.frames, framePlace.length);
        /** Positions in `nodes`, once they are needed. @type {number[][]} */
        this.byFunction = [];
    }

    /** The call paths that end in a function, or in one place of it.
     * @param {number} id @param {number} [frame] @returns {Weighed[]} */
    pathsOf(id, frame) {
        const { nodes, frames, byPath } = this;
        const { frameFunction } = this.scope.profile;
        if (!this.byFunction.length)
            frames.forEach((own, index) =>
                (this.byFunction[frameFunction[own]] ??= []).push(index),
            );
        return (this.byFunction[id] ?? [])
            .filter((index) => frame === undefined || frames[index] === frame)
            .map((index) => ({ node: nodes[index], weight: Math.abs(byPath.value(nodes[index])) }));
    }

    /** A share, unless it is nearly all of the part before it, rounded as in the tool's sites.c.
     * @param {number} weight @param {number} before @param {number} whole */
    shareIfLess(weight, before, whole) {
        if (!this.metric.additive || weight >= before - whole / 200) return undefined;
        return share(Math.trunc((1000 * weight) / whole), 1000);
    }

    /** The library call that has most of these paths' figures. @param {Weighed[]} paths */
    call(paths) {
        const { profile, folded } = this.scope;
        const calls = profile.attribution('calls', this.metric, folded);
        const { key, weight } = heaviest(paths, (node) => calls[node] ?? 0);
        const label = profile.data.attribution?.callLabels[key];
        const part = this.shareIfLess(weight, weightOf(paths), weightOf(paths));
        return label && part ? `${label} (${part})` : label;
    }

    /** A place with its main library call and callers. @param {number} frame @returns {CallPath} */
    path(frame) {
        const { metric, sites } = this;
        const { profile, folded } = this.scope;
        const paths = this.pathsOf(profile.frameFunction[frame], frame);
        const whole = weightOf(paths);
        const levels = profile.attribution('callers', metric, folded);
        const cursor = new Map(paths.map(({ node }) => [node, sites[node]]));
        const frames = [frame];
        /** @type {CallPath['shares']} */
        const shares = [undefined];
        let main = { kept: paths, weight: whole };
        while (frames.length <= CALLERS_SHOWN) {
            for (const { node } of main.kept) {
                let at = cursor.get(node) ?? 0;
                if (!levels[at]) at = 0;
                for (let up = levels[at]; up > 0; up--) at = profile.parent[at];
                cursor.set(node, at);
            }
            const next = heaviest(main.kept, (node) => profile.function[cursor.get(node) ?? 0]);
            if (!next.key) break;
            frames.push(profile.frame[cursor.get(next.kept[0].node) ?? 0]);
            shares.push(this.shareIfLess(next.weight, main.weight, whole));
            main = next;
        }
        const { node } = main.kept.reduce((a, b) => (b.weight > a.weight ? b : a));
        return { node: sites[node], frames, shares, call: this.call(paths) };
    }
}
