/* shared_pages.c: a shared page keeps its contents when it is paged out, dropped or mapped anew.
 * Reading it back is slow, so it comes last, and only if some block would otherwise be lost. */
#include "runtime/profile/storage.h"
#include "runtime/sources/leaks/scan.h"

#define MAX_LOOKED_THROUGH ((uint64_t)64 << 30)
/* A larger file that is mapped for reading is an input, such as a model or an index. */
enum { MAX_READ = 512 << 20, MAX_READ_ONLY = 64 << 20, BATCH = 32 };

struct search {
    struct scan *scan;
    uint64_t looked_through, read;
    bool gave_up;
};

static void follow_absent(struct search *search, uintptr_t at, uintptr_t end, bool is_on_disk) {
    size_t page_size = os_page_size();
    while (at < end && search->scan->own_blocks_left) {
        search->gave_up |= search->read >= MAX_READ || search->looked_through >= MAX_LOOKED_THROUGH;
        if (search->gave_up) return;
        size_t count = smaller(BATCH, (end - at) / page_size);
        uint32_t wanted = is_on_disk ? UINT32_MAX : os_resident_pages(at, count);
        search->looked_through += count * page_size;
        for (; count--; at += page_size, wanted >>= 1) {
            if (!(wanted & 1)) continue;
            search->read += page_size;
            /* It may lie beyond the end of its file. */
            if (os_can_read(at)) follow_page(search->scan, at);
        }
    }
}

static void follow_mapping(void *context, const struct os_shared_mapping *mapping) {
    struct search *search = context;
    uintptr_t end = range_end(mapping->range);
    if (!mapping->is_writable) {
        if (!mapping->is_on_disk || mapping->range.size <= MAX_READ_ONLY)
            follow_absent(search, mapping->range.start, end, mapping->is_on_disk);
        return;
    }
    for (uintptr_t at = mapping->range.start; at < end && search->scan->own_blocks_left;) {
        struct address_range followed = os_pages_next(search->scan->pages, at, end, false);
        follow_absent(search, at, followed.start, mapping->is_on_disk);
        at = range_end(followed);
    }
}

void follow_absent_shared_pages(struct scan *scan) {
    static bool has_remarked;
    struct search search = {.scan = scan};
    if (scan->own_blocks_left) os_each_shared_mapping(follow_mapping, &search);
    if (!search.gave_up || has_remarked) return;
    has_remarked = true;
    storage_note(NOTE_REMARK, "the leak scan read only a part of the shared pages that were not in "
                              "memory, so a block that only the rest point to counts as lost");
}
