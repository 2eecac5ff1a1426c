#include "store/pages.h"

#include <string.h>

#include "format/tables.h"

#define GUARD_SIZE sizeof(uint64_t)

/* Offsets in the file. */
struct extent {
    uint64_t start, end;
    uint32_t record_size;
    const char *bytes;
};

static bool is_zero(const void *start, size_t size) {
    const char *bytes = start;
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static bool is_zero_in_file(const struct file_reader *file, uint64_t start, uint64_t end) {
    char bytes[PROFILE_PAGE];
    return file_reader_read(file, start, bytes, end - start) == end - start &&
           is_zero(bytes, end - start);
}

/* Whether the first fields of a record lie in the page. Neither the unused first record counts, nor
 * the last, which may be about to be filled. */
static bool holds_filled_record(const struct extent *records, uint64_t page) {
    uint64_t size = records->record_size;
    uint64_t index = page > records->start ? (page - records->start + size - 1) / size : 1;
    uint64_t start = records->start + index * size;
    return start + PROFILE_ALIGNMENT <= page + PROFILE_PAGE && start + size < records->end;
}

static bool is_lost(const struct file_reader *file, const struct extent *records, uint64_t page,
                    bool is_text) {
    uint64_t end = page + PROFILE_PAGE;
    uint64_t guard = end - GUARD_SIZE;
    uint64_t from = page > records->start ? page : records->start;
    uint64_t to = end < records->end ? end : records->end;
    const char *bytes = records->bytes + (from - records->start);
    /* An old state of the page. The end of a section of strings may be left over, guard and all. */
    if (!is_text && to == end && from <= guard &&
        memcmp(bytes + (guard - from), &(uint64_t){PROFILE_GUARD}, GUARD_SIZE) == 0)
        return true;
    /* Not even the next record reaches the guard, so it must be there. */
    if (!is_text && records->end + records->record_size <= guard)
        return is_zero_in_file(file, records->end, end);
    bool must_hold_data = to <= guard || holds_filled_record(records, page);
    return must_hold_data && is_zero(bytes, to - from) && is_zero_in_file(file, page, end);
}

bool pages_are_intact(const struct file_reader *file, uint64_t offset,
                      const struct profile_section *section, const char *records) {
    /* These have gaps when memory is short. What refers to a lost one tells of the loss. */
    if (!(file->header.flags & PROFILE_GUARDED) || section->type == TABLE_NODES ||
        section->type == TABLE_SITES)
        return true;
    struct extent extent = {
        .start = offset + sizeof *section, .record_size = section->record_size, .bytes = records};
    extent.end = extent.start + (uint64_t)section->claimed * section->record_size;
    /* The page with the section's header is known to be there. */
    for (uint64_t page = offset - offset % PROFILE_PAGE + PROFILE_PAGE; page < extent.end;
         page += PROFILE_PAGE)
        if (is_lost(file, &extent, page, section->type == TABLE_STRINGS)) return false;
    return true;
}

static bool has_figure_without_site(const struct counter_block_record *block,
                                    const struct site_block_record *keys) {
    for (size_t i = 0; i < SITES_PER_BLOCK; i++)
        if (!keys->sites[i].group && !is_zero(&block->counters[i], sizeof block->counters[i]))
            return true;
    return false;
}

bool pages_keep_counters_whole(const struct stored_table *counters,
                               const struct stored_table *sites) {
    enum { BLOCKS_IN_PAGE = PROFILE_PAGE / sizeof(struct counter_block_record) };
    if (!counters || !sites || counters->record_size != sizeof(struct counter_block_record) ||
        sites->record_size != sizeof(struct site_block_record))
        return true;
    const struct counter_block_record *blocks = counters->records;
    const struct site_block_record *keys = sites->records;
    size_t unnamed = 0; /* blocks in a row */
    bool has_figures = false;
    for (size_t i = 1; i < counters->count; i++) {
        uint32_t id = blocks[i].site_block;
        unnamed = id ? 0 : unnamed + 1;
        has_figures = !id && (has_figures || !is_zero(&blocks[i], sizeof blocks[i]));
        if (unnamed >= BLOCKS_IN_PAGE || (unnamed > 1 && has_figures)) return false;
        if (id && id < sites->count && has_figure_without_site(&blocks[i], &keys[id])) return false;
    }
    return true;
}
