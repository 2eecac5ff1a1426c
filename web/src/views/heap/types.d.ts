interface Heap {
    /** For each set of processes, that of its largest. */
    peaks?: {
        processes: number[];
        bytes: number;
        marks: number;
        margin: number;
        /** Whether totals and tables add up the peaks of several processes. */
        summed: boolean;
        /** When it was, and in which process. Null if the file cannot tell. */
        remark: string | null;
    }[];
}
