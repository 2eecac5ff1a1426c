// What a folder under views/ can add to the page. Its index.js exports one Feature by default, and
// features.js lists it. Where several features add to one place, they follow the list's order.

interface Feature {
    /** Each is a tab. */
    views?: View[];
    /** Titles for the feature's metrics, by name. */
    metricTitles?: Record<string, string>;
    summary?: SummaryParts;
    /** The title and the facts in the page's header. One feature gives them for each page. */
    heading?(profile: import('#page/model/profile').Profile): Heading | undefined;
    /** Warnings that stand above every view. */
    alerts?(profile: import('#page/model/profile').Profile): string[] | undefined;
    /** A banner above the view, for the filters that are set. */
    notice?(scope: import('#page/model/scope').Scope, view: View): Child;
    /** A view to show in place of one that has nothing for these filters. */
    standIn?(scope: import('#page/model/scope').Scope, view: View): View | undefined;
}

interface Heading {
    title: string;
    facts: string[];
}

interface View {
    /** Its name in the URL. `cairn report --html --view ID` opens the page on it. */
    id: string;
    title: string;
    /** Whether this profile gets the tab. */
    available(profile: import('#page/model/profile').Profile): boolean;
    /** Called again whenever the state changes, apart from the keys in `updates`. */
    render(scope: import('#page/model/scope').Scope, features: Feature[]): Rendered;
    /** The filters that the view cannot follow, each with a sentence that says why, and what it
     * shows instead. The shell puts the sentences of those that are set above the view. */
    cannotFollow?(scope: import('#page/model/scope').Scope): Unfollowed | undefined;
    /** It shows figures by call path, or has nothing to show without them. A merged file has none
     * for a part of a program's processes. */
    callPaths?: 'shown' | 'needed';
    /** Which metrics can be chosen; without it the view has no such choice. */
    accepts?(metric: Metric, heap: Heap): boolean;
    /** The toolbar has a search box, whose text is `state.q`. */
    searches?: boolean;
    /** The keys of the state whose changes `update` handles, with no new `render`. */
    updates?: string[];
    /** The terminal's other views that this one stands for, each with the state that it needs. */
    aliases?: Record<string, State>;
    /** Keyboard shortcuts while the view is open. */
    shortcuts?: Record<string, () => void>;
}

/** `heap` is set when it names a heap other than the first, and `frames` when folding is off. */
type Filter = 'heap' | 'host' | 'rank' | 'process' | 'thread' | 'frames';
type Unfollowed = Partial<Record<Filter, string | false>>;

interface Rendered {
    element: HTMLElement;
    /** It gets the keyboard's focus if nothing else has it. */
    focusTarget?: HTMLElement;
    /** Also called once the element is in the document. */
    update?(): void;
    /** Enter was pressed in the search box. */
    nextMatch?(): void;
}

type SummaryPart<T = Child> = (scope: import('#page/model/scope').Scope) => T;

/** A feature's additions to the first view, from the top down. */
interface SummaryParts {
    /** Tiles before those of the metrics. */
    firstTiles?: SummaryPart;
    /** Metrics that get a tile even at zero, ahead of the others. */
    leadingMetrics?: string[];
    /** Replaces the usual words on a metric's tile and card. */
    metricText?(scope: import('#page/model/scope').Scope, metric: Metric): MetricText | undefined;
    /** Tiles after those of the metrics. */
    lastTiles?: SummaryPart;
    /** Replaces the banner that says whether all is well. */
    verdict?: SummaryPart;
    /** Banners below the verdict. */
    banners?: SummaryPart;
    /** These are shown for an empty profile too. */
    warnings?: SummaryPart<string[] | undefined>;
    /** A link from a finding to the view that tells more about it. */
    findingLink?(finding: Finding): Child;
    /** Cards directly below the findings. */
    cards?: SummaryPart;
    /** Small charts, above the tables of call paths. */
    previews?: SummaryPart;
    /** Lines for the card on quality. Empty ones are left out. */
    quality?: SummaryPart<(string | null)[] | undefined>;
}

interface MetricText {
    title?: string;
    description?: string;
    /** The line below the tile's figure. */
    remark?: string;
}
