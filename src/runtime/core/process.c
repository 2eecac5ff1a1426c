#include "runtime/core/process.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/control.h"
#include "runtime/core/environment.h"
#include "runtime/core/guard.h"
#include "runtime/core/plugins.h"
#include "runtime/core/random.h"
#include "runtime/core/registry.h"
#include "runtime/core/thread_names.h"
#include "runtime/core/trace.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"
#include "runtime/unwind/modules.h"
#include "runtime/unwind/scan.h"
#include "runtime/unwind/validate.h"

/* The process that last started: in a forked child, an ancestor. */
static uint32_t started_pid;
/* A process that cannot record has not told its sources to start, so its children cannot either. */
static bool has_failed;
static bool is_exiting;

static void describe_process(bool forked) {
    struct process_record *process = storage_process();
    process->parent_pid = os_parent_id();
    process->flags =
        (forked ? PROCESS_FORKED : 0) | (os_sees_children_end() ? PROCESS_SEES_ENDS : 0);
    process->page_size = (uint32_t)os_page_size();
    environment_describe();
}

static bool open_profile(bool forked) {
    if (!storage_open(control_draw_process())) return false;
    describe_process(forked);
    log_start();
    log_debug(DEBUG_PROCESS, "started by %s, with the events %s", forked ? "fork" : "exec",
              setting(SETTING_EVENTS));
    if (!call_tree_start()) return false;
    sites_start();
    modules_start();
    walker_start();
    scan_start();
    validate_start();
    trace_start();
    plugins_hide_frames();
    threads_start();
    control_start(forked);
    registry_process_start(forked);
    /* A source that found no room to start has nowhere to count what it misses. */
    if (counter_value(COUNTER_MEMORY_FAILURES) || storage_process()->storage_errno)
        counter_add(COUNTER_CHILDREN_UNRECORDED, 1);
    return true;
}

static void start_os(void) {
    os_start(arena_allocate_inherited);
    os_wipe_on_fork(&fork_page, sizeof fork_page);
}

static bool start_recording(bool forked) {
    if (forked) {
        arena_restart_after_fork();
    } else {
        start_os();
        if (!environment_read(os_environment()) || setting(SETTING_DORMANT)) return false;
    }
    return open_profile(forked);
}

static void start(void *unused) {
    (void)unused;
    if (fork_page.phase != PHASE_UNSTARTED) return;
    bool forked = started_pid != 0;
    started_pid = os_process_id();
    is_exiting = false;
    has_failed = has_failed || !start_recording(forked);
    if (has_failed && !os_runtime_came_late()) counter_add(COUNTER_CHILDREN_UNRECORDED, 1);
    STORE_RELEASE(fork_page.phase, has_failed ? PHASE_FAILED : PHASE_RECORDING);
}

bool process_start(void) {
    if (LOAD_ACQUIRE(fork_page.phase) == PHASE_UNSTARTED) run_locked(start, NULL);
    return fork_page.phase == PHASE_RECORDING;
}

bool process_is_recording(void) {
    if (LOAD_ACQUIRE(fork_page.phase) == PHASE_UNSTARTED && cairn_enter()) cairn_leave();
    return LOAD_ACQUIRE(fork_page.phase) == PHASE_RECORDING;
}

bool process_is_unstarted_child(void) {
    return LOAD_ACQUIRE(fork_page.phase) == PHASE_UNSTARTED && started_pid;
}

bool process_owns_profile(void) {
    return LOAD_ACQUIRE(fork_page.phase) == PHASE_RECORDING && started_pid == os_process_id();
}

/* The program may fork, exec or exit from a handler that has interrupted cairn. */
static void tell_sources(void (*tell)(void)) {
    if (!cairn_enter() && !cairn_enter_signal()) return;
    tell();
    cairn_leave();
}

void process_before_fork(void) {
    random_before_fork();
    if (registry_watches_forks() && process_owns_profile()) tell_sources(registry_before_fork);
}

void process_after_fork_in_parent(void) {
    if (registry_watches_forks() && process_owns_profile()) tell_sources(registry_after_fork);
}

void process_after_bare_fork(void) {
    random_after_fork();
    if (started_pid && started_pid != os_process_id()) storage_cover_after_fork();
}

void process_after_fork(void) {
    if (started_pid == os_process_id()) return; /* an earlier handler had an event */
    random_after_fork();
    /* Old kernels do not wipe it. */
    fork_page.epoch = 0;
    fork_page.phase = PHASE_UNSTARTED;
    fork_page.lock = 0;
    /* A handler that forks may have interrupted a hook, even one that is not yet marked inside. */
    if (!guard_is_inside(this_thread.guard_word) && registry_is_eager_after_fork()) {
        if (cairn_enter()) cairn_leave();
    } else {
        storage_cover_after_fork();
    }
}

static void stamp_end(enum process_end end, uint32_t code) {
    thread_names_refresh();
    struct process_record *process = storage_process();
    process->end_ns = storage_time_ns();
    process->resident_peak = os_resident_peak();
    process->end_code = code;
    STORE_RELEASE(process->end, end);
}

void process_await_attach(void) {
    start_os();
    has_failed = true;
    STORE_RELEASE(fork_page.phase, PHASE_FAILED);
}

/* Sources take a second attachment for a fork: it too starts from zero, among older blocks. */
bool process_prepare_attached(char *const *settings) {
    static bool sources_have_started;
    STORE_RELEASE(fork_page.phase, PHASE_FAILED);
    started_pid = os_process_id();
    is_exiting = false;
    if (!environment_read(settings) || !open_profile(sources_have_started)) return false;
    sources_have_started = true;
    storage_process()->flags = (storage_process()->flags & ~PROCESS_FORKED) | PROCESS_ATTACHED;
    return true;
}

void process_detach(void) {
    STORE_RELEASE(fork_page.phase, PHASE_FAILED);
    thread_names_refresh();
    storage_process()->end_ns = storage_time_ns();
    storage_process()->flags |= PROCESS_RAN_ON;
}

void process_exit(int status) {
    if (!process_owns_profile()) return;
    stamp_end(END_EXIT, (uint32_t)status & 0xff);
    if (__atomic_exchange_n(&is_exiting, true, __ATOMIC_ACQ_REL)) return;
    log_debug(DEBUG_PROCESS, "exits with status %u", (uint64_t)status & 0xff);
    if (cairn_enter()) {
        registry_process_end();
        cairn_leave();
    }
    storage_trim();
}

void process_before_exec(void) {
    if (!process_owns_profile()) return;
    log_debug(DEBUG_PROCESS, "calls exec");
    tell_sources(registry_before_exec);
    stamp_end(END_EXEC, 0);
    storage_trim();
}

void process_exec_failed(void) {
    if (!process_owns_profile()) return;
    storage_process()->end = END_UNKNOWN;
    storage_process()->end_ns = 0;
    log_debug(DEBUG_PROCESS, "exec failed");
    tell_sources(registry_exec_failed);
}
