/* children.h: records the signals that the program sends, and how its children ended.
 * Context: any, outside cairn. errno is kept. */
#pragma once
#include "runtime/os/linux/syscall.h"

/* `status` is as wait gives it. `pid` is 0 where libc does not tell it. */
void children_note_status(int pid, int status);
void children_note_parent_death_signal(int number);

/* For the hook on syscall(): whether the call sends a signal or reaps a child, and making it. */
bool children_is_concerned(const struct system_call *call);
long children_make(long (*next)(long number, ...), struct system_call *call);

/* Makes the exported hooks call whatever libc's symbols now stand for. */
void children_follow_rebinding(void);
