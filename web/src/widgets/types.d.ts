/** The content of an element. Lists are flattened, and false values are left out. */
type Child = Node | string | null | undefined | false | Child[];
type Tone = 'bad' | 'warn' | 'info' | 'good';
