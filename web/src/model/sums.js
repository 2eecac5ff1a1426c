// One metric's figures, with a row for each node, function or anything else. A row holds the stored
// metrics behind the figure, so a ratio or a maximum is still right after rows are combined.

/** @type {Record<Combine, (a: number, b: number) => number>} */
const COMBINE = { sum: (a, b) => a + b, max: Math.max, min: Math.min };
const NEUTRAL = { sum: 0, max: 0, min: Infinity };
const stack = new Float64Array(64);

export class Sums {
    /**
     * @param {Metric} metric
     * @param {Combine[]} combines for each stored metric in `formula`, and then in `before`
     * @param {number} size
     */
    constructor(metric, combines, size) {
        this.metric = metric;
        this.combines = combines;
        this.size = size;
        this.slots = combines.map((how) => {
            const slot = new Float64Array(size);
            return NEUTRAL[how] ? slot.fill(NEUTRAL[how]) : slot;
        });
    }

    /**
     * Combines each of `values` into the row that `keys` gives for it, unless that is negative.
     * @param {number} slot @param {ArrayLike<number>} keys @param {Float64Array} values
     */
    absorb(slot, keys, values) {
        const to = this.slots[slot];
        const combine = COMBINE[this.combines[slot]];
        const adds = this.combines[slot] === 'sum';
        for (let i = 0; i < values.length; i++) {
            const row = keys[i];
            if (row >= 0) to[row] = adds ? to[row] + values[i] : combine(to[row], values[i]);
        }
    }

    /** @param {ArrayLike<number>} keys the new row of each row, or -1 @param {number} size */
    regroup(keys, size) {
        const sums = new Sums(this.metric, this.combines, size);
        this.slots.forEach((values, slot) => sums.absorb(slot, keys, values));
        return sums;
    }

    /** The given rows alone, in that order. @param {number[]} rows */
    pick(rows) {
        const sums = new Sums(this.metric, this.combines, rows.length);
        this.slots.forEach((values, slot) =>
            rows.forEach((row, i) => {
                sums.slots[slot][i] = values[row];
            }),
        );
        return sums;
    }

    /** One row that takes in the given ones. @param {ArrayLike<number>} rows */
    over(rows) {
        const sums = new Sums(this.metric, this.combines, 1);
        this.slots.forEach((values, slot) => {
            const combine = COMBINE[this.combines[slot]];
            let total = sums.slots[slot][0];
            for (let i = 0; i < rows.length; i++) total = combine(total, values[rows[i]]);
            sums.slots[slot][0] = total;
        });
        return sums;
    }

    /** From each node's own figures to its subtree's. @param {Int32Array} parent */
    inclusive(parent) {
        const sums = new Sums(this.metric, this.combines, this.size);
        sums.slots.forEach((values, slot) => {
            values.set(this.slots[slot]);
            accumulateUp(values, parent, this.combines[slot]);
        });
        return sums;
    }

    /** The rows in which anything was recorded. */
    rows() {
        const used = new Uint8Array(this.size);
        this.slots.forEach((values, slot) => {
            const neutral = NEUTRAL[this.combines[slot]];
            for (let row = 0; row < used.length; row++) if (values[row] !== neutral) used[row] = 1;
        });
        const rows = [];
        for (let row = 0; row < used.length; row++) if (used[row]) rows.push(row);
        return rows;
    }

    /** The rows that show a figure, largest first; in a comparison, the largest change. */
    ranked() {
        return this.rows()
            .filter((row) => this.value(row) || this.before(row))
            .map((row) => [row, Math.abs(this.change(row))])
            .sort((a, b) => b[1] - a[1])
            .map(([row]) => row);
    }

    value(row = 0) {
        return this.evaluate(this.metric.formula, 0, row);
    }

    /** The old figure in a comparison, and otherwise 0. */
    before(row = 0) {
        return this.metric.before
            ? this.evaluate(this.metric.before, this.slots.length - 1, row)
            : 0;
    }

    change(row = 0) {
        return this.value(row) - this.before(row);
    }

    /** @param {Formula} formula @param {number} slot its first @param {number} row */
    evaluate(formula, slot, row) {
        let depth = 0;
        let recorded = false;
        for (let i = 0; i < formula.length; i++) {
            const operation = formula[i][0];
            if (operation === 'm') {
                const word = this.slots[slot][row];
                const present = word !== NEUTRAL[this.combines[slot++]];
                recorded ||= present;
                stack[depth++] = present ? word : 0;
            } else if (operation === 'n') {
                stack[depth++] = formula[i][1];
            } else {
                depth--;
                stack[depth - 1] = apply(operation, stack[depth - 1], stack[depth]);
            }
        }
        return recorded ? stack[0] : 0;
    }
}

/** @param {string} operation @param {number} a @param {number} b */
function apply(operation, a, b) {
    if (operation === '+') return a + b;
    if (operation === '-') return a - b;
    if (operation === '*') return a * b;
    return b ? Math.trunc(a / b) : 0;
}

/** Combines each node's value into its parent's, leaves first.
 * @param {Float64Array} values @param {Int32Array} parent @param {Combine} how */
export function accumulateUp(values, parent, how) {
    const combine = COMBINE[how];
    const adds = how === 'sum';
    for (let node = values.length - 1; node > 0; node--) {
        const above = parent[node];
        values[above] = adds ? values[above] + values[node] : combine(values[above], values[node]);
    }
    return values;
}
