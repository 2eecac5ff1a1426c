interface Data {
    outcome?: {
        command: string;
        ending: string;
        duration: number;
        counts: string;
        /** The processes that were killed, crashed or still run, in sentences. */
        doubts: string[];
    };
}

interface Heap {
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
