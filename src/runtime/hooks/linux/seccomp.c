/* Before a filter goes in, cairn does whatever it will not be able to do afterwards, and notes what
 * the profile will lack. */
#include "runtime/hooks/linux/system_calls.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "cairn/source.h"
#include "runtime/base/counters.h"
#include "runtime/core/process.h"
#include "runtime/os/copy.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/seccomp/seccomp.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/time/interrupts.h"
#include "runtime/unwind/modules.h"

enum {
    POPULATE_WRITE = 23,       /* MADV_POPULATE_WRITE, which older headers lack */
    GIVES_LISTENER = 1 << 3,   /* SECCOMP_FILTER_FLAG_NEW_LISTENER, likewise */
    PROFILE_RESERVE = 4 << 20, /* about 20,000 call paths */
};

#define ALLOWS(name, ...) seccomp_filter_allows(filter, SYSTEM_CALL_OF(name, __VA_ARGS__))

bool is_filter_installation(const struct system_call *call) {
    int operation = (int)call->arguments[0];
    if (call->number == SYS_prctl) return operation == PR_SET_SECCOMP;
    return call->number == SYS_seccomp &&
           (operation == SECCOMP_SET_MODE_STRICT || operation == SECCOMP_SET_MODE_FILTER);
}

static bool is_strict_mode(const struct system_call *call) {
    return call->number == SYS_prctl ? call->arguments[1] == SECCOMP_MODE_STRICT
                                     : (int)call->arguments[0] == SECCOMP_SET_MODE_STRICT;
}

/* NULL if the kernel will refuse it. libseccomp makes such calls to see what the kernel has. */
static const struct sock_fprog *program_of(const struct system_call *call) {
    static struct sock_filter no_code[1];
    static const struct sock_fprog forbids_all = {0, no_code};
    bool has_operands =
        call->number == SYS_seccomp && ((unsigned)call->arguments[1] || call->arguments[2]);
    if (is_strict_mode(call)) return has_operands ? NULL : &forbids_all;
    const struct sock_fprog *program = (const struct sock_fprog *)call->arguments[2];
    bool is_valid = memory_may_be_readable(program, sizeof *program) && program->len &&
                    program->len <= BPF_MAXINSNS &&
                    memory_may_be_readable(program->filter, program->len * sizeof *program->filter);
    return is_valid ? program : NULL;
}

static bool allows_memory(const struct seccomp_filter *filter) {
    return ALLOWS(mmap, 0, OS_HUGE_PAGE, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1) &&
           (!memory_is_locked_in_future() || (ALLOWS(munlock, 0) && ALLOWS(mremap, 0)));
}

static bool allows_storage(const struct seccomp_filter *filter) {
    return ALLOWS(mremap, 0, 0, OS_HUGE_PAGE, MREMAP_MAYMOVE) &&
           ALLOWS(madvise, 0, OS_HUGE_PAGE, POPULATE_WRITE);
}

static bool allows_files(const struct seccomp_filter *filter) {
    return ALLOWS(openat, AT_FDCWD, "", O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) &&
           ALLOWS(read, 3) && ALLOWS(close, 3) && ALLOWS(newfstatat, AT_FDCWD);
}

static bool allows_probes(const struct seccomp_filter *filter) {
    return ALLOWS(rt_sigprocmask, -1, 0, 0, sizeof(os_signal_mask));
}

static void record_module(os_module module) {
    module_at((uintptr_t)((const struct link_map *)module)->l_ld);
}

static bool record_mapped_module(void *unused, const struct mapping *mapping) {
    (void)unused;
    if (mapping->executable) module_at(mapping->start);
    return true;
}

/* The loader's full list needs its lock, which a forked child may never get. */
static void record_modules(void) {
    if (!proc_each_mapping(record_mapped_module, NULL)) os_each_later_module(record_module);
}

static void prepare_profile(const struct seccomp_filter *filter) {
    if (!allows_files(filter) || !allows_probes(filter)) record_modules();
    if (!allows_storage(filter)) storage_reserve(PROFILE_RESERVE);
    if (!allows_memory(filter)) memory_reserve();
    if (!ALLOWS(rt_sigreturn, 0) || !ALLOWS(clock_gettime, CLOCK_THREAD_CPUTIME_ID))
        interrupts_abandon();
    storage_process()->resident_peak = os_resident_peak();
}

static void note_costs(const struct seccomp_filter *filter) {
    if (!allows_memory(filter) || !allows_storage(filter)) counter_add(COUNTER_GROWTH_FORBIDDEN, 1);
    if (!allows_files(filter))
        cairn_note(CAIRN_REMARK, "the program's seccomp filter keeps cairn from reading files, so "
                                 "it cannot measure resident memory from inside after that");
    if (!allows_probes(filter))
        cairn_note(CAIRN_REMARK,
                   "the program's seccomp filter forbids rt_sigprocmask, with which cairn tests "
                   "memory, so stacks may be partial in coroutines and in libraries loaded later");
}

/* What it may be too late to ask for afterwards. */
static void remember_answers(const struct seccomp_filter *filter) {
    if (!ALLOWS(getpid, 0)) process_remember_id();
    if (!ALLOWS(clock_gettime, CLOCK_MONOTONIC)) clock_become_coarse();
    os_file_size_limit();
    os_memory_headroom();
}

static long install(const struct system_call *call, bool is_inside) {
    const struct sock_fprog *program = program_of(call);
    if (!program) return system_call_make_unchecked(call);
    long flags = call->number == SYS_seccomp ? call->arguments[1] : 0;
    /* Such a child shares its parent's memory, and must leave the parent's profile as it is. */
    bool is_vfork_child = is_inside && !process_owns_profile();
    bool has_profile = is_inside && !is_vfork_child;
    bool for_all_threads = flags & SECCOMP_FILTER_FLAG_TSYNC && !is_vfork_child;

    struct seccomp_filter *filter = seccomp_copy(program);
    if (is_vfork_child)
        seccomp_end_with_vfork_child(filter);
    else
        remember_answers(filter);
    if (has_profile) prepare_profile(filter);
    seccomp_add(filter, for_all_threads);
    if (for_all_threads) system_calls_await();

    long result = system_call_make_unchecked(call);
    /* Otherwise a positive result is the thread that could not be given the filter. */
    bool is_installed = flags & GIVES_LISTENER ? result >= 0 : result == 0;
    if (!is_installed) seccomp_withdraw(filter);
    if (has_profile && is_installed) note_costs(filter);
    return result;
}

/* Entering starts the runtime, or a forked child's profile, while that is still allowed. */
long install_filter(const struct system_call *call) {
    bool is_inside = cairn_enter();
    long result = install(call, is_inside);
    if (is_inside) cairn_leave();
    return syscall_result_for_libc(result);
}
