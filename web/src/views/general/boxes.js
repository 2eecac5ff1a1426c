// The boxes of a flame graph. Only those that get drawn are ever made, so that the cost of a view
// follows the size of the window and not that of the profile.
import { accumulateUp } from '#page/model/sums';

/** Fewer library frames in a row keep a box each. */
const SHORTEST_RUN = 4;

/** The call paths that pass through one sequence of functions. */
export class Box {
    /** @param {Box | undefined} parent @param {number} id of the function */
    constructor(parent, id) {
        this.parent = parent;
        this.function = id;
        /** The library functions before it that share its box. @type {number[]} */
        this.passed = [];
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.weight = 0;
        /** The nodes of the call tree that it stands for. @type {number[]} */
        this.nodes = [];
        /** Bottom-up: for each of `nodes`, the callee whose figures are followed. @type {number[]} */
        this.leaves = [];
        /** @type {Box[] | undefined} */
        this.children = undefined;
        /** @type {import('#page/model/sums').Sums | undefined} */
        this.sums = undefined;
    }

    /** From the root's child down to this one. */
    path() {
        const boxes = [];
        for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) boxes.push(box);
        return boxes.reverse();
    }

    /** Every function from the root's child down to this one. */
    functions() {
        return this.path().flatMap((box) => [...box.passed, box.function]);
    }

    /** As the URL has it. */
    address() {
        return this.functions().join('.');
    }

    /** @param {Uint8Array} marked for each function */
    has(marked) {
        return Boolean(marked[this.function]) || this.passed.some((id) => marked[id]);
    }
}

export class Boxes {
    /** @param {import('#page/model/scope').Measure} measure @param {boolean} bottomUp */
    constructor(measure, bottomUp) {
        this.measure = measure;
        this.profile = measure.profile;
        this.bottomUp = bottomUp;
        this.joinsRuns = measure.scope.folded && measure.metric.sized;
        this.root = new Box(undefined, 0);
        this.root.weight = measure.weight[0];
        this.root.nodes = bottomUp ? measure.leaves : [0];
        this.root.leaves = measure.leaves;
        /** Scratch space, by function. @type {(Box | undefined)[]} */
        this.found = new Array(this.profile.functions.length).fill(undefined);
    }

    /** Widest first. @param {Box} box */
    children(box) {
        if (!box.children) {
            box.children = this.split(box);
            // The first row of a bottom-up graph names the functions that answer for the figures.
            if (this.joinsRuns && (box.parent || !this.bottomUp))
                for (const child of box.children) this.joinRun(child);
        }
        return box.children;
    }

    /** Makes one box of a run of library frames that nothing branches from. @param {Box} box */
    joinRun(box) {
        const isLibrary = (/** @type {Box} */ { function: id }) =>
            this.profile.functions[id].library;
        if (!isLibrary(box)) return;
        const run = [box];
        for (let next = this.split(box); next.length === 1;) {
            const [only] = next;
            if (only.weight !== box.weight || !isLibrary(only)) break;
            next = this.split(only);
            if (next.length || this.bottomUp) run.push(only);
        }
        if (run.length < SHORTEST_RUN) return;
        const { function: id, nodes, leaves } = run[run.length - 1];
        const passed = run.slice(0, -1).map((step) => step.function);
        Object.assign(box, { function: id, nodes, leaves, passed });
    }

    /** A box for each function that comes next. @param {Box} box */
    split(box) {
        const { found } = this;
        const { function: functions, parent, end } = this.profile;
        const { weight, ownWeight } = this.measure;
        /** @type {Box[]} */
        const children = [];
        const add = (/** @type {number} */ node, /** @type {number} */ width) => {
            let child = found[functions[node]];
            if (!child)
                children.push((child = found[functions[node]] = new Box(box, functions[node])));
            child.weight += width;
            child.nodes.push(node);
            return child;
        };
        const { nodes, leaves } = box;
        for (let i = 0; i < nodes.length; i++) {
            if (this.bottomUp) {
                const caller = box.parent ? parent[nodes[i]] : nodes[i];
                if (caller) add(caller, ownWeight[leaves[i]]).leaves.push(leaves[i]);
                continue;
            }
            for (let callee = nodes[i] + 1; callee < end[nodes[i]]; callee = end[callee]) {
                if (weight[callee]) add(callee, weight[callee]);
            }
        }
        for (const child of children) found[child.function] = undefined;
        return children.sort((a, b) => b.weight - a.weight);
    }

    /** As much of an address as this graph has. @param {string} address */
    find(address) {
        let box = this.root;
        const ids = address ? address.split('.').map(Number) : [];
        for (let at = 0; at < ids.length; at += box.passed.length + 1) {
            const child = this.children(box).find(
                (other) => (other.passed[0] ?? other.function) === ids[at],
            );
            if (!child) break;
            box = child;
        }
        return box;
    }

    /** The boxes nearest the root that have a marked function, widest first. Each is found when it
     * is asked for. @param {Uint8Array} marked @returns {Generator<Box, undefined>} */
    *matching(marked) {
        const { size, parent, function: functions } = this.profile;
        const { weight, ownWeight } = this.measure;
        // Top-down, the matches' weight below each node; bottom-up, whether one is above it.
        const reach = new Float64Array(size);
        if (this.bottomUp) {
            for (let node = 1; node < size; node++)
                reach[node] = marked[functions[node]] || reach[parent[node]];
        } else {
            for (const node of this.measure.outermost(marked)) reach[node] = weight[node];
            accumulateUp(reach, parent, 'sum');
        }
        const bound = (/** @type {Box} */ box) =>
            box.has(marked)
                ? box.weight
                : box.nodes.reduce(
                      (sum, node, i) =>
                          sum + reach[node] * (this.bottomUp ? ownWeight[box.leaves[i]] : 1),
                      0,
                  );
        const queue = [{ box: this.root, most: Infinity }];
        for (let next; (next = queue.pop());) {
            if (next.box.has(marked)) {
                yield next.box;
                continue;
            }
            for (const box of this.children(next.box)) {
                const most = bound(box);
                if (most) queue.push({ box, most });
            }
            queue.sort((a, b) => a.most - b.most);
        }
    }

    /** @param {Box} box */
    title({ function: id, passed }) {
        return passed.length
            ? `${passed.length + 1} library frames`
            : this.profile.functions[id].name;
    }

    /** The box's figure, as one row. @param {Box} box */
    sums(box) {
        const { own, inclusive } = this.measure;
        box.sums ??= !box.parent
            ? inclusive.over([0])
            : this.bottomUp
              ? own.over(box.leaves)
              : inclusive.over(box.nodes);
        return box.sums;
    }

    /** A flag for each node whose own figures, in any metric, belong in the box. @param {Box} box */
    covered(box) {
        const { size, end, parent, function: functions } = this.profile;
        const flags = new Uint8Array(size);
        if (!box.parent) return flags.fill(1);
        const wanted = box.functions();
        if (!this.bottomUp) {
            // Lines of the same functions that have no width in this metric count too.
            const depths = new Int32Array(size);
            for (let node = 1; node < size;) {
                const depth = (depths[node] = depths[parent[node]] + 1);
                const agrees = functions[node] === wanted[depth - 1];
                if (agrees && depth === wanted.length) flags.fill(1, node, end[node]);
                node = agrees && depth < wanted.length ? node + 1 : end[node];
            }
            return flags;
        }
        for (let leaf = 1; leaf < size; leaf++) {
            let depth = 0;
            for (let node = leaf; node && functions[node] === wanted[depth]; node = parent[node])
                depth++;
            flags[leaf] = Number(depth === wanted.length);
        }
        return flags;
    }
}
