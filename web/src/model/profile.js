// The embedded data, unpacked into arrays.

const FOLD_BITS = 2;

/** The bit of a step that says whether the metric folds its node.
 * @param {Metric} metric @param {boolean} folded */
const foldBit = (metric, folded) => (!folded ? 0 : metric.sized ? 1 : 2);

/** Turns differences into the values that they lead to. @param {Int32Array} gaps */
function accumulate(gaps) {
    for (let i = 1; i < gaps.length; i++) gaps[i] += gaps[i - 1];
    return gaps;
}

export class Profile {
    /** @param {Data} data @param {Uint8Array} packed */
    constructor(data, packed) {
        this.data = data;
        this.packed = packed;
        /** It compares two profiles, and has no processes or threads. */
        this.isComparison = 'diff' in data;
        this.functions = data.functions;
        this.processes = data.processes ?? [];
        this.threads = data.threads ?? [];
        this.frameFunction = this.ids(data.frames.function);
        this.frameFile = this.ids(data.frames.file);
        this.frameLine = this.ids(data.frames.line);
        this.frameInlined = this.ids(data.frames.inlined);
        this.framePlace = this.ids(data.frames.place).map((back, id) => id - back);

        // A node's subtree is the nodes from itself up to, but without, its `end`.
        this.frame = this.ids(data.tree.frames);
        this.size = this.frame.length;
        this.steps = this.ids(data.tree.steps);
        this.parent = new Int32Array(this.size);
        this.end = new Int32Array(this.size).fill(this.size);
        this.function = new Int32Array(this.size);
        this.linkTree();

        const { rows } = data;
        this.rowNode = rows ? accumulate(this.ids(rows.nodeGaps)) : this.frame.map((_, id) => id);
        this.rowThread = rows ? this.ids(rows.threads) : new Int32Array(this.size);
        this.rowTag = rows ? this.ids(rows.tags) : this.rowThread;
        this.stored = data.stored.map(({ combine, rowGaps, values }) => ({
            combine,
            rows: accumulate(this.ids(rowGaps)),
            values: this.numbers(values),
        }));
        /** @type {Map<number, Int32Array>} */
        this.foldings = new Map();
        /** @type {Map<Packed, Int32Array>} */
        this.unpacked = new Map();
    }

    linkTree() {
        const { parent, end, steps, frame, frameFunction, function: functions } = this;
        for (let node = 1; node < this.size; node++) {
            let above = node - 1;
            for (let climb = steps[node] >> FOLD_BITS; climb > 0; climb--) {
                end[above] = node;
                above = parent[above];
            }
            parent[node] = above;
            functions[node] = frameFunction[frame[node]];
        }
    }

    /** @param {Packed} column */
    ids(column) {
        return unpack(this.packed, column[0], new Int32Array(column[1]));
    }

    /** @param {Packed} column */
    numbers(column) {
        return unpack(this.packed, column[0], new Float64Array(column[1]));
    }

    /**
     * For each node, the one that its figures are attributed to: itself, or a caller of its wrappers.
     * @param {Metric} metric @param {boolean} folded
     */
    sites(metric, folded) {
        const bit = foldBit(metric, folded);
        const known = this.foldings.get(bit);
        if (known) return known;
        const { parent, steps } = this;
        const sites = new Int32Array(this.size);
        for (let node = 1; node < sites.length; node++) {
            sites[node] = steps[node] & bit ? sites[parent[node]] : node;
        }
        this.foldings.set(bit, sites);
        return sites;
    }

    /** A column of `data.attribution`, unpacked when it is first needed.
     * @param {'callers' | 'calls'} name @param {Metric} metric @param {boolean} folded */
    attribution(name, metric, folded) {
        const bit = foldBit(metric, folded);
        const columns = this.data.attribution?.[name] ?? [];
        const column = columns[bit];
        if (!column) return new Int32Array(0);
        let values = this.unpacked.get(column);
        if (values) return values;
        values = this.ids(column);
        for (const earlier of name === 'callers' ? columns.slice(0, bit) : []) {
            const base = earlier ? this.ids(earlier) : [];
            for (let node = 0; node < base.length; node++) values[node] += base[node];
        }
        this.unpacked.set(column, values);
        return values;
    }

    /** The nodes from this one up to, but without, the root. @param {number} node */
    stack(node) {
        const nodes = [];
        for (; node; node = this.parent[node]) nodes.push(node);
        return nodes;
    }
}

/**
 * Reads zigzag integers of seven bits a byte.
 * @template {Int32Array | Float64Array} T
 * @param {Uint8Array} bytes @param {number} at @param {T} values
 */
function unpack(bytes, at, values) {
    for (let i = 0; i < values.length; i++) {
        let byte = bytes[at++];
        const negative = byte & 1;
        let value = (byte & 127) >> 1;
        for (let scale = 64; byte & 128; scale *= 128) {
            byte = bytes[at++];
            value += (byte & 127) * scale;
        }
        values[i] = negative ? -value - 1 : value;
    }
    return values;
}

/** @param {string} base64 of gzip, of JSON, a zero byte and the packed columns */
export async function loadProfile(base64) {
    const text = atob(base64);
    const gzip = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) gzip[i] = text.charCodeAt(i);
    const stream = new ReadableStream({
        start(controller) {
            controller.enqueue(gzip);
            controller.close();
        },
    }).pipeThrough(new DecompressionStream('gzip'));
    // Firefox logs an error of its own if a Response reads a damaged stream.
    const chunks = [];
    for (let reader = stream.getReader(), next; !(next = await reader.read()).done;)
        chunks.push(next.value);
    const bytes = new Uint8Array(await new Blob(chunks).arrayBuffer());
    const split = bytes.indexOf(0);
    const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
    return new Profile(data, bytes.subarray(split + 1));
}
