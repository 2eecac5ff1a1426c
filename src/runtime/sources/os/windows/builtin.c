/* The sources that run on Windows. */
#include "runtime/core/builtins.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/unseen.h"
#include "runtime/sources/itt/itt.h"
#include "runtime/sources/resident/resident.h"

extern const struct cairn_source none_source;

const struct cairn_source *const builtin_sources[] = {
    &heap_source, &itt_emitter_source, &itt_loader_source, &none_source, NULL,
};

/* Without this, a report has no breakdown of resident memory. */
void resident_glance_at_exit(void) {}

/* Other allocators are known by what they ask of a Linux C library, so none is detected. */
void unseen_look_at_start(bool forked) { (void)forked; }
void unseen_look_at_exit(void) {}
