/* footprint.h: which of the process's memory is resident, and where. As for os.h, these calls are
 * safe in a signal handler. */
#pragma once
#include "runtime/os/modules.h"

/* In bytes; 0 if unknown. Reads a file. */
uint64_t os_resident_size(void);
/* Much cheaper, and never below it by more than the kernel's batching; it does not fall. */
uint64_t os_resident_ceiling(void);
/* A page for each of this process's own page faults. */
uint64_t os_bytes_faulted(void);

/* Sets bit 0 of a byte for each resident page. Only for anonymous memory, where a page that has
 * only been read counts too. False if a part is unmapped, or the system refuses to tell. */
bool os_pages_resident(uintptr_t start, size_t count, uint8_t *out);
/* Bit n is set if one fault can bring in 2^n anonymous pages, for n above 0. Reads files. */
uint32_t os_huge_page_orders(void);

enum os_area_kind {
    OS_AREA_ANONYMOUS,
    OS_AREA_BREAK, /* the system allocator's first heap */
    OS_AREA_MAIN_STACK,
    OS_AREA_SHARED, /* anonymous, but other processes may map it too */
    OS_AREA_FILE,
    OS_AREA_PROFILE, /* cairn's file, or a ring of samples */
};

struct os_area {
    struct address_range range;
    enum os_area_kind kind;
    uint64_t resident;
    uint64_t written; /* the part of a file's `resident` that is the process's private copy */
};

/* In the order of addresses. Takes time in proportion to the resident size, and a few KiB of stack.
 * False if the system does not tell. */
bool os_each_area(void (*visit)(void *context, const struct os_area *area), void *context);
