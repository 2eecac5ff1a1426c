#include "runtime/sources/unseen/detect.h"

#include "runtime/base/lock.h"
#include "runtime/core/process.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/util/text.h"

static uint32_t unloads_under_way;
/* A child's records lack what its modules allocated in the parent. */
static bool is_forked;

struct report {
    enum unseen_allocator allocator;
    os_module module;
};

static void report_by_name(void *argument) {
    const struct report *report = argument;
    char name[256];
    os_module_name(report->module, name, sizeof name);
    unseen_add(report->allocator, name);
}

void detect_report(enum unseen_allocator allocator, os_module module) {
    run_locked(report_by_name, &(struct report){allocator, module});
}

/* See watch_allocator_extras. */
static bool is_hooked(os_module module) {
    return module != os_executable() && os_module_came_at_start(module) &&
           os_module_function(module, "malloc");
}

static bool may_hold_unhooked_allocator(os_module module) {
    return module && os_module_imports(module, "pthread_key_create") &&
           os_module_imports(module, "madvise") && !is_hooked(module);
}

/* jemalloc and tcmalloc read their settings as they start, by names that are their own constants.
 * jemalloc's has the same prefix as its functions. */
void detect_variable_read(const char *name) {
    bool is_jemalloc = text_ends_with(name, "MALLOC_CONF");
    if (!is_jemalloc && strcmp(name, "TCMALLOC_RELEASE_RATE") != 0) return;
    os_module module = os_module_at((uintptr_t)name);
    if (!may_hold_unhooked_allocator(module) || !cairn_enter()) return;
    const char *message = is_jemalloc ? "<jemalloc>: " : "Bytes in page heap freelist";
    if (heap.group && os_module_holds_text(module, name, message))
        detect_report(is_jemalloc ? UNSEEN_JEMALLOC : UNSEEN_TCMALLOC, module);
    cairn_leave();
}

static void watch_late_module(void *module) { mimalloc_watch(module, true); }

void detect_key_created(uintptr_t destructor) {
    os_module module = os_module_at(destructor);
    if (!module || os_module_came_at_start(module) || !may_hold_unhooked_allocator(module) ||
        !cairn_enter())
        return;
    if (heap.group) run_locked(watch_late_module, (void *)module);
    cairn_leave();
}

static void watch_early_module(os_module module) {
    if (may_hold_unhooked_allocator(module)) mimalloc_watch(module, false);
}

static void detect_at_start(bool forked) {
    is_forked = forked;
    if (forked || os_runtime_came_late()) return;
    watch_early_module(os_executable());
    os_each_later_module(watch_early_module);
    rust_watch_start();
}

/* Under the lock, which keeps a further dlclose from starting. */
static void judge_modules_from(void *first) {
    if (is_forked || !heap_sees_every_block() || !os_modules_need_no_lock()) return;
    os_module module = first;
    if (module == os_executable())
        for (; module && os_module_came_at_start(module); module = os_module_after(module))
            rust_judge(module);
    if (LOAD_ACQUIRE(unloads_under_way)) return;
    for (; os_module_is_ready(module) && !os_module_came_at_start(module);
         module = os_module_after(module))
        rust_judge(module);
}

static void detect_at_exit(void) { run_locked(judge_modules_from, (void *)os_executable()); }

const struct heap_analysis unseen_analysis = {.start = detect_at_start, .end = detect_at_exit};

/* A handle is the module's record, and the libraries that came with it follow that. */
static void begin_unload(void *handle) {
    if (handle != os_executable()) judge_modules_from(handle);
    FETCH_ADD(unloads_under_way, 1);
}

bool detect_before_unload(const void *handle) {
    if (!heap.group || is_forked || !process_owns_profile() || !cairn_enter()) return false;
    run_locked(begin_unload, (void *)handle);
    cairn_leave();
    return true;
}

void detect_after_unload(void) { __atomic_fetch_sub(&unloads_under_way, 1, __ATOMIC_RELEASE); }
