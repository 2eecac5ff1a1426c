#include "launch/monitor/libc_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/os/linux/proc.h"
#include "base/text.h"

/* From the kernel's admin-guide/mm/pagemap. */
#define PAGE_PRESENT ((uint64_t)1 << 63)
/* Larger areas are reservations, such as a sanitizer's, and would take seconds to look through. */
#define MAX_AREA_WITH_HEAPS ((uint64_t)1 << 40)

static uint64_t page_size(void) { return (uint64_t)sysconf(_SC_PAGESIZE); }

static bool read_memory(void *context, uint64_t address, void *out, size_t size) {
    const struct libc_memory *libc = context;
    return address >= GLIBC_SMALLEST_PAGE && address <= INT64_MAX &&
           pread(libc->memory, out, size, (off_t)address) == (ssize_t)size;
}

static void add_stack(void *context, const struct glibc_thread *thread) {
    struct libc_memory *libc = context;
    /* From here there is no telling whether one that the program gave is a heap block. */
    if (thread->has_given_stack) return;
    uint64_t end = (thread->stack + thread->stack_size + page_size() - 1) & -page_size();
    VEC_PUSH(libc->ranges, (struct libc_range){thread->stack, end, RESIDENT_STACKS, false});
}

void libc_memory_open(struct libc_memory *libc, uint32_t pid) {
    *libc = (struct libc_memory){
        .memory = open(proc_path((pid_t)pid, "mem").text, O_RDONLY | O_CLOEXEC),
        .page_map = open(proc_path((pid_t)pid, "pagemap").text, O_RDONLY | O_CLOEXEC),
        .reader = {read_memory, libc},
        .threads = {.reader = &libc->reader, .visit = add_stack, .context = libc}};
}

void libc_memory_close(struct libc_memory *libc) {
    if (libc->memory >= 0) close(libc->memory);
    if (libc->page_map >= 0) close(libc->page_map);
    VEC_FREE(libc->ranges);
}

bool libc_memory_lists_threads(const char *path) {
    const char *name = text_basename(path);
    return text_starts(name, "ld-linux") || text_starts(name, "ld-2.") ||
           text_starts(name, "libpthread");
}

void libc_memory_find_stacks(struct libc_memory *libc, uint64_t start, uint64_t end) {
    glibc_search_threads(&libc->threads, start, end);
}

/* To read an untouched page would make the kernel map one. */
static bool read_if_resident(void *context, uint64_t address, void *out, size_t size) {
    uint64_t page = address & -page_size();
    return libc_memory_resident(context, page, page + page_size()) &&
           read_memory(context, address, out, size);
}

void libc_memory_find_heaps(struct libc_memory *libc, uint64_t start, uint64_t end) {
    const struct glibc_reader reader = {read_if_resident, libc};
    uint64_t lone_end = glibc_skip_lone_mappings(&reader, start, end);
    if (lone_end > start)
        VEC_PUSH(libc->ranges, (struct libc_range){start, lone_end, RESIDENT_ALLOCATOR, true});
    if (end - start > MAX_AREA_WITH_HEAPS) return;
    for (uint64_t at = (start + GLIBC_HEAP_STEP - 1) & -(uint64_t)GLIBC_HEAP_STEP; at < end;
         at += GLIBC_HEAP_STEP) {
        struct glibc_heap heap;
        if (glibc_read_heap(&reader, at, &heap))
            VEC_PUSH(libc->ranges,
                     (struct libc_range){at, at + heap.accessible, RESIDENT_ALLOCATOR, false});
    }
}

static int compare_starts(const void *left, const void *right) {
    return ORDER(((const struct libc_range *)left)->start,
                 ((const struct libc_range *)right)->start);
}

bool libc_memory_finish(struct libc_memory *libc) {
    struct libc_range *ranges = libc->ranges.items;
    VEC_SORT(libc->ranges, compare_starts);
    /* An area that one range covers need not be asked about page by page. */
    size_t kept = 0;
    VEC_EACH(range, libc->ranges) {
        if (kept && ranges[kept - 1].end == range->start && ranges[kept - 1].part == range->part &&
            ranges[kept - 1].has_lone_blocks == range->has_lone_blocks)
            ranges[kept - 1].end = range->end;
        else
            ranges[kept++] = *range;
    }
    libc->ranges.count = kept;
    return glibc_found_all_threads(&libc->threads);
}

uint64_t libc_memory_resident(const struct libc_memory *libc, uint64_t start, uint64_t end) {
    uint64_t states[2048];
    uint64_t present = 0;
    for (uint64_t page = start / page_size(), last = end / page_size(); page < last;) {
        size_t wanted = last - page < COUNT_OF(states) ? last - page : COUNT_OF(states);
        ssize_t size =
            pread(libc->page_map, states, wanted * sizeof *states, (off_t)(page * sizeof *states));
        if (size < (ssize_t)sizeof *states) break;
        for (size_t i = 0; i < (size_t)size / sizeof *states; i++, page++)
            present += (states[i] & PAGE_PRESENT) != 0;
    }
    return present * page_size();
}

bool libc_memory_is_current(const struct libc_memory *libc) {
    uint64_t state;
    return pread(libc->page_map, &state, sizeof state, 0) > 0;
}
