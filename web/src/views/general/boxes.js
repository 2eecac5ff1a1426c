// The boxes of a flame graph. Only those that get drawn are ever made, so that the cost of a view
// follows the size of the window and not that of the profile.

/** The call paths that pass through one sequence of functions. */
export class Box {
    /** @param {Box | undefined} parent @param {number} id of the function */
    constructor(parent, id) {
        this.parent = parent;
        this.function = id;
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

    /** As the URL has it. */
    address() {
        return this.path()
            .map((box) => box.function)
            .join('.');
    }
}

export class Boxes {
    /** @param {import('#page/model/scope').Measure} measure @param {boolean} bottomUp */
    constructor(measure, bottomUp) {
        this.measure = measure;
        this.profile = measure.profile;
        this.bottomUp = bottomUp;
        this.root = new Box(undefined, 0);
        this.root.weight = measure.weight[0];
        this.root.nodes = bottomUp ? measure.leaves : [0];
        this.root.leaves = measure.leaves;
        /** Scratch space, by function. @type {(Box | undefined)[]} */
        this.found = new Array(this.profile.functions.length).fill(undefined);
    }

    /** Widest first. @param {Box} box */
    children(box) {
        if (box.children) return box.children;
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
        box.children = children.sort((a, b) => b.weight - a.weight);
        return children;
    }

    /** As much of an address as this graph has. @param {string} address */
    find(address) {
        let box = this.root;
        for (const id of address ? address.split('.').map(Number) : []) {
            const child = this.children(box).find((other) => other.function === id);
            if (!child) break;
            box = child;
        }
        return box;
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
        if (!this.bottomUp) {
            // Lines of the same functions that have no width in this metric count too.
            const wanted = box.path().map((step) => step.function);
            const depths = new Int32Array(size);
            for (let node = 1; node < size;) {
                const depth = (depths[node] = depths[parent[node]] + 1);
                const agrees = functions[node] === wanted[depth - 1];
                if (agrees && depth === wanted.length) flags.fill(1, node, end[node]);
                node = agrees && depth < wanted.length ? node + 1 : end[node];
            }
            return flags;
        }
        const wanted = box.path().map((step) => step.function);
        for (let leaf = 1; leaf < size; leaf++) {
            let depth = 0;
            for (let node = leaf; node && functions[node] === wanted[depth]; node = parent[node])
                depth++;
            flags[leaf] = Number(depth === wanted.length);
        }
        return flags;
    }
}
