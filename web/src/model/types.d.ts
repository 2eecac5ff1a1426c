// The data that src/views/html writes. Ids are positions in lists; times are nanoseconds.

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
    notices?: Notice[];
    processes?: (Process | null)[];
    threads?: (Thread | null)[];
    /** In a merged file, a process of each pool. Rows name pool n as thread `threads.length + n`. */
    pools?: number[];
    touches?: Touches;
    resident?: { labels: string[]; processes: ResidentProcess[] };
    diff?: { old: DiffSide; new: DiffSide; leftOut: string[]; coarse: string[]; doubts: string[] };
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
    description: string;
    event: string;
    heap: string;
    unit: Unit;
    additive: boolean;
    sized: boolean;
    /** The bytes between samples, if its estimates have margins. */
    period?: number;
    /** What widens the margin of a sampled peak: see src/model/margin.c. */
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
    /** In milliseconds since 1970. */
    started: number;
    duration: number;
    residentPeak: number;
    successor: number;
    /** It began as a copy of its parent. */
    forked: boolean;
    partial: boolean;
    /** The pool that has its call paths, if it is whole in this page. */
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
interface DiffSide {
    location: string;
    command: string;
    notices: Notice[];
    suppressed: string | null;
}
/** A node of the tree, and the innermost frames that answer for it. */
interface CallPath {
    node: number;
    frames: number[];
}

interface Heap {
    name: string;
    lead: string | null;
    findings?: Finding[];
    allClear?: string | null;
    quality?: string;
    /** Why the heap's verdict does not cover all memory. */
    caveat?: string | null;
    /** What suppressions took out of the figures. */
    suppressed?: string | null;
    /** Of the largest process, which `largest` names if there are several. */
    peak?: {
        bytes: number;
        marks: number;
        margin: number;
        time: number;
        error: number;
        processes: number;
        /** Whether totals and tables add up the peaks of several processes. */
        summed: boolean;
        largest: string | null;
    } | null;
    outside?: { bytes: number; anonymous: number; lowerBound: boolean } | null;
    /** The first is of all processes. */
    timelines?: Timeline[];
    imbalances?: { metric: string; marks: number; cohorts: Cohort[]; cohortsOmitted: number }[];
}

/** Ranks or processes that run one program, or the threads of one process. */
interface Cohort {
    kind: 'ranks' | 'processes' | 'threads';
    program: string;
    forked: boolean;
    /** For each peer: its process or thread, its figure, and 1 if it is an outlier. */
    ids: Packed;
    totals: Packed;
    outliers: Packed;
    median: number;
    total: Variation;
    hasPaths: boolean;
    paths: (Variation & { path: CallPath })[];
    pathsOmitted: number;
}

interface Variation {
    min: number;
    mean: number;
    max: number;
    deviation: number;
    holder: number;
}

interface Finding {
    kind: string;
    tone: 'bad' | 'warn' | 'info';
    text: string;
    chain: string;
    advice: string;
    nextStep: string | null;
    /** Null if no call path answers for it. */
    place: { metric: string; frame: number } | null;
    /** What hangs from a leak: in words, and its largest places' stacks. */
    holds: string[];
    held: { bytes: number; node: number }[];
}

interface Timeline {
    processes: number[];
    hasHeap: boolean;
    hasResident: boolean;
    /** Without them there is no rate, and the shares are from the peak and the end. */
    hasReadings: boolean;
    peak: number;
    times: Packed;
    heap: Packed;
    resident: Packed;
    rate: Packed;
    shares: { path: CallPath; bytes: Packed }[];
    counters: { name: string; values: [number, number][] }[];
    countersOmitted: number;
    events?: TimedEvent[];
    eventsOmitted?: number;
}

interface TimedEvent {
    kind: string;
    name: string;
    start: number;
    end: number;
    thread: number;
}

interface Touches {
    watched: boolean;
    marks: number;
    origins: Origin[];
    others: number;
    othersTouched: number;
}

interface Origin {
    kind: string;
    process: number;
    path: CallPath;
    count: number;
    bytes: number;
    touched: number;
    untouched: number;
    touchers: { path: CallPath; thread: number; bytes: number }[];
    pictures: Picture[];
}

/** Six numbers a cell: pages, touched, resident, thread, NUMA node, and bits for mixed ones. */
interface Picture {
    size: number;
    pageSize: number;
    settled: boolean;
    cells: Packed;
}

interface ResidentSplit {
    total: number;
    estimated: boolean;
    parts: number[];
    pinned?: number;
}
interface ResidentProcess {
    process: number;
    peak: ResidentSplit | null;
    end: ResidentSplit | null;
}

// What the page's own modules share.

/** The view, as the URL keeps it. */
type State = Record<string, string | undefined>;
type Child = Node | string | null | undefined | false | Child[];

interface View {
    id: string;
    title: string;
    available(profile: import('#page/model/profile').Profile): boolean;
    /** Which metrics can be chosen; without it the view has no such choice. */
    accepts?(metric: Metric, heap: Heap): boolean;
    searches?: boolean;
    /** The keys of the state whose changes `update` handles, with no new `render`. */
    updates?: string[];
    render(scope: import('#page/model/scope').Scope): Rendered;
}

interface Rendered {
    element: HTMLElement;
    /** Also called once the element is in the document. */
    update?(): void;
    /** Enter was pressed in the search box. */
    nextMatch?(): void;
}
