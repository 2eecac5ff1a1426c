interface Heap {
    /** The first is of all processes. */
    timelines?: Timeline[];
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
