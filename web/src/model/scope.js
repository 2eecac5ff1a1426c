// The part of the profile that the filters keep, and its figures.
import { withPeakOf } from '#page/model/margin';
import { Sums, accumulateUp } from '#page/model/sums';
import { INCOMPLETE, UNKNOWN } from '#page/model/units';

/** The keys of the state that decide a scope. */
export const SCOPE_KEYS = ['heap', 'host', 'rank', 'process', 'thread', 'frames'];

/** @typedef {import('#page/model/profile').Profile} Profile */

/** @param {string | undefined} wanted @param {string | number} actual */
const allows = (wanted, actual) => !wanted || wanted === String(actual);

export class Scope {
    /** @param {Profile} profile @param {State} state
     * @param {Set<number>} [only] these processes */
    constructor(profile, state, only) {
        const { data, processes, threads } = profile;
        this.profile = profile;
        this.heap = data.heaps.find(({ name }) => name === state.heap) ?? data.heaps[0];
        this.folded = state.frames !== 'all';
        this.filtered = Boolean(state.host || state.rank || state.process || state.thread);
        this.byThread = Boolean(state.thread);
        const owner = state.thread && String(threads[Number(state.thread)]?.process);
        // A comparison has no processes or threads: one of each stands for all.
        this.processes = profile.isComparison
            ? [true]
            : processes.map(
                  (process, id) =>
                      process !== null &&
                      (!only || only.has(id)) &&
                      allows(state.process, id) &&
                      allows(owner, id) &&
                      allows(state.rank, process.rank) &&
                      allows(state.host, process.host),
              );
        this.threads = profile.isComparison
            ? [true]
            : threads.map(
                  (thread, id) =>
                      thread !== null && this.processes[thread.process] && allows(state.thread, id),
              );

        // A merged file has call paths only for whole process groups, such as all runs of a program.
        this.wholeGroups = (data.pools ?? []).map(() => true);
        threads.forEach((thread, id) => {
            const group = thread && processes[thread.process]?.pool;
            if (typeof group === 'number' && !this.threads[id]) this.wholeGroups[group] = false;
        });
        const hasPaths = processes
            .filter((_, id) => this.processes[id])
            .map((process) => !this.wholeGroups.length || this.wholeGroups[process?.pool ?? -1]);
        /** Some figures are under `<paths merged>`. */
        this.pathsMerged = !hasPaths.every(Boolean);
        this.hasSomePaths = hasPaths.some(Boolean);

        const ofHeap = data.metrics
            .filter(({ heap }) => heap === this.heap.name)
            .map((metric) => withPeakOf(metric, this.processes));
        this.processMarks = new Map(ofHeap.map((metric) => [metric, profile.ids(metric.marks)]));
        /** Those that were measured. */
        this.metrics = ofHeap.filter((metric) => !(this.marks(metric) & UNKNOWN));
        /** @type {Map<Metric, Measure>} */
        this.measures = new Map();
    }

    /** @param {string | null | undefined} name */
    metric(name) {
        return this.metrics.find((metric) => metric.name === name);
    }

    /** Whether the figures are estimated, incomplete or unknown. @param {Metric} metric */
    marks(metric) {
        let marks = 0;
        let known = false;
        this.processMarks.get(metric)?.forEach((own, process) => {
            if (!this.processes[process]) return;
            if (this.profile.processes[process]?.partial) marks |= INCOMPLETE;
            if (own < 0) return;
            known ||= !(own & UNKNOWN);
            marks |= own & UNKNOWN ? INCOMPLETE : own;
        });
        return known ? marks : UNKNOWN;
    }

    /** For each thread, and then each process group, whether its rows count.
     * @param {Metric} metric @param {boolean} grouped a whole group takes the place of its threads */
    counted(metric, grouped) {
        const {
            processes,
            threads,
            data: { pools: groups = [] },
        } = this.profile;
        const marks = this.processMarks.get(metric) ?? [];
        const known = (/** @type {number} */ process) =>
            marks[process] < 0 || !(marks[process] & UNKNOWN);
        const replaces = (/** @type {number | undefined} */ group) =>
            grouped && group !== undefined && this.wholeGroups[group];
        return Uint8Array.from(
            [
                ...this.threads.map((kept, id) => {
                    const process = threads[id]?.process ?? 0;
                    return kept && known(process) && !replaces(processes[process]?.pool);
                }),
                ...groups.map((process, group) => replaces(group) && known(process)),
            ],
            Number,
        );
    }

