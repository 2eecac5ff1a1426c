/* spans.h: phases, markers, tasks and frames, in a bounded ring for each kind.
 * Nothing begins during a pause. Context: inside cairn. */
#pragma once
#include "format/records/timeline.h"
#include "runtime/sources/annotations/names.h"

/* All zeros is one that was not recorded. */
struct span {
    struct timed_record fields;
    struct timed_record *record;
};

/* `name` and `domain` may be NULL. */
struct timed_record span_fields(enum timed_kind kind, struct name *name, struct name *domain);
struct span span_begin(struct timed_record fields);
void span_end(const struct span *span);

void spans_mark(struct name *name, struct name *domain);
/* Ends the process's phase, and begins another unless `name` is NULL. */
void spans_phase(struct name *name);

/* Tells apart the spans that need not nest. */
struct span_key {
    const void *scope;
    uint64_t words[4];
};

void spans_open(struct span_key key, struct timed_record fields);
void spans_close(struct span_key key);
/* Counts those that are still open as unpaired. */
void spans_count_open(void);
