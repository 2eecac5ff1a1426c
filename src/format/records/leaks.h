/* leaks.h: what the leak scan adds to a profile, beside its metrics. */
#pragma once
#include <stdint.h>

/* 0 turns off the scan at exit. */
#define SETTING_LEAK_SCAN "CAIRN_LEAK_SCAN"
/* 0 hides LeakSanitizer's interface from the program, and leaves it unheeded. */
#define SETTING_LSAN "CAIRN_LSAN"
/* A process's note. Readers know it by the cause, which is thus part of the file format. */
#define LSAN_TURNED_OFF_CAUSE \
    "the program's __lsan_is_turned_off made every block count as reachable"
#define LSAN_TURNED_OFF_NOTE LSAN_TURNED_OFF_CAUSE "; set " SETTING_LSAN "=0 to see what it loses"

/* X(id, cause and remedy). Position is part of the file format: append only. */
#define SCAN_OUTCOMES(X)                                                                          \
    X(NOT_RUN, "the process did not reach its exit; let it return from main or call exit")        \
    X(DONE, "")                                                                                   \
    X(TURNED_OFF, "the leak scan was turned off; leave out --no-scan and " SETTING_LEAK_SCAN)     \
    X(BLOCKS_UNSEEN, "cairn did not see every block; record from the start, with no sampling, "   \
                     "pause or dropped events")                                                   \
    X(NO_MEMORY, "there was no room for the leak scan; raise `ulimit -v`, or free some disk")     \
    X(NO_MAPS, "the process could not read /proc; mount it, also in any new root, and leave "     \
               "three descriptors free")                                                          \
    X(SANDBOXED, "a seccomp filter might have killed the process for scanning; turn off its "     \
                 "sandbox")                                                                       \
    X(CANNOT_STOP, "the other threads could not be stopped, which before the exit takes ptrace; " \
                   "join them first, or run without a debugger or a change of user")              \
    X(THREAD_STUCK, "a thread would not stop; join it before exit")                               \
    X(TOO_LARGE, "the process maps terabytes, which needs Linux 6.7 to scan; use a newer kernel") \
    X(UNTOUCHED, "the process holds gigabytes that it never touched, which a scan on Windows "    \
                 "would bring into memory; free them before exit")                                \
    X(UNKNOWN_LIBC,                                                                               \
      "the C library's records of its threads or heaps are not as cairn knows them; "             \
      "use a newer cairn, or look for code that overwrites them")                                 \
    X(ALLOCATOR_UNSEEN, "cairn cannot see the blocks of an allocator that it uses; the warning "  \
                        "names the module and what to change")

#define AS_ENUM(id, text) SCAN_##id,
enum scan_outcome { SCAN_OUTCOMES(AS_ENUM) SCAN_OUTCOME_COUNT };
#undef AS_ENUM

/* Record 1 of TABLE_SCAN describes the latest scan. */
struct scan_record {
    uint32_t outcome;
    uint32_t at_exit;
    uint64_t time_ns;
};

/* The lost blocks of one call path and thread that hang from the directly lost blocks of one call
 * path. Suppressing that path takes these with it. */
struct loss_record {
    uint64_t count; /* last */
    uint64_t bytes;
    uint32_t node, thread;
    uint32_t owner; /* node; the same as `node` for direct losses */
    uint32_t is_indirect;
};
