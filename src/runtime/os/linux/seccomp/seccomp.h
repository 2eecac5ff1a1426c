/* seccomp.h: copies of the filters that the program has installed, or that the profiled program
 * which started it had. Context: any; no lock is taken. */
#pragma once
#include "runtime/os/linux/seccomp/bpf.h"
#include "runtime/os/linux/syscall.h"

/* A filter that is about to be installed. */
struct seccomp_filter;

/* False if a filter that may apply to the calling thread would do anything but make the call. */
bool seccomp_allows(const struct system_call *call);
bool seccomp_allows_in_all_threads(const struct system_call *call);
bool seccomp_filter_allows(const struct seccomp_filter *filter, const struct system_call *call);
/* How many filters may apply to the calling thread. */
uint32_t seccomp_filter_count(void);

/* With no memory for a copy, the result forbids everything. */
struct seccomp_filter *seccomp_copy(const struct sock_fprog *program);
/* Makes cairn obey the filter from now on: in the calling thread and new ones, or in all. */
void seccomp_add(struct seccomp_filter *filter, bool for_all_threads);
/* Before adding it, in a child of vfork: the filter lapses when that child execs or ends. */
void seccomp_end_with_vfork_child(struct seccomp_filter *filter);
/* The kernel has refused it. */
void seccomp_withdraw(struct seccomp_filter *filter);

/* Filters outlive exec, so the next image is told of them: NAME=value, or NULL if there is none. */
const char *seccomp_environment_entry(void);

/* confinement.c: filters that cairn has no copy of, such as a service manager's. */

/* Whether such a filter may kill for this system call. */
bool confinement_forbids(long number);
/* Before /proc goes out of reach: notes the filters that the process's own are judged against. */
void confinement_remember_others(void);
