#include "runtime/core/builtins.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/io/io.h"
#include "runtime/sources/itt/itt.h"
#include "runtime/sources/mmap/mmap.h"
#include "runtime/sources/none.h"
#include "runtime/sources/perf/perf.h"
#include "runtime/sources/timers/timers.h"
#include "runtime/sources/touch/touch.h"

const struct cairn_source *const builtin_sources[] = {
    &heap_source,       &timers_source, &io_source,  &mmap_source,
    &touch_source,      &perf_source,   &itt_source, &itt_emitter_source,
    &itt_loader_source, &none_source,   NULL,
};
