/* recordings.h: the profile files of this launcher's processes. A recording is one such file, from
 * its creation until its process has ended and it is compacted. The directory is polled, as closing
 * an inotify descriptor takes longer than a short run. */
#pragma once
#include "base/alloc.h"
#include "base/idmap.h"
#include "launch/monitor/signalled.h"
#include "launch/run_directory.h"
#include "model/load/loader.h"
#include <sys/types.h>

/* The process that cairn started, or attached to. */
struct child {
    pid_t pid;
    bool has_ended;
    int status;             /* as from wait */
    uint64_t end_ns;        /* by clock_now */
    uint64_t resident_peak; /* bytes: the largest of it and the descendants that it waited for */
};

/* A thread whose name in the kernel was not the one in its record. */
struct renaming {
    uint32_t thread;
    char recorded[sizeof((struct thread_record *)0)->name];
    char actual[sizeof((struct thread_record *)0)->name];
};

struct recording {
    char *path;
    uint32_t pid, sequence;
    uint32_t parent_pid; /* set, with `has_read_signals`, only after the child's end */
    int fd;              /* keeps the file if its name is removed; -1 if too many are open */
    bool has_begun, has_ended, has_read_signals;
    struct sampler *sampler;
    VEC(struct renaming) renamings;
};

/* Zero all but the first four members to begin. */
struct recordings {
    const struct run_directory *output;
    const struct child *child;
    struct names *names;
    struct loader *loader;      /* NULL if no report will need it */
    VEC(struct recording) open; /* not finished yet */
    struct idmap known;         /* by pid and sequence */
    uint32_t child_sequence;    /* of the child's latest image */
    size_t rescued, removed;    /* files deleted by someone else that we saved again, or lost */
    struct error failure;       /* the first, if any file could not be compacted */
    struct signalled signalled;
    VEC(struct recording) blank; /* only `path` and `pid`, of files that were never begun */
};

/* Takes the pid and the sequence from RUN.PID.SEQUENCE.cairn. False for any other name. */
bool recording_parse_name(const char *name, const char *run, struct recording *recording);
/* False until the process has begun its file, and once it has ended. */
bool recording_is_running(struct recording *recording);
/* Whether the run is like a build, in which what is spent on each process adds up. */
bool recordings_are_many(const struct recordings *recordings);

/* Finds new files, and compacts those whose processes have ended. */
void recordings_update(struct recordings *recordings);
/* Notes the addresses in the files that are still being written. */
void recordings_want_names(struct recordings *recordings);
/* The last update, after the child's end. What stays in `open` belongs to running processes. */
void recordings_finish(struct recordings *recordings);
/* After that: whether a process that the run has signalled is still alive. */
bool recordings_have_signalled(struct recordings *recordings);
/* Last of all: removes the files that the run's SIGKILL left blank by coming as they were made.
 * They would read as profiles that were lost. */
void recordings_remove_blank(struct recordings *recordings);
void recordings_free(struct recordings *recordings);
