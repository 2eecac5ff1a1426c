/* lock.h: the runtime's only lock, for rare work: starting, growing the file, meeting a module.
 * Context: any; it may be nested. Nothing under it may wait for a lock of the program or loader. */
#pragma once

/* Runs `work` under the lock, on a stack of cairn's own, with all signals blocked: so no handler
 * can wait for the lock that its thread holds, or find itself on a stack that it does not know. */
void run_locked(void (*work)(void *argument), void *argument);
/* Clears what earlier work has left on that stack. */
void lock_wipe_stack(void);
