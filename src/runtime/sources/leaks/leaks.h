/* leaks.h: the leak scan, which splits the blocks not freed into lost and reachable.
 *
 * It is the mark phase of a conservative garbage collector: it stops the other threads, and follows
 * every word that looks like a pointer, starting from the roots (registers, stacks, variables and
 * the program's own mappings). What it does not reach is lost. scan.h has the steps.
 *
 * Context: any thread, inside cairn or not, and signal handlers; but not under the runtime's lock,
 * which it takes. It leaves errno alone. */
#pragma once
#include "format/records/leaks.h"
#include "runtime/util/compiler.h"

/* Scans a process that goes on running. The figures replace those of any earlier scan; after a
 * failure they are unknown. The calling thread's roots are its registers and its stack from the
 * caller upwards, so whoever injects this call must first push the interrupted registers. */
enum scan_outcome leaks_scan(void);

/* Whether the program's own requests, these and those of exemptions.h, are to be heeded. */
bool leaks_takes_requests(void);
/* The same as leaks_scan, and true if anything is lost. The first final result is never replaced,
 * and takes the place of the scan at exit. */
bool leaks_scan_on_request(bool is_final);

/* As far as can be told now. */
bool leaks_will_scan_at_exit(void);
/* The last scan, unless it is turned off. It is called straight from the hook, and
 * `library_frames` of the C library lie between that hook and the program. */
void leaks_scan_at_exit(unsigned library_frames);
/* The same, from any depth below a hook that the program called and that captured these. */
struct registers;
void leaks_scan_at_exit_from(const struct registers *hook);

/* Code at `caller` has moved the break. */
void leaks_notice_break(uintptr_t from, uintptr_t to, uintptr_t caller);
/* What the program took in that way, and still has. Context: under the lock. */
void leaks_each_own_break(void (*visit)(uintptr_t start, uintptr_t end));

/* Leaves slow work for when the scan at exit has stopped the other threads, which must not run on
 * after the program's destructors. False if it will stop none. */
bool leaks_postpone(void (*work)(void));
