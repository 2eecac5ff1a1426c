interface Data {
    resident?: {
        labels: string[];
        /** The first is of all processes. */
        sets: ResidentSet[];
        /** Why the parts follow no filter by thread or call path, and no choice of heap. */
        byProcess: string;
        allHeaps: string;
        /** The command's own filters keep only a part of some process. */
        splitsProcesses: boolean;
    };
}

interface Heap {
    /** Anonymous memory that the heap does not account for. */
    outside?: { bytes: number; anonymous: number; lowerBound: boolean } | null;
}

interface ResidentSplit {
    total: number;
    estimated: boolean;
    parts: number[];
}

interface ResidentSet {
    processes: number[];
    /** How many of them had figures. */
    summed: number;
    peak: ResidentSplit | null;
    end: ResidentSplit | null;
    peakTime: number;
    endName: string;
    /** Parts of what the allocator holds at the end. */
    details: { bytes: number; label: string }[];
    /** The metrics whose call paths are listed. */
    listings: { metric: string; heading: string }[];
    kills: string | null;
    remarks: string[];
}
