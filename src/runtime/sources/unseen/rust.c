/* Whether a Rust global allocator calls malloc. Stripping and LTO leave nothing of the allocator to
 * find, so this goes by what the standard library is known to do with it. */
#include <pthread.h>
#include <signal.h>

#include "runtime/os/contents.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/sites.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/unseen/detect.h"
#include "runtime/unwind/modules.h"

enum { SMALLEST_STATIC_HEAP = 64 << 10 };

/* What the standard library needs for thread-local values and to print a panic's backtrace. */
static bool imports_like_rust(os_module module) {
    static const char *const names[] = {"_Unwind_Backtrace", "_Unwind_GetIPInfo", "dl_iterate_phdr",
                                        "pthread_key_create", "getcwd"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!os_module_imports(module, names[i])) return false;
    return true;
}

/* Before main, the standard library finds its stack, asks who handles SIGSEGV or SIGBUS, and
 * installs its own handler. Between the last two, the versions that have this source file put a
 * record of the thread in the global allocator. */
#define RECORDS_MAIN_THREAD "stack_overflow/thread_info.rs"

static enum { BEFORE_START, FOUND_STACK, ASKED, CALLED_MALLOC, GAVE_UP } start;
static uintptr_t main_thread;

static bool is_on_main_thread(void) { return os_thread_handle() == main_thread; }

static void notice_allocation(const struct heap_event *event);
static struct heap_observer observer = {.before = notice_allocation};

static void notice_allocation(const struct heap_event *event) {
    if (!is_on_main_thread() || event->kind == HEAP_RELEASE) return;
    start = CALLED_MALLOC;
    heap_stop_observing(&observer);
}

static void follow_start(const struct sigaction *action) {
    if (!action) {
        start = ASKED;
        heap_observe(&observer);
        return;
    }
    if (start == ASKED && action->sa_flags == (SA_SIGINFO | SA_ONSTACK) &&
        os_module_holds_text(os_executable(), NULL, RECORDS_MAIN_THREAD))
        detect_report(UNSEEN_RUST, os_executable());
    start = GAVE_UP;
    heap_stop_observing(&observer);
}

static int hook_getattr(pthread_t thread, pthread_attr_t *attributes) {
    int failure = OS_NEXT(pthread_getattr_np)(thread, attributes);
    if (is_on_main_thread() && start == BEFORE_START) start = failure ? GAVE_UP : FOUND_STACK;
    return failure;
}

static int hook_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    int failure = OS_NEXT(sigaction)(number, action, old);
    if (!failure && (number == SIGSEGV || number == SIGBUS) && is_on_main_thread() &&
        (start == FOUND_STACK || start == ASKED) && cairn_enter()) {
        if (heap.group) follow_start(action);
        cairn_leave();
    }
    return failure;
}

/* That source file calls pause. Older programs are spared the search for its name. */
void rust_watch_start(void) {
    os_module program = os_executable();
    if (!imports_like_rust(program) || !os_module_imports(program, "pause")) return;
    main_thread = os_thread_handle();
    if (os_redirect_import(program, "sigaction", (void *)hook_sigaction))
        os_redirect_import(program, "pthread_getattr_np", (void *)hook_getattr);
}

/* The standard library itself maps files by the name mmap64. */
static bool has_other_memory(os_module module) {
    struct address_range extent = os_module_extent(os_module_address(module));
    return os_module_imports(module, "mmap") || os_module_imports(module, "sbrk") ||
           os_data_segment_at(module, range_end(extent) - 1).whole.size >= SMALLEST_STATIC_HEAP;
}

/* A bit for each size class that the module's own code has allocated. */
static uint64_t sizes_allocated_by(uint32_t module_id) {
    uint64_t sizes = 0;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        const struct site_table *site_table = &thread->tc.site_table;
        for (uint32_t block = 0; block < LOAD_ACQUIRE(site_table->block_count); block++) {
            for (uint32_t i = 0; site_table->blocks[block] && i < SITES_PER_BLOCK; i++) {
                const struct site_record *site =
                    site_at((site_table->first_block + block) * SITES_PER_BLOCK + i);
                if (LOAD_ACQUIRE(site->group) == heap.group && site->node &&
                    call_tree_frame_record(call_tree_frame(site->node))->module == module_id)
                    sizes |= UINT64_C(1) << site->tag % 64;
            }
        }
    }
    return sizes;
}

/* For libraries and older programs. The default allocator imports calloc. Another may still wrap
 * it, and then calls malloc. Whatever the allocator, a new thread's handle may come from malloc. */
void rust_judge(os_module module) {
    if ((module == os_executable() && start == CALLED_MALLOC) || !imports_like_rust(module) ||
        os_module_imports(module, "calloc") || os_module_function(module, "calloc") ||
        !has_other_memory(module))
        return;
    const struct module *recorded = module_at(os_module_address(module));
    int size_count = recorded ? __builtin_popcountll(sizes_allocated_by(recorded->id)) : 0;
    if (size_count <= (int)os_module_imports(module, "pthread_create") &&
        os_module_holds_text(module, NULL, "RUST_BACKTRACE"))
        detect_report(UNSEEN_RUST, module);
}
