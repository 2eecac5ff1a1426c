/* displaced.h: notices when other code takes a hook's place, by writing a jump over it or by
 * changing an import slot that led to it. The metrics that rest on the hook are then marked. */
#pragma once

/* Once, inside cairn, when the sources have started. */
void displaced_watch(void);
