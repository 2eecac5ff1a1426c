#include "runtime/sources/resident/residency.h"

#include <string.h>

#include "runtime/os/footprint.h"

void residency_begin(struct residency *residency, uintptr_t limit) {
    residency->limit = page_ceiling(limit);
    residency->known.size = 0;
    residency->failed = false;
}

static void learn(struct residency *residency, uintptr_t page, unsigned page_bits) {
    size_t count = smaller((residency->limit - page) >> page_bits, sizeof residency->pages);
    residency->known = (struct address_range){page, count << page_bits};
    if (os_pages_resident(page, count, residency->pages)) return;
    residency->failed = true;
    memset(residency->pages, 1, count);
}

static uint64_t count_resident(const uint8_t *pages, size_t count) {
    uint64_t resident = 0;
    size_t i = 0;
    for (uint64_t eight; i + sizeof eight <= count; i += sizeof eight) {
        memcpy(&eight, pages + i, sizeof eight);
        resident += (eight & 0x0101010101010101U) * 0x0101010101010101U >> 56;
    }
    for (; i < count; i++) resident += pages[i] & 1;
    return resident;
}

uint64_t resident_bytes(struct residency *residency, uintptr_t start, uintptr_t end) {
    unsigned page_bits = (unsigned)__builtin_ctzl(os_page_size());
    uintptr_t in_page = ((uintptr_t)1 << page_bits) - 1;
    uint64_t bytes = 0;
    for (uintptr_t stop; start < smaller(end, residency->limit); start = stop) {
        if (!range_holds(residency->known, start)) learn(residency, start & ~in_page, page_bits);
        stop = smaller(end, range_end(residency->known));
        const uint8_t *first = &residency->pages[(start - residency->known.start) >> page_bits];
        const uint8_t *last = &residency->pages[(stop - 1 - residency->known.start) >> page_bits];
        bytes += count_resident(first, (size_t)(last - first) + 1) << page_bits;
        if (*first & 1) bytes -= start & in_page;
        if (*last & 1) bytes -= -stop & in_page;
    }
    return bytes;
}
