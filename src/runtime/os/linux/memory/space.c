#include "runtime/os/space.h"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>

#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

/* From the kernel's admin-guide/mm/pagemap. */
#define PAGE_PRESENT ((uint64_t)1 << 63)
#define PAGE_SWAPPED ((uint64_t)1 << 62)
#define PAGE_OF_FILE ((uint64_t)1 << 61)
enum { CATEGORY_PRESENT = 1 << 3, CATEGORY_SWAPPED = 1 << 4 };

/* The argument of PAGEMAP_SCAN, from Linux 6.7. */
struct page_search {
    uint64_t size, flags, start, end, walk_end, found, found_capacity, max_pages;
    uint64_t inverted, all_of, any_of, reported;
};
#define SEARCH_PAGES _IOWR('f', 16, struct page_search)

/* Page by page, this much takes a few seconds. */
#define MAX_TO_LOOK_THROUGH ((uintptr_t)1 << 40)
enum { SMALLEST_WINDOW = 32, NOT_OPENED = -4096 };

static bool is_memory_or_plain_file(const char *path) {
    if (path[0] != '/' || text_after(path, "/sys/") || text_ends_with(path, PROFILE_SUFFIX))
        return false;
    const char *device = text_after(path, "/dev/");
    return !device || text_after(device, "zero") || text_after(device, "shm/") ||
           text_after(device, "hugepages/");
}

static enum os_region_kind kind_of(const struct mapping *mapping) {
    const char *path = mapping->path;
    if (!mapping->readable) return OS_REGION_OTHER;
    if (!path[0] || text_after(path, "[anon")) return OS_REGION_ANONYMOUS;
    if (strcmp(path, "[heap]") == 0) return OS_REGION_BREAK;
    if (strcmp(path, "[stack]") == 0) return OS_REGION_STACK;
    if (!is_memory_or_plain_file(path)) return OS_REGION_OTHER;
    if (mapping->writable) return mapping->shared ? OS_REGION_SHARED : OS_REGION_DATA;
    return mapping->shared || mapping->executable ? OS_REGION_OTHER : OS_REGION_CONSTANT;
}

struct region_visitor {
    bool (*visit)(void *context, struct os_region region);
    void *context;
};

static bool visit_mapping(void *argument, const struct mapping *mapping) {
    const struct region_visitor *visitor = argument;
    return mapping->start >> ARCH_ADDRESS_BITS ||
           visitor->visit(visitor->context,
                          (struct os_region){mapping->start, mapping->end, kind_of(mapping),
                                             mapping->readable});
}

bool os_each_region(bool (*visit)(void *context, struct os_region region), void *context) {
    return proc_each_mapping(visit_mapping, &(struct region_visitor){visit, context});
}

static bool is_swap_in_use(void) {
    struct sysinfo system = {0};
    return SYSCALL(sysinfo, &system) != 0 || system.freeswap != system.totalswap;
}

static bool is_on_disk(const char *path) {
    if (path[0] != '/' || text_after(path, "/dev/zero") || text_after(path, "/memfd:") ||
        text_after(path, "/SYSV"))
        return is_swap_in_use();
    static char folder[OS_PATH_MAX]; /* as the file itself may have been deleted */
    struct text text = text_in(folder, sizeof folder);
    text_add_bytes(&text, path, (size_t)(text_base_name(path) - path));
    struct statfs status = {0};
    SYSCALL(statfs, folder, &status);
    return !text_after(path, "/anon_hugepage") && status.f_type != TMPFS_MAGIC &&
           status.f_type != RAMFS_MAGIC && status.f_type != HUGETLBFS_MAGIC;
}

struct shared_visitor {
    void (*visit)(void *context, const struct os_shared_mapping *mapping);
    void *context;
};

static bool visit_if_shared(void *argument, const struct mapping *mapping) {
    const struct shared_visitor *visitor = argument;
    if (mapping->shared && mapping->readable && !mapping->executable &&
        (text_after(mapping->path, "[anon") || is_memory_or_plain_file(mapping->path)))
        visitor->visit(visitor->context,
                       &(struct os_shared_mapping){{mapping->start, mapping->end - mapping->start},
                                                   mapping->writable,
                                                   is_on_disk(mapping->path)});
    return true;
}

void os_each_shared_mapping(void (*visit)(void *context, const struct os_shared_mapping *mapping),
                            void *context) {
    proc_each_mapping(visit_if_shared, &(struct shared_visitor){visit, context});
}

void os_pages_open(struct os_pages *pages) {
    pages->tag_checks = arch_suspend_tag_checks();
    pages->memory_fd = NOT_OPENED;
    pages->fd = open_to_read("/proc/thread-self/pagemap");
    if (pages->fd >= 0) return;
    /* A process that has changed its user may not read its own. */
    pages->has_swap = is_swap_in_use();
    pages->cannot_skip = true;
}

void os_pages_close(struct os_pages *pages) {
    if (pages->fd >= 0) SYSCALL(close, pages->fd);
    if (pages->memory_fd >= 0) SYSCALL(close, pages->memory_fd);
    arch_resume_tag_checks(pages->tag_checks);
}

uint32_t os_resident_pages(uintptr_t first, size_t count) {
    unsigned char resident[32] = {0};
    if (SYSCALL(mincore, first, count * os_page_size(), resident) != 0) return UINT32_MAX;
    uint32_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= (resident[i] & 1U) << i;
    return bits;
}

