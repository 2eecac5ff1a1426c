#include "runtime/sources/annotations/requests.h"

#include "runtime/core/snapshot.h"
#include "runtime/sources/annotations/pools.h"
#include "runtime/sources/annotations/spans.h"
#include "runtime/sources/leaks/leaks.h"

/* Each request's first argument is a name. */
static struct name *name_in(const struct request *request) {
    return name_of((const char *)request->arguments[0]);
}

#define DEFINE_HEAP_REQUEST(handler, action)                              \
    uint64_t handler(const struct request *request) {                     \
        struct thread_context *tc = annotation_enter(request->caller.sp); \
        if (!tc) return 0;                                                \
        struct pool *pool = pool_of(name_in(request));                    \
        const uint64_t *words = request->arguments;                       \
        if (pool) (action);                                               \
        guard_leave(tc);                                                  \
        return 0;                                                         \
    }

DEFINE_HEAP_REQUEST(annotations_allocated,
                    pool_allocated(tc, pool, words[1], words[2], &request->caller))
DEFINE_HEAP_REQUEST(annotations_freed, pool_freed(tc, pool, words[1]))
DEFINE_HEAP_REQUEST(annotations_freed_range,
                    pool_freed_range(tc, pool, (struct address_range){words[1], words[2]}))

uint64_t annotations_phase(const struct request *request) {
    struct thread_context *tc = annotation_enter(request->caller.sp);
    if (!tc) return 0;
    spans_phase(request->arguments[0] ? name_in(request) : NULL);
    guard_leave(tc);
    return 0;
}

uint64_t annotations_marker(const struct request *request) {
    struct thread_context *tc = annotation_enter(request->caller.sp);
    if (!tc) return 0;
    spans_mark(name_in(request), NULL);
    guard_leave(tc);
    return 0;
}

uint64_t annotations_snapshot(const struct request *request) {
    if (request->arguments[1] & CAIRN_SNAPSHOT_SCAN) leaks_scan();
    if (!cairn_enter() && !cairn_enter_signal()) return 0;
    uint32_t number = snapshot_save((const char *)(uintptr_t)request->arguments[0]);
    cairn_leave();
    return number;
}
