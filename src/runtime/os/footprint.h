/* footprint.h: which of the process's memory is resident, and where. As for os.h, these calls are
 * safe in a signal handler. */
#pragma once
#include "format/records/resident.h"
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

/* In the order of addresses. Takes time in proportion to the resident size, and a few KiB of stack.
 * False if the system does not tell. */
bool os_each_area(void (*visit)(void *context, const struct area *area), void *context);
