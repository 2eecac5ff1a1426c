/* process.h: a process's life cycle, as the hooks report it: start, fork, exec, exit, attach and
 * detach. Each process image has a profile of its own, which a forked child opens at its first
 * event. */
#pragma once
#include "format/profile.h"
#include "runtime/util/compiler.h"

/* From whichever hook comes first, and again in a forked child. The calling thread is inside cairn.
 * False if this process cannot record. */
bool process_start(void);
/* From outside cairn. Starts it first, as a library's constructor may ask before the runtime's. */
bool process_is_recording(void);
/* True in a forked child that has had no event yet, and so has no profile. */
bool process_is_unstarted_child(void);
/* False in such a child, and in one of vfork, which sees its parent's state as its own. */
bool process_owns_profile(void);

/* For a runtime that was loaded into a running process. It waits in PHASE_FAILED, and preparing,
 * which is done under the lock, leaves it there: the caller says when recording begins. */
void process_await_attach(void);
bool process_prepare_attached(char *const *settings);
/* Calls that are in flight are still recorded. */
void process_detach(void);

/* From the fork handlers; the last is the child's. */
void process_before_fork(void);
void process_after_fork_in_parent(void);
void process_after_fork(void);
/* In a child whose fork ran no handlers, and may have interrupted cairn. */
void process_after_bare_fork(void);
/* Recording goes on: other threads, and later exit handlers, may still have events. */
void process_exit(int status);
void process_before_exec(void);
void process_exec_failed(void);
