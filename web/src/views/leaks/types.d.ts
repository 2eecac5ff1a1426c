interface Heap {
    /** What suppressions took out of the figures. */
    suppressed?: string | null;
}
