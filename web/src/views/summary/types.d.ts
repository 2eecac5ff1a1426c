interface Data {
    notices?: Notice[];
}

interface Heap {
    findings?: Finding[];
    /** For each set of processes, all of them first: that nothing leaked, or why that is unsure. */
    verdicts?: { processes: number[]; allClear: string | null; caveat: string | null }[];
    quality?: string;
}

interface StackFigure {
    value: number;
    unit: Unit;
    marks: number;
}

interface Finding {
    kind: string;
    tone: Tone;
    text: string;
    chain: string;
    /** What to do, what that would save, and both as one line. */
    advice: string;
    saving: string | null;
    action: string;
    meaning: string | null;
    /** A command that tells more, with its purpose. */
    details: string | null;
    /** The findings that were joined to it. A list of findings shows the prominent ones' actions. */
    also: { kind: string; text: string; action: string; prominent: boolean }[];
    /** Its largest stacks. */
    stacks: (Stack & StackFigure & { share: string })[];
    otherStacks: (StackFigure & { count: number }) | null;
    nextStep: string | null;
    /** Null if it is attributed to no call path. `paths` are the nodes in which its call paths end,
     * or null if the tree was cut above some. */
    place: { metric: string; frame: number; paths: Packed | null } | null;
    /** What is lost only through this leak: in words, and as its largest places' stacks. */
    holds: string[];
    held: (Stack & { bytes: number })[];
}
