// A metric by place. The model says which frame answers for each call path, which of its callers are
// worth naming and which library call it makes. This adds the rows up under the page's filters.
import { share } from '#page/model/units';

/** @typedef {{node: number, weight: number}} Weighed */

/** Only a comparison has none, and it lists no places here.
 * @param {import('#page/model/profile').Profile} profile */
const limitsOf = ({ data }) => /** @type {ChainLimits} */ (data.attribution);

const weightOf = (/** @type {Weighed[]} */ paths) =>
    paths.reduce((sum, { weight }) => sum + weight, 0);

/** The key with the most weight, its paths and their weight. Ties go by name, as in the tool.
 * @param {Weighed[]} paths @param {(node: number) => number | string} keyOf 0 for none
 * @param {(key: any) => string} nameOf */
function heaviest(paths, keyOf, nameOf) {
    /** @type {Map<number | string, number>} */
    const weights = new Map();
    /** @type {number | string} */
    let key = 0;
    for (const { node, weight } of paths) {
        const own = keyOf(node);
        const sum = (weights.get(own) ?? 0) + weight;
        weights.set(own, sum);
        const most = weights.get(key) ?? 0;
        if (sum > most || (sum === most && key && (!own || nameOf(own) < nameOf(key)))) key = own;
    }
    const kept = paths.filter(({ node }) => keyOf(node) === key);
    return { key, kept, weight: weights.get(key) ?? 0 };
}

/** A share, unless it is nearly all of the part before it.
 * @param {ChainLimits} limits @param {number} weight @param {number} before @param {number} whole */
const shareIfLess = ({ negligiblePart }, weight, before, whole) =>
    weight < before - whole / negligiblePart
        ? share(Math.trunc((1000 * weight) / whole), 1000)
        : undefined;

/** @param {ChainLimits} limits @param {Weighed[]} paths
 * @param {(node: number) => string | null | undefined} callOf @param {boolean} additive */
function mainCall(limits, paths, callOf, additive) {
    const whole = weightOf(paths);
    const { key, weight } = heaviest(paths, (node) => callOf(node) || 0, String);
    if (!key || limits.leastCallPart * weight < whole) return undefined;
    const part = additive && shareIfLess(limits, weight, whole, whole);
    return part ? `${key} (${part})` : String(key);
}

/** Follows the heaviest caller at each step, and gives the paths that pass through them all.
 * @param {import('#page/model/profile').Profile} profile @param {number} frame where they end
 * @param {Weighed[]} paths @param {(node: number, depth: number) => number} callerOf a frame, or 0
 * @param {boolean} additive */
function mainCallers(profile, frame, paths, callerOf, additive) {
    const { frameFunction, functions } = profile;
    const limits = limitsOf(profile);
    const whole = weightOf(paths);
    const frames = [frame];
    /** @type {CallPath['shares']} */
    const shares = [undefined];
    let main = { kept: paths, weight: whole };
    for (let depth = 1; depth <= limits.callersShown; depth++) {
        const next = heaviest(
            main.kept,
            (node) => frameFunction[callerOf(node, depth)],
            (id) => functions[id].name,
        );
        if (!next.key) break;
        frames.push(callerOf(next.kept[0].node, depth));
        shares.push(additive ? shareIfLess(limits, next.weight, main.weight, whole) : undefined);
        main = next;
    }
    return { frames, shares, kept: main.kept };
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

    /** The library call that has most of these paths' figures. @param {Weighed[]} paths */
    call(paths) {
        const { profile, folded } = this.scope;
        const calls = profile.attribution('calls', this.metric, folded);
        const labels = profile.data.attribution?.callLabels ?? [];
        return mainCall(
            limitsOf(profile),
            paths,
            (node) => labels[calls[node]],
            this.metric.additive,
        );
    }

    /** A place with its main library call and callers. @param {number} frame @returns {CallPath} */
    path(frame) {
        const { metric, sites } = this;
        const { profile, folded } = this.scope;
        const paths = this.pathsOf(profile.frameFunction[frame], frame);
        const levels = profile.attribution('callers', metric, folded);
        const callerOf = (/** @type {number} */ node, /** @type {number} */ depth) => {
            let at = sites[node];
            for (; depth > 0; depth--) {
                if (!levels[at]) return 0;
                for (let up = levels[at]; up > 0; up--) at = profile.parent[at];
            }
            return profile.frame[at];
        };
        const { kept, ...chain } = mainCallers(profile, frame, paths, callerOf, metric.additive);
        const { node } = kept.reduce((a, b) => (b.weight > a.weight ? b : a));
        return { ...chain, node: sites[node], call: this.call(paths) };
    }
}

/** The same for call paths that the model described one by one, and that end in one place.
 * @param {import('#page/model/profile').Profile} profile @param {Map<CallPath, number>} weights
 * @returns {CallPath} */
export function mainPath(profile, weights) {
    const list = [...weights.keys()];
    const paths = [...weights.values()].map((weight, node) => ({ node, weight }));
    const { frames, shares } = mainCallers(
        profile,
        list[0].frames[0],
        paths,
        (node, depth) => list[node].frames[depth] ?? 0,
        true,
    );
    return {
        node: 0,
        frames,
        shares,
        call: mainCall(limitsOf(profile), paths, (node) => list[node].call, true),
    };
}
