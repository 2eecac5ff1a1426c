/* confinement.h: seccomp filters that cairn has no copy of, such as a service manager's. */
#pragma once
#include "runtime/util/compiler.h"

/* Whether such a filter may kill for this system call. */
bool confinement_forbids(long number);
/* Before /proc goes out of reach: notes the filters that the process's own are judged against. */
void confinement_remember_others(void);
