/* places.h: the rows of growth.h, added up by the frame that answers for their paths. */
#pragma once
#include "features/timeline/growth/growth.h"
#include "report/general/sites.h"

enum { NOTABLE_GAIN = 2048 };               /* bytes */
enum { GROWING_ROWS = 20, LEVEL_ROWS = 5 }; /* that are listed */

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
/* The time of a point of a place's `shape`. */
int64_t growth_time_of_point(const struct growth *growth, size_t point);
/* When the place came near to what it holds in the end, or to the most that it held at once. */
int64_t place_level_since(const struct place *place, const struct growth *growth);

/* Words that the terminal and the page share. The caller frees them. */
char *place_rate(const struct place *place); /* +1.0 KiB/s */
char *growth_title(const struct growth *growth);
/* Why nothing can be said, with under TREND_MIN_READINGS. */
char *growth_too_few(const struct report *report, const struct growth *growth);
/* What goes with the level places; may be NULL. */
char *growth_older_remark(const struct report *report);
