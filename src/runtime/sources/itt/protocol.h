/* protocol.h: the records through which ITT's static library and a collector meet, so that the
 * runtime builds without Intel's headers. Only the fields that cairn uses are named. */
#pragma once
#include "runtime/os/mutex.h"
#include "runtime/util/compiler.h"

/* A row of the static part's table. The collector puts its function, or the fallback, in `slot`. */
struct itt_entry {
    const char *name; /* NULL ends the table */
    void **slot;
    void *first_call, *fallback;
    int groups;
};

struct itt_global {
    unsigned char magic[8];
    unsigned long major, minor, build;
    long is_initialized, has_mutex, counter;
    os_mutex mutex;
    void *collector; /* its handle from dlopen */
    void *error_handler, *path;
    struct itt_entry *table;
    void *lists[32]; /* later versions have more, and all may be empty */
};

/* These three may be the static part's own, from before the handshake. `spare` is ours. */
struct itt_domain {
    volatile int is_enabled;
    const char *name;
    void *wide_name;
    int spare_number;
    void *spare, *next;
};

struct itt_string {
    const char *text;
    void *wide_text;
    int spare_number;
    void *spare, *next;
};

enum itt_type { ITT_U64 = 1, ITT_S64, ITT_U32, ITT_S32, ITT_U16, ITT_S16, ITT_FLOAT, ITT_DOUBLE };

struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
    long index;
    int spare_number;
    void *spare, *next;
};

/* Passed by value. */
struct itt_id {
    unsigned long long words[3];
};

enum { ITT_ALL_GROUPS = -1, ITT_GROUP_HEAP = 1 << 11, ITT_SCOPE_HOST = 1 };

typedef void itt_handshake(struct itt_global *global, int groups);
typedef void itt_finalizer(struct itt_global *global);

_Static_assert(sizeof(struct itt_entry) == 40 && sizeof(struct itt_domain) == 48 &&
                   sizeof(struct itt_string) == 40 &&
                   sizeof(struct itt_counter) == 56 + 2 * sizeof(long),
               "as in Intel's library");
