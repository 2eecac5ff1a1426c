interface Data {
    /** What --from and --to chose, in the time of the whole run. */
    range?: [number, number];
}

interface Heap {
    /** The first is of all processes. */
    timelines?: Timeline[];
}

interface Timeline {
    processes: number[];
    /** When its first process started. Its own times count from then. */
    origin: number;
    hasHeap: boolean;
    hasResident: boolean;
    /** Without them there is no rate. */
    hasReadings: boolean;
    remark: string | null;
    peak: number;
    /** Columns hold differences, and a figure holds until the next point. */
    times: Packed;
    heap: Packed;
    resident: Packed;
    rate: Packed;
    /** The heap without the stacked rows. */
    rest: Packed;
    rows: { label: PathLabel; stacked: boolean; rate: string | null; bytes: Packed }[];
    growth?: Growth;
    counters: { name: string; values: [number, number][] }[];
    countersOmitted: number;
    kills: { time: number; text: string }[];
    killsOmitted: number;
    /** If there are several. A figure that was not recorded is -1. */
    hosts?: { name: string; processes: number; heap: number; time: number; resident: number }[];
    /** Within the command's range. A marker has no duration. */
    moments?: FirstRows<{ name: string; start: number; duration: number | null; heap: number }>;
    spans?: FirstRows<{
        name: string;
        kind: string;
        count: number;
        total: number;
        longest: number;
    }>;
    /** These are in the first alone. */
    events?: TimedEvent[];
    eventsOmitted?: number;
    byProcess?: string;
    ignoresThreads?: boolean;
}

interface FirstRows<Row> {
    rows: Row[];
    omitted: number;
}

/** The terminal's label, with the node and the frame to which it leads. */
interface PathLabel {
    text: string;
    node: number;
    frame: number;
}

interface Growth {
    /** A place grows enough to be a finding. */
    notable: boolean;
    /** It has one of these two. */
    title?: string;
    tooFew?: string;
    growing: {
        label: PathLabel;
        rate: string;
        bytesPerSecond: number;
        first: number;
        last: number;
        /** Among the timeline's. */
        row: number;
    }[];
    otherGrowing?: string;
    level: { label: PathLabel; holds: number; since: number }[];
    otherLevel?: { count: number; holds: number };
    remark?: string | null;
}

interface TimedEvent {
    kind: string;
    name: string;
    start: number;
    end: number;
    process: number;
    thread: number;
}
