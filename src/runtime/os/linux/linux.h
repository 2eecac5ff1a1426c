/* linux.h: what the files of the Linux layer share among themselves. */
#pragma once
#include "runtime/os/modules.h"

void memory_start(void);
void stack_start(void);
void loader_start(void);
/* From the constructor: whether the runtime was loaded after libc, and so interposes nothing. */
bool loader_notice_late_arrival(void);

/* Whether os_can_read works; a seccomp filter can make it call everything unreadable. */
bool memory_can_probe(void);
/* For an argument of the program's. True if there is no way to tell. */
bool memory_may_be_readable(const void *start, size_t size);
/* From now on the kernel may lock each new mapping, and os_map must undo that. */
void memory_expect_future_locks(void);
bool memory_is_locked_in_future(void);
/* Sets memory aside for os_map to hand out once it may not call mmap. */
void memory_reserve(void);
struct address_range memory_reserved(void);
/* Whether os_wipe_on_fork needs no help. If it does, a new child must call the second. */
bool memory_is_wiped_by_kernel(void);
void memory_wipe_in_child(void);
/* For when a seccomp filter is to forbid getpid, or clock_gettime. */
void process_remember_id(void);
void clock_become_coarse(void);

/* The last value of that name, or NULL. `environment` may be NULL. */
const char *environment_value(char *const *environment, const char *name);

/* Among the modules loaded at start-up, in the order in which they are searched; or NULL. */
os_module module_first_defining(const char *name);

/* 0 if the runtime was loaded into a running process, which may be of any age. */
uint64_t runtime_loaded_unix_ns(void);
