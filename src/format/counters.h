/* counters.h: the statistics that a process keeps about its own profiling, in TABLE_COUNTERS.
 *
 * Recorded samples, their frames and partial unwinds are not here: readers derive them from the
 * METRIC_COUNTS_SAMPLES metrics, which keeps them off the fast path and always consistent. */
#pragma once

/* X(id, key, outcome, meaning, advice). Position is part of the file format: append only.
 * Outcome says which total a counter is a reason for. Advice, where there is some, is shown
 * whenever the counter is not 0. */
#define COUNTERS(X)                                                                                \
    X(BLOCKED_REENTRY, "blocked_reentry", OUTCOME_BLOCKED,                                         \
      "calls made while the same thread was inside cairn or the allocator",                        \
      "they are not counted; they usually come from a signal handler that allocates")              \
    X(DROPPED_NO_STORAGE, "dropped_no_storage", OUTCOME_DROPPED,                                   \
      "events lost because the profile could not grow",                                            \
      "free some disk space, raise `ulimit -f`, or choose another directory with -o")              \
    X(DROPPED_NO_MEMORY, "dropped_no_memory", OUTCOME_DROPPED,                                     \
      "events lost because cairn could not get memory",                                            \
      "raise `ulimit -v`, or relax vm.overcommit_memory")                                          \
    X(BYTES_DROPPED, "bytes_dropped", OUTCOME_NONE, "bytes in allocations that were lost", "")     \
    X(FREES_DROPPED, "frees_dropped", OUTCOME_NONE, "frees that could not be recorded",            \
      "their blocks show as not freed")                                                            \
    X(FREES_MISSED, "frees_missed", OUTCOME_NONE,                                                  \
      "blocks found freed only when their address was used again",                                 \
      "some code frees without going through cairn; its other blocks may show as not freed")       \
    X(PATHS_OVER_LIMIT, "paths_over_limit", OUTCOME_NONE,                                          \
      "events charged to <path limit> because the call tree was full",                             \
      "totals are still exact; raise CAIRN_MAX_NODES to see their paths")                          \
    X(STACKS_OVER_LIMIT, "stacks_over_limit", OUTCOME_NONE, "stacks deeper than the limit",        \
      "their innermost frames are under <partial unwind>; raise CAIRN_MAX_DEPTH to see the rest")  \
    X(CHILDREN_UNRECORDED, "children_unrecorded", OUTCOME_NONE,                                    \
      "processes that could not start a profile",                                                  \
      "if they change user, give -o an empty directory that they may write to (chmod 1777); "      \
      "if their memory is limited, raise `ulimit -v`; a seccomp filter must let them create "      \
      "files")                                                                                     \
    X(CHILDREN_UNLOADABLE, "children_unloadable", OUTCOME_NONE,                                    \
      "programs started that cairn cannot be loaded into",                                         \
      "they are static, setuid or 32-bit, or cannot read a libcairn.so built for their C "         \
      "library (`make musl` builds musl's); they ran unprofiled")                                  \
    X(UNWIND_RULES, "unwind_rules", OUTCOME_NONE, "unwind rules built", "")                        \
    X(UNWIND_RULES_SUSPICIOUS, "unwind_rules_suspicious", OUTCOME_NONE,                            \
      "unwind entries that were malformed", "")                                                    \
    X(SEGV, "segv", OUTCOME_NONE, "stack reads refused because they would have faulted", "")       \
    X(THREADS, "threads", OUTCOME_NONE, "threads seen", "")                                        \
    X(MEMORY_BYTES, "memory_bytes", OUTCOME_NONE, "address space that cairn mapped, at most", "")  \
    X(MEMORY_SEGMENTS, "memory_segments", OUTCOME_NONE, "mappings that cairn made", "")            \
    X(MEMORY_FAILURES, "memory_failures", OUTCOME_NONE, "mappings that were refused",              \
      "names, paths or details may be missing; raise `ulimit -v`")                                 \
    X(PAUSES, "pauses", OUTCOME_NONE, "times that recording was paused", "")                       \
    X(DROPPED_PERF, "dropped_perf", OUTCOME_DROPPED, "perf samples that overflowed their ring",    \
      "a thread blocked signals by a bare system call; give the event a longer period")            \
    X(MESSAGES_DROPPED, "messages_dropped", OUTCOME_NONE, "debug messages past the log's limit",   \
      "")                                                                                          \
    X(VALIDATED_CONFIRMED, "validated_confirmed", OUTCOME_NONE,                                    \
      "return addresses after a call to their callee", "")                                         \
    X(VALIDATED_INDIRECT, "validated_indirect", OUTCOME_NONE,                                      \
      "return addresses after an indirect call", "")                                               \
    X(VALIDATED_TAIL, "validated_tail", OUTCOME_NONE, "return addresses after a call that led on", \
      "")                                                                                          \
    X(VALIDATED_OTHER, "validated_other", OUTCOME_NONE, "return addresses that cannot be judged",  \
      "")                                                                                          \
    X(VALIDATED_WRONG, "validated_wrong", OUTCOME_NONE, "return addresses that follow no call",    \
      "their callers may be wrong; cairn report --view log lists them")                            \
    X(BLOCKED_ASYNC, "blocked_async", OUTCOME_BLOCKED, "signals that came during another sample",  \
      "")                                                                                          \
    X(NAMED_FREES_UNKNOWN, "named_frees_unknown", OUTCOME_NONE,                                    \
      "frees of a block that their named heap did not hold",                                       \
      "they count nothing; look for a double free, or an allocation that is not announced")        \
    X(NAMED_FREES_MISSED, "named_frees_missed", OUTCOME_NONE,                                      \
      "blocks of a named heap found freed only when their address was used again",                 \
      "announce every free, and every reset of an arena")                                          \
    X(ITT_UNPAIRED, "itt_unpaired", OUTCOME_NONE,                                                  \
      "ITT begins without an end, and ends without a begin", "")                                   \
    X(TASKS_TOO_DEEP, "tasks_too_deep", OUTCOME_NONE, "tasks nested more than 256 deep",           \
      "their memory is charged to the tasks around them; end every task that begins")              \
    X(NAMES_ALTERED, "names_altered", OUTCOME_NONE,                                                \
      "names that were missing, too long or too many, and so replaced or cut", "")                 \
    X(ANNOTATIONS_DROPPED, "annotations_dropped", OUTCOME_NONE,                                    \
      "calls about a named heap, span or counter that were past a limit",                          \
      "a process can have 128 heaps, 256 counters and 1,024 open frames and overlapped tasks")     \
    X(LEAK_SCAN_NS, "leak_scan_ns", OUTCOME_NONE, "nanoseconds spent in leak scans", "")           \
    X(CROWDED_OUT, "allocations_crowded_out", OUTCOME_NONE,                                        \
      "the program's allocations that failed at a memory limit",                                   \
      "cairn's memory counts towards it, so they may succeed without cairn; raise `ulimit -v` or " \
      "`ulimit -d`")                                                                               \
    X(DROPS_MARKED, "drops_marked", OUTCOME_NONE,                                                  \
      "lost events that marked only their own event's metrics", "")                                \
    X(OLDER_FREES, "older_frees", OUTCOME_NONE,                                                    \
      "frees of blocks from before the attach or the fork", "")                                    \
    X(OLDER_FREED_BYTES, "older_freed_bytes", OUTCOME_NONE, "bytes in those blocks", "")           \
    X(GROWTH_FORBIDDEN, "filters_against_growth", OUTCOME_NONE,                                    \
      "seccomp filters that left cairn only the room that it had reserved", "")

enum counter_outcome { OUTCOME_NONE, OUTCOME_BLOCKED, OUTCOME_DROPPED };

#define AS_ENUM(id, key, outcome, meaning, advice) COUNTER_##id,
enum counter { COUNTERS(AS_ENUM) COUNTER_COUNT };
#undef AS_ENUM
