/* tracks.h: time series of a running process's live bytes, in bounded space. A track is the series
 * of one call path, or of a heap's total; a moment is one sample of all tracks. With more paths
 * than tracks, half go to the largest and half to those that rose most often, so a small leak is
 * followed beside any number of large caches. */
#pragma once
#include "base/alloc.h"
#include "base/idmap.h"
#include "store/image.h"
#include "store/table_writer.h"

#define TRACKS_TABLES                                                                    \
    (IMAGE_TABLE(TABLE_GROUPS) | IMAGE_TABLE(TABLE_METRICS) | IMAGE_TABLE(TABLE_SITES) | \
     IMAGE_TABLE(TABLE_SITE_COUNTERS))

/* All zeros is empty. */
struct tracks {
    VEC(struct figure_state) figures;
    struct idmap by_place;
    VEC(uint32_t) of_site;
    VEC(uint32_t) free_slots;
    uint32_t slot_count;
    VEC(struct moment) moments;
};

/* Adds a moment from an image that has TRACKS_TABLES. */
void tracks_read(struct tracks *tracks, struct image *image, uint64_t time_ns);
/* Puts TABLE_MOMENTS, TABLE_TRACKS and TABLE_TRACK_VALUES in `tables`. Free their records. */
void tracks_tables(const struct tracks *tracks, struct stored_table tables[3]);
void tracks_free(struct tracks *tracks);
