interface Data {
    touches?: Touches;
}

interface Touches {
    watched: boolean;
    marks: number;
    origins: Origin[];
    others: number;
    othersTouched: number;
}

interface Origin {
    kind: string;
    process: number;
    path: CallPath;
    count: number;
    bytes: number;
    touched: number;
    untouched: number;
    touchers: { path: CallPath; thread: number; bytes: number }[];
    pictures: Picture[];
}

/** Six numbers a cell: pages, touched, resident, thread, NUMA node, and bits for mixed ones. */
interface Picture {
    size: number;
    pageSize: number;
    settled: boolean;
    cells: Packed;
}
