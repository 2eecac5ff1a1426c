/* The built-in sources on Linux. Each row stands for a NAME_source that its folder defines. */
#include "runtime/core/builtins.h"
#include "runtime/sources/heap/heap.h"

// clang-format off
#define SOURCES(X) \
    X(heap) \
    X(time) \
    X(io) \
    X(mmap) \
    X(touch) \
    X(perf) \
    X(itt) \
    X(itt_emitter) \
    X(itt_loader) \
    X(none) \
    /* end */
// clang-format on

#define AS_DECLARATION(name) extern INTERNAL const struct cairn_source name##_source;
#define AS_ADDRESS(name) &name##_source,
SOURCES(AS_DECLARATION)
const struct cairn_source *const builtin_sources[] = {SOURCES(AS_ADDRESS) NULL};

extern INTERNAL const struct heap_analysis leaks_analysis, unseen_analysis, resident_analysis;
const struct heap_analysis *const heap_analyses[] = {&leaks_analysis, &unseen_analysis,
                                                     &resident_analysis, NULL};
