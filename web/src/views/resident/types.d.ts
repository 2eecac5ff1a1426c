interface Data {
    resident?: { labels: string[]; processes: ResidentProcess[] };
}

interface Heap {
    /** Anonymous memory that the heap does not account for. */
    outside?: { bytes: number; anonymous: number; lowerBound: boolean } | null;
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
