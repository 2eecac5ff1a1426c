#include "runtime/sources/heap/unseen.h"

#include "runtime/base/lock.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/util/text.h"

enum { MAX_FOUND = 8, NAME_SIZE = 100 };

#define LINK_SHARED(name)                                                                  \
    " has its own " name                                                                   \
    ", whose blocks cairn cannot see; use malloc, or link the program with a shared " name \
    " that supplies malloc"

static const char *const warnings[] = {
    [UNSEEN_JEMALLOC] = LINK_SHARED("jemalloc"),
    [UNSEEN_TCMALLOC] = LINK_SHARED("tcmalloc"),
    [UNSEEN_MIMALLOC] = LINK_SHARED("mimalloc"),
    [UNSEEN_RUST] = " has a Rust global allocator that does not call malloc, so cairn cannot see "
                    "its blocks; build it with std::alloc::System as the #[global_allocator]",
    [UNSEEN_NAMESPACE] = " is loaded with dlmopen and so has its own C library, whose blocks and "
                         "calls cairn cannot see; load it with dlopen",
};

static struct found {
    enum unseen_allocator allocator;
    char name[NAME_SIZE];
} found[MAX_FOUND] SPARSE;
static size_t found_count;

static void report(const struct found *one) {
    char buffer[NAME_SIZE + 200];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, one->name);
    text_add(&warning, warnings[one->allocator]);
    group_mark(heap.group, METRIC_INCOMPLETE, true);
    storage_note(NOTE_WARNING, buffer);
}

static void add(void *argument) {
    const struct found *one = argument;
    for (size_t i = 0; i < found_count; i++)
        if (strcmp(found[i].name, one->name) == 0) return;
    if (found_count == MAX_FOUND) return;
    found[found_count] = *one;
    STORE_RELEASE(found_count, found_count + 1);
    report(one);
}

void unseen_add(enum unseen_allocator allocator, const char *path) {
    struct found one = {.allocator = allocator};
    struct text name = text_in(one.name, sizeof one.name);
    text_add(&name, text_base_name(path));
    run_locked(add, &one);
}

bool unseen_any(void) { return LOAD_ACQUIRE(found_count) != 0; }

void unseen_after_fork(void) {
    for (size_t i = 0; i < found_count; i++) report(&found[i]);
}
