#include "runtime/os/footprint.h"

#include <sys/resource.h>

#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/"

uint64_t os_resident_size(void) { return proc_read_sizes().resident; }

uint64_t os_resident_ceiling(void) {
    struct rusage usage = {0};
    SYSCALL(getrusage, RUSAGE_THREAD, &usage); /* this figure is the process's all the same */
    return (uint64_t)usage.ru_maxrss * 1024;
}

uint64_t os_bytes_faulted(void) {
    struct rusage usage = {0};
    SYSCALL(getrusage, RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_minflt * os_page_size();
}

bool os_pages_resident(uintptr_t start, size_t count, uint8_t *out) {
    return SYSCALL(mincore, start, count * os_page_size(), out) == 0;
}

static bool is_size_enabled(uint64_t bytes) {
    char path[96];
    char buffer[64];
    struct text name = text_in(path, sizeof path);
    text_add(&name, HUGE_PAGES "hugepages-");
    text_add_number(&name, bytes / 1024);
    text_add(&name, "kB/enabled");
    return proc_read(path, buffer, sizeof buffer) > 0 && !strstr(buffer, "[never]");
}

uint32_t os_huge_page_orders(void) {
    /* A last-level page table's worth, which hugetlbfs gives whatever the settings. */
    unsigned largest = (unsigned)__builtin_ctzl(os_page_size() / sizeof(uint64_t));
    uint32_t orders = 1U << largest;
    for (unsigned order = 2; order < largest; order++)
        if (is_size_enabled(os_page_size() << order)) orders |= 1U << order;
    return orders;
}

struct area_reader {
    void (*visit)(void *context, const struct area *area);
    void *context;
    struct area area;
};

static bool read_area_line(void *argument, char *line) {
    struct area_reader *reader = argument;
    struct mapping mapping;
    if (smaps_parse(line, &mapping, &reader->area) == SMAPS_FLAGS && reader->area.end) {
        reader->visit(reader->context, &reader->area);
        reader->area.end = 0; /* the next mapping's line may be too long, and be skipped */
    }
    return true;
}

bool os_each_area(void (*visit)(void *context, const struct area *area), void *context) {
    char buffer[2 * OS_PATH_MAX];
    struct area_reader reader = {.visit = visit, .context = context};
    return proc_each_line("/proc/thread-self/smaps", buffer, sizeof buffer, read_area_line,
                          &reader);
}