/* mincore cannot tell a page that is swapped out from one that was never touched. It also calls all
 * of a file resident, even past its end, if the process may not write to it: so each is probed. */
static void guess_states(struct os_pages *pages) {
    unsigned char resident[OS_PAGES_WINDOW] = {0};
    size_t page_size = os_page_size();
    bool known =
        SYSCALL(mincore, pages->first * page_size, pages->count * page_size, resident) == 0;
    uint64_t otherwise = pages->has_swap || !known ? PAGE_SWAPPED : 0;
    for (size_t i = 0; i < pages->count; i++)
        pages->states[i] = known && resident[i] & 1 ? PAGE_SWAPPED : otherwise;
}

static void read_states(struct os_pages *pages, uintptr_t page, uintptr_t end_page) {
    size_t wanted = smaller(end_page - page, OS_PAGES_WINDOW);
    long size =
        SYSCALL(pread64, pages->fd, pages->states,
                larger(wanted, SMALLEST_WINDOW) * sizeof(uint64_t), page * sizeof(uint64_t));
    pages->first = page;
    pages->count = size > 0 ? (size_t)size / sizeof(uint64_t) : wanted;
    if (size <= 0) guess_states(pages);
}

/* The first page from `page` on that may have been touched; `page` if the kernel cannot tell. */
static uintptr_t search_touched(struct os_pages *pages, uintptr_t page, uintptr_t end_page) {
    if (pages->cannot_skip) return page;
    size_t page_size = os_page_size();
    uint64_t found[3] = {0};
    struct page_search search = {.size = sizeof search,
                                 .start = page * page_size,
                                 .end = end_page * page_size,
                                 .found = (uintptr_t)found,
                                 .found_capacity = 1,
                                 .max_pages = 1,
                                 .any_of = CATEGORY_PRESENT | CATEGORY_SWAPPED,
                                 .reported = CATEGORY_PRESENT};
    long count = SYSCALL(ioctl, pages->fd, SEARCH_PAGES, &search);
    pages->cannot_skip = count < 0;
    return count < 0 ? page : count ? found[0] / page_size : end_page;
}

static uintptr_t skip_untouched(struct os_pages *pages, uintptr_t page, uintptr_t end_page) {
    page = search_touched(pages, page, end_page);
    if (!pages->cannot_skip) return page;
    pages->gave_up |= (end_page - page) * os_page_size() > MAX_TO_LOOK_THROUGH;
    return pages->gave_up ? end_page : page;
}

static bool is_worth_reading(const struct os_pages *pages, uintptr_t page, bool private_only) {
    uint64_t state = pages->states[page - pages->first];
    if (private_only && state & PAGE_OF_FILE) return false;
    /* Guard pages and poisoned ones also count as swapped. */
    return state & PAGE_PRESENT || (state & PAGE_SWAPPED && os_can_read(page * os_page_size()));
}

struct address_range os_pages_next(struct os_pages *pages, uintptr_t start, uintptr_t end,
                                   bool private_only) {
    size_t page_size = os_page_size();
    uintptr_t end_page = round_up(end, page_size) / page_size;
    for (uintptr_t page = start / page_size; start < end && page < end_page;) {
        if (page - pages->first >= pages->count) read_states(pages, page, end_page);
        uintptr_t limit = smaller(end_page, pages->first + pages->count);
        while (page < limit && !is_worth_reading(pages, page, private_only)) page++;
        uintptr_t first = larger(start, page * page_size);
        if (page < limit) {
            while (page < limit && is_worth_reading(pages, page, private_only)) page++;
            return (struct address_range){first, smaller(end, page * page_size) - first};
        }
        if (end_page - page > OS_PAGES_WINDOW) page = skip_untouched(pages, page, end_page);
    }
    return (struct address_range){end, 0};
}

uintptr_t os_pages_next_multiple(struct os_pages *pages, uintptr_t start, uintptr_t end,
                                 size_t step) {
    size_t page_size = os_page_size();
    for (uintptr_t at = round_up(start, step); at < end;) {
        if (os_pages_next(pages, at, at + 1, false).size) return at;
        uintptr_t next = search_touched(pages, at / page_size, end / page_size) * page_size;
        if (pages->cannot_skip && end - at > MAX_TO_LOOK_THROUGH) break;
        at = round_up(larger(next, at + 1), step);
    }
    return end;
}

static bool can_read_all(uintptr_t address, size_t size) {
    for (uintptr_t at = address; at - address < size; at = round_up(at + 1, os_page_size()))
        if (!os_can_read(at)) return false;
    return true;
}

bool os_pages_copy(struct os_pages *pages, uintptr_t address, void *out, size_t size) {
    if (address < os_page_size() || address >> ARCH_ADDRESS_BITS) return false;
    if (pages->is_world_stopped) {
        if (!can_read_all(address, size)) return false;
        memcpy(out, (const void *)address, size);
        return true;
    }
    /* Sandboxes allow the file more often, but it cannot be opened after a change of user. */
    if (pages->memory_fd == NOT_OPENED) pages->memory_fd = open_to_read("/proc/thread-self/mem");
    if (pages->memory_fd >= 0)
        return SYSCALL(pread64, pages->memory_fd, out, size, address) == (long)size;
    struct iovec to = {out, size};
    struct iovec from = {(void *)address, size};
    return SYSCALL(process_vm_readv, os_thread_id(), &to, 1, &from, 1, 0) == (long)size;
}
