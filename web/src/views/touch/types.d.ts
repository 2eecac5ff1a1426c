interface Data {
    touches?: Touches;
}

interface Touches {
    watched: boolean;
    marks: number;
    /** ", all on NUMA node 0" or the like, to follow the total. */
    where: string;
    origins: Origin[];
    /** The process of each origin of large objects that is only counted in `rest`. */
    omitted: number[];
    /** The first touches of all other objects, by where those were made. */
    rest: TouchPlaces;
    /** For each thread, its place in the order in which its process made them. */
    threadNumbers: Packed;
}

interface Origin {
    kind: string;
    process: number;
    path: LabelledPath;
    bytes: number;
    /** "in 2 large blocks" */
    objects: string;
    untouched: number;
    untouchedMarks: number;
    /** The terminal's sentences. The first holds only while every thread is kept. */
    who: string | null;
    residency: string | null;
    threads: {
        thread: number;
        bytes: number;
        nodes: string;
        cpus: string;
        from: number;
        to: number;
    }[];
    places: TouchPlaces;
    pictures: Picture[];
    picturesOmitted: boolean;
}

interface TouchPlaces {
    paths: LabelledPath[];
    /** Three numbers a row: a place, a thread and its bytes. The place after the last path stands
     * for all others. */
    rows: Packed;
}

/** Five numbers a cell: pages, touched, resident, and its owner as a thread and as a NUMA node. An
 * owner is -1 if it is unknown, and -2 if there are several. */
interface Picture {
    size: number;
    pageSize: number;
    settled: boolean;
    cells: Packed;
}
