/* program.h: functions that a program defines for a tool to call.
 * Context: any. It uses 32 KiB of stack and may read a large file, so call it under the lock, and
 * never at start-up. Call the function itself with no lock held. */
#pragma once

/* The executable's definition, exported or not, or else the first among the libraries that came
 * with it. NULL if there is none, or if it is not exported and the executable is stripped. */
void *os_program_function(const char *name);
