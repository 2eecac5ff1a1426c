#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { LARGEST_RESERVE = 128 << 20, SMALLEST_RESERVE = 1 << 20 };

static size_t page_size;
static bool mask_probe_works, future_is_locked;
static struct address_range reserve;
static size_t reserve_used;

#define MASK_PROBE(address) SYSTEM_CALL_OF(rt_sigprocmask, -1, address, 0, sizeof(os_signal_mask))

/* The kernel copies the new signal mask in before it looks at `how`, so an invalid `how` tells
 * readable memory (EINVAL) from unreadable (EFAULT) and changes nothing. */
static bool probe_as_mask(uintptr_t address) {
    return system_call_make(MASK_PROBE(address)) == -EINVAL;
}

/* Valgrind would print a complaint at every such probe. */
static bool is_under_valgrind(void) {
    for (char *const *entry = os_environment(); *entry; entry++)
        if (text_value_of(*entry, "LD_PRELOAD") && strstr(*entry, "vgpreload_core")) return true;
    return false;
}

void memory_start(void) {
    page_size = getauxval(AT_PAGESZ);
    future_is_locked |= os_runtime_came_late();
    mask_probe_works = !is_under_valgrind() && probe_as_mask((uintptr_t)&page_size) &&
                       !probe_as_mask(sizeof(uintptr_t));
}

size_t os_page_size(void) { return page_size; }

void memory_expect_future_locks(void) { STORE_RELAXED(future_is_locked, true); }
bool memory_is_locked_in_future(void) { return LOAD_RELAXED(future_is_locked); }

static long map_anonymous(size_t size) {
    return SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* After mlockall(MCL_FUTURE), a new mapping is locked, but an unlocked one grows unlocked. */
static long map_unlocked(size_t size) {
    long page = map_anonymous(page_size);
    if (syscall_failed(page)) return page;
    long start = SYSCALL(munlock, page, page_size);
    if (start == 0) start = SYSCALL(mremap, page, page_size, size, MREMAP_MAYMOVE);
    if (syscall_failed(start)) os_unmap((void *)page, page_size);
    return start;
}

static void *take_from_reserve(size_t size) {
    size_t reserved = LOAD_ACQUIRE(reserve.size);
    size = round_up(size, page_size);
    for (size_t used = LOAD_RELAXED(reserve_used); size <= reserved - used;)
        if (COMPARE_SWAP(reserve_used, used, used + size)) return (char *)reserve.start + used;
    return NULL;
}

void *os_map(size_t size) {
    long start = memory_is_locked_in_future() ? map_unlocked(size) : map_anonymous(size);
    if (start == -EPERM) return take_from_reserve(size);
    if (syscall_failed(start)) return NULL;
    /* This also lets a look from outside tell cairn's memory from the program's. */
    SYSCALL(madvise, start, size, MADV_DONTDUMP);
    return (void *)start;
}

void memory_reserve(void) {
    size_t size = LARGEST_RESERVE;
    while (size > SMALLEST_RESERVE && !os_can_spare(2 * size)) size /= 2;
    uintptr_t none = 0;
    void *start = LOAD_RELAXED(reserve.start) || !os_can_spare(size) ? NULL : os_map(size);
    if (start && COMPARE_SWAP(reserve.start, none, (uintptr_t)start))
        STORE_RELEASE(reserve.size, size);
}

struct address_range memory_reserved(void) {
    return reserve;
}

void *os_map_aligned(size_t size, size_t offset) {
    char *wide = LOAD_RELAXED(reserve.size) ? NULL : os_map(size + OS_HUGE_PAGE);
    if (!wide) return os_map(size);
    size_t before = round_up((uintptr_t)wide + offset, OS_HUGE_PAGE) - offset - (uintptr_t)wide;
    if (before) os_unmap(wide, before);
    os_unmap(wide + before + size, OS_HUGE_PAGE - before);
    return wide + before;
}

void os_use_huge_pages(void *start, size_t size, bool at_once) {
    SYSCALL(madvise, start, size, MADV_HUGEPAGE);
    if (at_once) SYSCALL(madvise, start, size, MADV_COLLAPSE);
}

size_t os_resident_bytes(const void *start, size_t size) {
    unsigned char pages[128];
    size_t resident = 0;
    for (size_t done = 0; done < size; done += sizeof pages * page_size) {
        size_t length = smaller(size - done, sizeof pages * page_size);
        __builtin_memset(pages, 0, sizeof pages);
        SYSCALL(mincore, (const char *)start + done, length, pages);
        for (size_t i = 0; i < sizeof pages; i++) resident += pages[i] & 1 ? page_size : 0;
    }
    return resident;
}

void os_unmap(void *start, size_t size) { SYSCALL(munmap, start, size); }

void os_discard(void *start, size_t size) {
    uintptr_t first = round_up((uintptr_t)start, page_size);
    uintptr_t end = ((uintptr_t)start + size) & ~(page_size - 1);
    if (first < end) SYSCALL(madvise, first, end - first, MADV_DONTNEED);
}

bool memory_can_probe(void) {
    return mask_probe_works ? system_call_is_allowed(MASK_PROBE(0))
                            : SYSCALL_IS_ALLOWED(process_vm_readv, 0);
}

bool os_can_read(uintptr_t address) {
    address &= ~(sizeof(uintptr_t) - 1);
    if (address < page_size) return false;
    if (mask_probe_works) return probe_as_mask(address);
    char byte;
    struct iovec to = {&byte, 1};
    struct iovec from = {(void *)address, 1};
    return SYSCALL(process_vm_readv, os_thread_id(), &to, 1, &from, 1, 0) == 1;
}

bool memory_may_be_readable(const void *start, size_t size) {
    if (!start || !memory_can_probe()) return start != NULL;
    for (size_t at = 0; at < size; at += os_page_size())
        if (!os_can_read((uintptr_t)start + at)) return false;
    return os_can_read((uintptr_t)start + size - 1);
}

static struct address_range to_wipe; /* what the kernel will not */

/* A kernel that knows the advice refuses it for a file's pages, such as this code's. */
static bool kernel_wipes(void *start, size_t size) {
    uintptr_t code = (uintptr_t)kernel_wipes & ~(os_page_size() - 1);
    return SYSCALL(madvise, start, size, MADV_WIPEONFORK) == 0 &&
           SYSCALL(madvise, code, os_page_size(), MADV_WIPEONFORK) == -EINVAL;
}

void os_wipe_on_fork(void *start, size_t size) {
    if (!kernel_wipes(start, size)) to_wipe = (struct address_range){(uintptr_t)start, size};
}

void memory_wipe_in_child(void) {
    if (to_wipe.size) __builtin_memset((void *)to_wipe.start, 0, to_wipe.size);
}

bool memory_is_wiped_by_kernel(void) { return !to_wipe.size; }
