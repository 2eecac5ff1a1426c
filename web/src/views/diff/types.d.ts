interface Data {
    diff?: {
        old: DiffSide;
        new: DiffSide;
        /** The reasons why the comparison may mislead, and then the lesser remarks. */
        doubts: string[];
        remarks: string[];
        /** Ratios and maxima, which the page does not compare. */
        leftOut: string[];
        /** Whether any call path did. */
        changed: boolean;
        changes: DiffChanges[];
    };
}

interface DiffSide {
    location: string;
    command: string;
    notices: Notice[];
}

/** The places where one metric changed, largest change first. */
interface DiffChanges {
    metric: string;
    /** A row with no node sums the places that are left out. */
    places: { label: string; node: number; old: number; new: number }[];
}
