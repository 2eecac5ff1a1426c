interface Data {
    /** `doubts` are the reasons why the comparison may mislead. */
    diff?: { old: DiffSide; new: DiffSide; leftOut: string[]; coarse: string[]; doubts: string[] };
}

interface DiffSide {
    location: string;
    command: string;
    notices: Notice[];
    suppressed: string | null;
}
