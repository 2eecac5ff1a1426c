/** The content of an element. Lists are flattened, and false values are left out. */
type Child = Node | string | null | undefined | false | Child[];
type Tone = 'bad' | 'warn' | 'info' | 'good';
/** Its `frames` hold the place alone, and `tail` is the library call and the callers. */
type LabelledPath = CallPath & { tail: string };
