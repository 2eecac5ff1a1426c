interface Data {
    /** Only for a merged file, in which a filter on paths leaves no totals of single processes. */
    merged?: { hasProcessTotals: boolean };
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
    /** The metrics that the terminal compares. */
    compared?: string[];
    /** For the whole page, and then for sets of processes that the filters can choose. */
    imbalances?: { processes: number[]; metrics: Imbalance[] }[];
}

interface Imbalance {
    metric: string;
    marks: number;
    cohorts: Cohort[];
    cohortsOmitted: number;
    /** The first cohort has ranks that the default report names. */
    hasOddRanks: boolean;
}

/** Ranks or processes that run one program, or the threads of one process. */
interface Cohort {
    kind: 'ranks' | 'processes' | 'threads';
    program: string;
    forked: boolean;
    /** For each peer: its process or thread, and its figure. */
    ids: Packed;
    totals: Packed;
    /** Peers, the farthest from the median first. */
    outliers: Packed;
    median: number;
    total: Variation;
    hasPaths: boolean;
    paths: (Variation & { path: LabelledPath })[];
    pathsOmitted: number;
}

interface Variation {
    min: number;
    mean: number;
    max: number;
    deviation: number;
    holder: number;
}
