/* proc.h: the tool's one reader of /proc; see proc(5). The parsers that the runtime needs too are
 * in format/os/linux/proc.h. An `id` is that of a process or of a thread. Either may end at any
 * moment, so a failure is no error: the result is then false, or empty. */
#pragma once
#include <dirent.h>
#include <limits.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "format/os/linux/proc.h"

/* /proc/ID/NAME. A result's text lasts to the end of the statement. */
struct proc_path {
    char text[96];
};
__attribute__((format(printf, 2, 3))) struct proc_path proc_path(pid_t id, const char *name, ...);

/* Reads at most size - 1 bytes of a small file, and ends them with a NUL. Returns their number. */
size_t proc_read(const char *path, void *out, size_t size);
/* For a file that holds one number, such as a sysctl. */
bool proc_read_number(const char *path, long *out);
bool proc_read_link(const char *path, char target[PATH_MAX]);
/* What follows `prefix` in the first entry that starts with it, or NULL. The caller frees it. */
char *proc_find_entry(pid_t id, const char *name, char separator, const char *prefix);

/* The numbered entries of a folder: "/proc" itself, or a process's "task" or "fd". */
typedef VEC(pid_t) proc_ids;
proc_ids proc_list(const char *folder);

struct proc_stat {
    char state;       /* as ps shows it; 0 if there is no such process */
    uint64_t threads; /* a main thread that has ended counts until the last thread does */
    uint32_t start;   /* in ticks since boot */
};
struct proc_stat proc_stat(pid_t id);

static inline bool proc_has_ended(char state) { return state == 'Z' || state == 'X'; }

struct proc_status {
    char name[32];
    char state;
    pid_t process, parent, tracer;
    pid_t inner_id; /* in its own PID namespace */
    uid_t users[3]; /* real, effective, saved */
    gid_t group;
    int seccomp, seccomp_filters;
    bool has_shadow_stack;
    uint64_t pending_signals, blocked_signals, caught_signals;
};
bool proc_status(pid_t id, struct proc_status *out);

/* The system call that a thread is blocked in, which /proc tells without stopping it. */
struct proc_syscall {
    long number; /* -1 if there is none; the rest is then 0 */
    uint64_t arguments[6], stack_pointer, address;
};
struct proc_syscall proc_syscall(pid_t id);

struct proc_maps {
    VEC(struct mapping) mappings;
    char *text;    /* which their paths point into */
    bool is_whole; /* they could be read, and the thread outlasted the reading */
};
struct proc_maps proc_maps(pid_t id);
/* NULL if the address is not mapped. */
const struct mapping *proc_maps_find(const struct proc_maps *maps, uint64_t address);
void proc_maps_free(struct proc_maps *maps);

/* Steps through the links in a process's "fd" or "map_files". Close it even if it did not open. */
struct proc_links {
    DIR *folder;
    const char *name;
    char target[PATH_MAX];
};
bool proc_links_open(struct proc_links *links, pid_t id, const char *folder);
bool proc_links_next(struct proc_links *links);
void proc_links_close(struct proc_links *links);
