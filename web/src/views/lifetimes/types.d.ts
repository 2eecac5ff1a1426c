interface Data {
    lifetimes?: {
        /** For each class of lifetime. The first `shortClasses` are short-lived. */
        labels: string[];
        shortClasses: number;
        /** The call paths that free blocks, or null for an unknown one. */
        frees: ([folded: CallPath, unfolded: CallPath] | null)[];
        /** A row is the freed blocks of one node and thread that ended alike. */
        nodes: Packed;
        threads: Packed;
        classes: Packed;
        freedAt: Packed;
        counts: Packed;
    };
}
