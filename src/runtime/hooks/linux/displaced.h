/* displaced.h: notices when other code takes a hook's place, by writing a jump over it or by
 * changing an import slot that led to it. The metrics that rest on the hook are then marked. */
#pragma once
#include "runtime/os/modules.h"

/* Context: any. `original` is what the hook calls, and `name` must last. */
void displaced_add_hook(const char *name, const void *hook, const void *original);
/* Once, inside cairn, when the sources have started. */
void displaced_watch(void);
