/* pages.h: finds that an unfinished profile has lost a page, as in a power cut; for image.c alone.
 * A finished file has checksums. This one changes at every event, so it is known by what no page
 * of it can look like. The tests allow for records that were claimed and are not yet filled. */
#pragma once
#include "store/file_reader.h"
#include "store/table_writer.h"

/* `records` are those in use of the section at `offset`, as they were just read. */
bool pages_are_intact(const struct file_reader *file, uint64_t offset,
                      const struct profile_section *section, const char *records);
/* A running process goes on counting in a page that was lost, which is then no longer blank. */
bool pages_keep_counters_whole(const struct stored_table *counters,
                               const struct stored_table *sites);
