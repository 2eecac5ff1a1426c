/* safety.h: whether a stopped thread can be made to load a library, and so to allocate.
 *
 * It must be in the program's own code, or waiting in a system call, and must not have got there
 * through the allocator, the loader, fork, exit or a signal. No thread may hold the loader's locks,
 * as their holder could be waiting for this one. Other threads keep running, so an allocator's lock
 * that one of them holds is soon released. */
#pragma once
#include "launch/attach/code.h"
#include "launch/attach/tracee.h"

/* NULL if it is safe; otherwise where the thread is, to follow "it was". */
const char *safety_find_hazard(struct code *code, const struct tracee *tracee,
                               const proc_ids *threads, const struct proc_maps *memory);
