interface Data {
    notices?: Notice[];
}

interface Heap {
    findings?: Finding[];
    allClear?: string | null;
    quality?: string;
    /** Why the heap's verdict does not cover all memory. */
    caveat?: string | null;
}

interface Finding {
    kind: string;
    tone: Tone;
    text: string;
    chain: string;
    advice: string;
    nextStep: string | null;
    /** Null if it is attributed to no call path. */
    place: { metric: string; frame: number } | null;
    /** What is lost only through this leak: in words, and as its largest places' stacks. */
    holds: string[];
    held: { bytes: number; node: number }[];
}
