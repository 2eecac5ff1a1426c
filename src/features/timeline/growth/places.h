/* places.h: the rows of growth.h, added up by the frame that answers for their paths. */
#pragma once
#include "features/timeline/growth/growth.h"
#include "report/general/sites.h"

enum { NOTABLE_GAIN = 2048 }; /* bytes */

/* The rows whose paths one frame answers for. */
struct place {
    uint32_t frame;
    double weight; /* bytes a second if it is growing, and otherwise bytes */
    double first, last, shape[GROWTH_SHAPE_POINTS];
    struct time_range seen;
};

struct places {
    const struct growth *growth;
    struct sites *sites; /* with the rows' paths alone, so that chains name their callers */
    VEC(struct place) list;
};

enum growth_kind {
    GROWTH_LEVEL,
    GROWTH_RISING,
    GROWTH_NOTABLE, /* it rose for most of the run, and for long enough to be a finding */
};

/* Within the report's range; empty if the profile has no heap. */
struct growth growth_in(const struct report *report);
/* Largest first. */
struct places places_of(struct report *report, const struct growth *growth, enum growth_kind kind);
void places_free(struct places *places);
/* So many bytes of the heap, with the heap's marks. */
struct figure heap_figure(struct report *report, double bytes);
