/* os.h: what the runtime needs of an operating system.
 * Unless a comment says otherwise, a call is safe in a signal handler, takes no lock, allocates
 * nothing from the program's heap and leaves errno alone. */
#pragma once
#include "arch.h"

enum { OS_PATH_MAX = 4096, OS_HUGE_PAGE = 2 << 20 };

/* Gives zeroed memory, or NULL. */
typedef void *os_allocator(size_t size);

/* Once, before all but os_next_function. What it allocates must outlast a fork. */
void os_start(os_allocator *allocate);

/* Memory */

size_t os_page_size(void);
/* How much more the process may map under its own limits; UINT64_MAX if it has none. */
uint64_t os_memory_headroom(void);
/* Whether cairn may keep `size` more bytes mapped, and still leave the program room under them. */
bool os_can_spare(size_t size);
/* Zeroed and private; NULL if refused. */
void *os_map(size_t size);
/* The same, with the byte at `offset` on a multiple of OS_HUGE_PAGE if there is room. */
void *os_map_aligned(size_t size, size_t offset);
/* A hint. With `at_once` it also applies to the pages that are in use already. */
void os_use_huge_pages(void *start, size_t size, bool at_once);
/* `start` is a multiple of the page size. */
size_t os_resident_bytes(const void *start, size_t size);
void os_unmap(void *start, size_t size);
/* Gives back the whole pages inside the range, which read as zeros from then on; on Windows they
 * may instead keep what they held. */
void os_discard(void *start, size_t size);
/* Makes zeroed pages read as zeros in any child that gets a copy of the address space. */
void os_wipe_on_fork(void *start, size_t size);
bool os_can_read(uintptr_t address);

/* Time */

uint64_t os_monotonic_ns(void);
uint64_t os_unix_ns(void);

/* The process */

uint32_t os_process_id(void);
uint32_t os_parent_id(void);
/* Whether signals to other processes and the ends of children are recorded:
 * format/records/children.h. */
bool os_sees_children_end(void);
/* These three give "" if unknown. */
void os_host_name(char *out, size_t size);
void os_executable_path(char *out, size_t size);
void os_working_directory(char *out, size_t size);
bool os_path_is_absolute(const char *path);
/* Both end with NULL. */
char *const *os_arguments(void);
char *const *os_environment(void);
/* In bytes; 0 if unknown. */
uint64_t os_resident_peak(void);

/* Threads */

enum { OS_THREAD_NAME_SIZE = 16 };

/* A byte that is not 0 until the process's only thread is about to create another, even one of the
 * C library's own. Until then, updates need no bus lock. NULL where the library does not say. */
const char *os_single_threaded(void);
uint32_t os_thread_id(void);
bool os_thread_is_gone(uint32_t id);
void os_thread_name(char *out, size_t size);
/* Any thread of this process. */
bool os_name_of_thread(uint32_t id, char out[OS_THREAD_NAME_SIZE]);
/* What the program knows the calling thread by. */
uintptr_t os_thread_handle(void);
/* Until it has succeeded: says what a thread that has called the second is to run as it ends. */
bool os_thread_ends_start(void (*callback)(void));
void os_thread_watch_end(void);

/* The calling thread's stack lies below `top`. All of it above `known_low` is known to be stack. */
struct os_stack {
    uintptr_t known_low, top;
    uintptr_t floor; /* nothing below is; 0 if that is not known */
};
struct os_stack os_thread_stack(void);
bool os_on_signal_stack(void);
/* `context` is what a signal handler is given. */
void os_registers_of_signal(const void *context, struct registers *out);

typedef uint64_t os_signal_mask;
/* What blocking gives if it was not allowed. No true mask has this bit, which is SIGKILL's. */
enum { OS_SIGNALS_NOT_BLOCKED = 1 << 8 };
/* Each call of the first needs one of the second. */
os_signal_mask os_signals_block(void);
void os_signals_restore(os_signal_mask previous);

/* A word of 0 is unlocked. Waiters sleep. */
void os_lock(uint32_t *word);
void os_unlock(uint32_t *word);

/* Code */

/* The definition that the program would have used had the runtime not defined the name too. */
void *os_next_function(const char *name);
/* The same, remembered in a variable of the caller's. */
#define OS_NEXT(name)                                                            \
    __extension__({                                                              \
        static void *found;                                                      \
        if (!LOAD_RELAXED(found)) STORE_RELAXED(found, os_next_function(#name)); \
        (__typeof__(&(name)))LOAD_RELAXED(found);                                \
    })
