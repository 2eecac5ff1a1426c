/* Locked, cairn's sparse tables would all become resident, and would use up the RLIMIT_MEMLOCK that
 * the program counts on. So the program's mappings are locked one by one. */
#include "runtime/hooks/linux/system_calls.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "cairn/source.h"
#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/core/process.h"
#include "runtime/os/file.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/profile/storage.h"

typedef void range_visitor(void *context, struct address_range range);

struct request {
    int flags;
    long result;
    uint64_t program_bytes;
    range_visitor *visit; /* given each of the program's ranges */
};

static void each_own_range(range_visitor *visit, void *context) {
    struct address_range image = os_module_extent((uintptr_t)each_own_range);
    visit(context, (struct address_range){image.start, round_up(image.size, os_page_size())});
    visit(context, memory_reserved());
    arena_each_range(visit, context);
    const struct os_file *file = storage_file();
    for (size_t i = 0; process_owns_profile() && i < file->window_count; i++)
        visit(context,
              (struct address_range){(uintptr_t)file->windows[i].start, file->windows[i].size});
}

/* Of cairn's ranges that end after `from`, the one that starts first. */
struct search {
    uintptr_t from;
    struct address_range found;
};

static void keep_if_first(void *context, struct address_range range) {
    struct search *search = context;
    if (range.size && range.start + range.size > search->from && range.start < search->found.start)
        search->found = range;
}

/* The kernel joins neighbouring mappings, so one line can be partly cairn's. */
static bool visit_programs_parts(void *context, const struct mapping *mapping) {
    struct request *request = context;
    for (uintptr_t at = mapping->start; at < mapping->end;) {
        struct search own = {at, {mapping->end, 0}};
        each_own_range(keep_if_first, &own);
        if (own.found.start > at)
            request->visit(request, (struct address_range){at, own.found.start - at});
        at = own.found.start + own.found.size;
    }
    return true;
}

static void count_range(void *context, struct address_range range) {
    ((struct request *)context)->program_bytes += range.size;
}

/* Like mlockall, this passes over pages that cannot be brought in. */
static void lock_range(void *context, struct address_range range) {
    if (((const struct request *)context)->flags & MCL_ONFAULT)
        SYSCALL(mlock2, range.start, range.size, 1 /* MLOCK_ONFAULT */);
    else
        SYSCALL(mlock, range.start, range.size);
}

static void unlock_range(void *unused, struct address_range range) {
    (void)unused;
    SYSCALL(munlock, range.start, range.size);
}

static long programs_call(int flags) {
    return system_call_make_unchecked(SYSTEM_CALL_OF(mlockall, flags));
}

/* Even a filter that cairn has not seen must have its say. With no flags, nothing is locked. */
static bool may_lock_all(int flags) {
    return SYSCALL_IS_ALLOWED(mlockall, flags) &&
           SYSCALL_IS_ALLOWED(mlockall, flags | MCL_ONFAULT) &&
           SYSCALL_IS_ALLOWED(mlockall, flags & ~MCL_CURRENT) && SYSCALL(mlockall, 0) == -EINVAL;
}

static bool can_lock_one_by_one(struct request *request) {
    request->visit = count_range;
    return (request->flags & MCL_ONFAULT ? SYSCALL_IS_ALLOWED(mlock2, 0)
                                         : SYSCALL_IS_ALLOWED(mlock, 0)) &&
           SYSCALL_IS_ALLOWED(munlock, 0) && may_lock_all(request->flags) &&
           proc_each_mapping(visit_programs_parts, request) && request->program_bytes;
}

static void lock_current(void *argument) {
    struct request *request = argument;
    struct rlimit limit = {0};
    SYSCALL(prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
    bool one_by_one = can_lock_one_by_one(request);
    /* Past the limit, the kernel decides whether the program has the privilege. */
    if (!one_by_one || request->program_bytes > limit.rlim_cur) {
        request->result = programs_call(request->flags | (one_by_one ? MCL_ONFAULT : 0));
        if (request->result == 0) each_own_range(unlock_range, NULL);
        if (request->result != 0 || !one_by_one) return;
    }
    if (request->flags & MCL_FUTURE)
        request->result = programs_call(request->flags & ~MCL_CURRENT);
    else if (memory_is_locked_in_future())
        SYSCALL(munlockall, 0); /* the only other way to end that */
    request->visit = lock_range;
    if (request->result == 0) proc_each_mapping(visit_programs_parts, request);
}

int lock_all_but_cairn(int flags) {
    struct request request = {.flags = flags};
    if (!os_page_size() && cairn_enter()) cairn_leave(); /* a library's constructor came first */
    if (flags & MCL_FUTURE) memory_expect_future_locks();
    if ((flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT)
        run_locked(lock_current, &request);
    else
        request.result = programs_call(flags);
    return (int)syscall_result_for_libc(request.result);
}

EXPORTED int mlockall(int flags) { return lock_all_but_cairn(flags); }
