/* snapshot.h: a copy of the running profile, taken by the process itself. */
#pragma once
#include "runtime/util/compiler.h"

/* Writes LABEL.PID.NUMBER.snapshot beside the profile. Returns the number, or 0 after a failure.
 * The calling thread is inside cairn. */
uint32_t snapshot_save(const char *label);
/* At exit, when all is recorded. If the profile is staged and no launcher will move it, a copy
 * replaces its link in the run's directory. If there is no room for that, the link stays. */
void snapshot_move_home(void);
