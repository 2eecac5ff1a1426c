// The data that cairn embeds in every page. Ids are positions in lists; times are nanoseconds.
// A feature adds its own keys to these interfaces in the types.d.ts of its folder under views/.

/** Where a column of integers starts among the packed bytes, and how many it holds. */
type Packed = [number, number];
type Unit = 'count' | 'bytes' | 'nanoseconds';
/** Postfix: 'm' pushes a stored metric, 'n' a number, and + - * / combine two values. */
type Formula = [string, number][];
type Combine = 'sum' | 'max' | 'min';

interface Data {
    version: string;
    /** The metric and the view that the command asked for. */
    metric: string | null;
    view: string | null;
    /** The command's own filters, in words. */
    only: string | null;
    functions: ProgramFunction[];
    files: string[];
    sources?: (string | null)[];
    frames: { function: Packed; file: Packed; line: Packed; inlined: Packed };
    /** In depth-first order. A step is the levels to climb before a node, then two folding bits. */
    tree: { frames: Packed; steps: Packed; cut: number };
    /** A row is a node, a thread and a size class plus 1. Without this, each node is one row. */
    rows?: { nodeGaps: Packed; threads: Packed; tags: Packed };
    stored: { combine: Combine; rowGaps: Packed; values: Packed }[];
    metrics: Metric[];
    heaps: Heap[];
    processes?: (Process | null)[];
    threads?: (Thread | null)[];
    /** In a merged file, one process of each process group. Rows name group n as thread
     * `threads.length + n`. */
    pools?: number[];
}

interface ProgramFunction {
    name: string;
    /** With template arguments, if that differs. */
    full?: string;
    module: string;
    synthetic?: boolean;
    library?: boolean;
}

interface Metric {
    name: string;
    /** Not embedded: the shell sets it from the features' `metricTitles`, or to the name. */
    title: string;
    description: string;
    event: string;
    heap: string;
    unit: Unit;
    additive: boolean;
    sized: boolean;
    /** The bytes between samples, if its estimates have margins. */
    period?: number;
    /** What widens the margin of a sampled peak: see the tool's margin.c. */
    peak?: { processes: number; turnover: number; bias: number };
    formula: Formula;
    /** In a comparison, the old profile's figure. */
    before?: Formula;
    /** For each process; -1 if it does not have the metric. */
    marks: Packed;
}

interface Process {
    pid: number;
    program: string;
    command: string;
    host: string;
    rank: number;
    ending: string;
    /** It was killed, crashed or still runs, so its figures stop early. */
    cutShort: boolean;
    /** In milliseconds since 1970. */
    started: number;
    duration: number;
    residentPeak: number;
    successor: number;
    /** It began as a copy of its parent. */
    forked: boolean;
    partial: boolean;
    /** The process group that has its call paths, if it is whole in this page. */
    pool?: number;
}

interface Thread {
    process: number;
    tid: number;
    name: string;
    members: number;
    main: boolean;
}
interface Notice {
    text: string;
    warns: boolean;
}
/** A node of the tree, and the innermost frames to which it is attributed. */
interface CallPath {
    node: number;
    frames: number[];
}

interface Heap {
    name: string;
    /** The metric that is shown first. */
    lead: string | null;
}

/** What is shown, as the URL's fragment keeps it. */
type State = Record<string, string | undefined>;
