interface Data {
    lifetimes?: {
        /** For each class of lifetime. The first `shortClasses` are short-lived. */
        labels: string[];
        shortClasses: number;
        /** The call paths that free blocks, or null for an unknown one. `leaf` is the innermost frame
         * when nothing is folded. */
        frees: ((CallPath & { leaf: number }) | null)[];
        /** A row is the freed blocks of one node and thread that ended alike. */
        nodes: Packed;
        threads: Packed;
        classes: Packed;
        freedAt: Packed;
        counts: Packed;
    };
}
