// The data that cairn embeds in every page. Ids are positions in lists; times are nanoseconds.
// A feature adds its own keys to these interfaces in the types.d.ts of its folder under views/.

/** Where a column of integers starts among the packed bytes, and how many it holds. */
type Packed = [number, number];
type Unit = 'count' | 'bytes' | 'nanoseconds';
/** Postfix: 'm' pushes a stored metric, 'n' a number, and + - * / combine two values. */
type Formula = [string, number][];
type Combine = 'sum' | 'max' | 'min';

/** How much a place's label tells. A part is one in so many of the place's figure. */
interface ChainLimits {
    callersShown: number;
    /** What a call or a caller may lack and yet show no share. */
    negligiblePart: number;
    /** What a library call must have to be named. */
    leastCallPart: number;
}

interface Data {
    version: string;
    /** The metric and the view that the command asked for. */
    metric: string | null;
    view: string | null;
    /** The command's own filters, in words. */
    only: string | null;
    functions: ProgramFunction[];
    files: string[];
    /** For each file, as much of its path's end as sets it apart from the others. */
    fileLabels: string[];
    /** By frame: the parameters of an overload that has no line. */
    overloads: Record<number, string | undefined>;
    sources?: (string | null)[];
    /** `place` is the distance back to the one frame that stands for all those of a function's line. */
    frames: { function: Packed; file: Packed; line: Packed; inlined: Packed; place: Packed };
    /** In depth-first order. A step is the levels to climb before a node, then two folding bits. */
    tree: { frames: Packed; steps: Packed; cut: number };
    /** What the model says of each node; a comparison has none. Each list has one column for no
     * folding, and one for each folding bit. `callers` has the levels up to the nearest caller that
     * is worth naming, or 0, each column as its difference from the one before.
     * `calls` has the library call that its folded frames make. */
    attribution?: {
        callers: Packed[];
        calls: (Packed | null)[];
        callLabels: string[];
    } & ChainLimits;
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
    /** The end of `name` that is never cut, if it has a scope or a binary's name before that. */
    brief?: string;
    /** It has no symbol, and is named after its binary. */
    unnamed?: boolean;
    /** Another binary has a function of this name. */
    namesake?: boolean;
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
    /** The metric that counts the blocks of these bytes. */
    counter?: string;
    /** The bytes between samples, if its estimates have margins. */
    period?: number;
    /** What each process adds to the margin of a sampled peak: see the tool's margin.c. */
    peaks?: [process: number, turnover: number, bias: number][];
    /** The sum of those that a scope keeps. */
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
    /** What the folded frames tell: std::vector<Order>::push_back. */
    call?: string | null;
    /** For each frame, its share if the figures have other callers too. */
    shares?: (string | undefined)[];
}
/** A whole call path, innermost first. The frames before `site` are folded into that one. */
interface Stack {
    frames: number[];
    site: number;
    call?: string | null;
    /** The site's node of the tree. */
    node: number;
}

interface Heap {
    name: string;
    /** The metric that is shown first. */
    lead: string | null;
    /** The metrics that stand for their events, with `lead` first. */
    leads: string[];
}

/** What is shown, as the URL's fragment keeps it. */
type State = Record<string, string | undefined>;
