/* The sources that run on Windows. */
#include "runtime/core/builtins.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/itt/itt.h"

extern const struct cairn_source none_source;

const struct cairn_source *const builtin_sources[] = {
    &heap_source, &itt_emitter_source, &itt_loader_source, &none_source, NULL,
};

/* There is no resident breakdown, and other allocators are known only by what they ask of a Linux C
 * library. */
extern const struct heap_analysis leaks_analysis;
const struct heap_analysis *const heap_analyses[] = {&leaks_analysis, NULL};