    /**
     * Adds up the kept rows of the profile.
     * @param {Metric} metric
     * @param {number} size
     * @param {(row: number) => number} key the row of the result, or -1 to leave it out
     * @param {boolean} [byThread] the key needs each row's own thread
     */
    aggregate(metric, size, key, byThread = false) {
        const { stored, rowThread } = this.profile;
        const counts = this.counted(metric, !byThread);
        const operands = [...metric.formula, ...(metric.before ?? [])]
            .filter(([operation]) => operation === 'm')
            .map(([, id]) => stored[id]);
        const sums = new Sums(
            metric,
            operands.map(({ combine }) => combine),
            size,
        );
        operands.forEach(({ rows, values }, slot) => {
            const keys = new Int32Array(rows.length);
            for (let i = 0; i < rows.length; i++) {
                keys[i] = counts[rowThread[rows[i]]] ? key(rows[i]) : -1;
            }
            sums.absorb(slot, keys, values);
        });
        return sums;
    }

    /** @param {Metric} metric */
    total(metric) {
        return this.aggregate(metric, 1, () => 0);
    }

    /** For each row of the profile, the node that it is attributed to. @param {Metric} metric */
    siteOfRow(metric) {
        const sites = this.profile.sites(metric, this.folded);
        const { rowNode } = this.profile;
        return (/** @type {number} */ row) => sites[rowNode[row]];
    }

    /** The figure of some call paths, whatever is folded.
     * @param {Metric} metric @param {Iterable<number>} nodes those in which the paths end */
    ofPaths(metric, nodes) {
        const { size, rowNode } = this.profile;
        const keys = new Int8Array(size).fill(-1);
        for (const node of nodes) keys[node] = 0;
        return this.aggregate(metric, 1, (row) => keys[rowNode[row]]).value();
    }

    /** @param {Metric} metric */
    measure(metric) {
        const measure = this.measures.get(metric) ?? new Measure(this, metric);
        if (this.measures.size > 2) this.measures.clear();
        this.measures.set(metric, measure);
        return measure;
    }
}

/** One metric over the call tree. */
export class Measure {
    /** @param {Scope} scope @param {Metric} metric */
    constructor(scope, metric) {
        const { profile } = scope;
        this.scope = scope;
        this.profile = profile;
        this.metric = metric;
        this.marks = scope.marks(metric);
        this.own = scope.aggregate(metric, profile.size, scope.siteOfRow(metric));
        this.inclusive = this.own.inclusive(profile.parent);
        this.total = this.inclusive.value(0);

        // Ratios and extremes do not add up to a width, so another metric of the event gives it.
        /** @type {Metric | undefined} */
        this.widthMetric = metric.additive
            ? metric
            : scope.metrics.find((other) => other.additive && other.event === metric.event);
        const widths =
            this.widthMetric && this.widthMetric !== metric
                ? scope.aggregate(this.widthMetric, profile.size, scope.siteOfRow(metric))
                : this.own;
        const weights = new Float64Array(profile.size);
        /** The nodes with a width of their own, in depth-first order. */
        this.leaves = widths.rows().filter((node) => {
            weights[node] = !this.widthMetric
                ? 1
                : Math.max(Math.abs(widths.value(node)), Math.abs(widths.before(node)));
            return weights[node] > 0;
        });
        this.ownWeight = weights;
        this.weight = accumulateUp(weights.slice(), profile.parent, 'sum');
    }

    /**
     * Each label's figures with its callees'. A path that meets a label twice counts once.
     * @param {Int32Array} labels for each node @param {number} count of labels
     */
    totalsBy(labels, count) {
        const { end, size } = this.profile;
        const coveredUntil = new Int32Array(count);
        const keys = new Int32Array(size).fill(-1);
        for (let node = 1; node < size; node++) {
            if (node < coveredUntil[labels[node]]) continue;
            coveredUntil[labels[node]] = end[node];
            keys[node] = labels[node];
        }
        return this.inclusive.regroup(keys, count);
    }

    /** The outermost nodes of the marked functions. @param {Uint8Array} marked */
    outermost(marked) {
        const { end, size, function: functions } = this.profile;
        const nodes = [];
        for (let node = 1; node < size;) {
            const found = marked[functions[node]];
            if (found && this.weight[node]) nodes.push(node);
            node = found ? end[node] : node + 1;
        }
        return nodes;
    }
}
