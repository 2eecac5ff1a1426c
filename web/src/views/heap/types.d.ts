interface Heap {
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
}
