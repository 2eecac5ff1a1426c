#include "runtime/sources/leaks/leaks.h"

#include <errno.h>

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/guard.h"
#include "runtime/core/process.h"
#include "runtime/os/modules.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/heap_metrics.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/leaks/carried_rules.h"
#include "runtime/sources/leaks/exemptions.h"
#include "runtime/sources/leaks/scan.h"
#include "runtime/sources/leaks/scratch.h"
#include "runtime/unwind/modules.h"

enum { MAX_ATTEMPTS = 10, FIRST_NAP_NS = 100000 };

static struct scan_modules modules;
static bool is_declared, is_wanted_at_exit, obeys_lsan_calls, has_final_result;
static void (*postponed)(void);

enum occasion { FOR_SNAPSHOT, FOR_PROGRAM, FOR_PROGRAM_FINALLY, AT_EXIT };

struct request {
    struct caller caller;
    enum occasion occasion;
    unsigned attempt;
    enum scan_outcome outcome; /* SCAN_NOT_RUN asks for another attempt */
    bool has_losses;
    bool is_recorded;           /* no result was final before it */
    int (*is_turned_off)(void); /* the program's, if its answer could change the result */
};

static void declare(void) {
    if (!modules.runtime_module) {
        modules = (struct scan_modules){
            .executable = os_executable_extent(),
            .runtime_module = os_module_at((uintptr_t)declare),
            .library = heap.allocator,
        };
        if (!heap.allocator_is_system) {
            modules.library =
                os_module_extent((uintptr_t)os_module_function(os_system_library(), "exit"));
            modules.allocator_locals = os_module_locals(heap.allocator.start);
            modules.allocator_locals.start -= os_thread_descriptor();
        }
        modules.library_module = os_module_at(modules.library.start);
    }
    const struct module *allocator =
        heap.allocator_is_system ? NULL : module_at(heap.allocator.start);
    modules.allocator_id = allocator ? allocator->id : 0;
    scratch_forget();
    postponed = NULL;
    is_wanted_at_exit = setting_number(SETTING_LEAK_SCAN, 1, 0, 1);
    obeys_lsan_calls = setting_number(SETTING_LSAN, 1, 0, 1);
    has_final_result = false;
    is_declared = results_declare();
    if (obeys_lsan_calls) carried_rules_start();
}

static void start(bool forked) {
    if (!sampling_is_on() && !os_runtime_came_late()) scan_prepare(forked);
}

const struct heap_analysis leaks_analysis = {.declare = declare, .start = start};

bool leaks_takes_requests(void) {
    return is_declared && obeys_lsan_calls && !sampling_is_on() && !os_runtime_came_late();
}

/* Quick, and certain only for a process that has only ever had one writer. */
static bool has_surely_freed_all(void) {
    const struct thread *thread = threads_first();
    if (!thread || thread != this_thread.thread || thread->next || thread->signal_context)
        return false;
    const struct site_table *site_table = &thread->tc.site_table;
    for (uint32_t block = 0; block < site_table->block_count; block++) {
        for (uint32_t i = 0; site_table->blocks[block] && i < SITES_PER_BLOCK; i++) {
            const uint64_t *columns = site_table->blocks[block][i].columns;
            if (columns[ALLOC_COUNT] != columns[FREED_COUNT] &&
                site_at((site_table->first_block + block) * SITES_PER_BLOCK + i)->group ==
                    heap.group)
                return false;
        }
    }
    return true;
}

/* In the middle of realloc a block is in no table, and what it points to would seem lost. */
static bool is_mid_allocation(uintptr_t guard_word) {
    return guard_is_inside(guard_word) && (guard_word & GUARD_FLAGS) != GUARD_OWN_CALLS;
}

static bool another_is_mid_allocation(const struct os_world *world) {
    uintptr_t offset = (uintptr_t)&this_thread.guard_word - os_thread_descriptor();
    for (const struct os_stopped_thread *thread = world->threads; thread; thread = thread->next) {
        const uintptr_t *guard_word = (const uintptr_t *)(thread->descriptor + offset);
        if (os_can_read((uintptr_t)guard_word) && *guard_word && is_mid_allocation(*guard_word))
            return true;
    }
    return false;
}

static void back_off(unsigned attempt) { os_sleep((uint64_t)FIRST_NAP_NS << attempt); }

static enum scan_outcome stop_other_threads(struct os_world *world, unsigned attempt) {
    struct os_thread_count count = os_count_threads();
    if (!count.threads) return SCAN_NO_MAPS;
    if (count.confinement == OS_SANDBOXED) return SCAN_SANDBOXED;
    if (count.threads == 1) return SCAN_DONE;
    world->is_confined = count.confinement == OS_CONFINED;
    if (world->is_confined && !world->is_exiting) return SCAN_SANDBOXED;
    fast_path_hold_back();
    if (attempt) back_off(attempt);
    enum os_stop_result result = os_world_stop(world);
    if (scratch_ran_out()) return SCAN_NO_MEMORY;
    if (result == OS_STOP_TIMED_OUT) return SCAN_THREAD_STUCK;
    if (result == OS_STOP_REFUSED) return world->is_confined ? SCAN_SANDBOXED : SCAN_CANNOT_STOP;
    return attempt + 1 < MAX_ATTEMPTS && another_is_mid_allocation(world) ? SCAN_NOT_RUN
                                                                          : SCAN_DONE;
}

static enum scan_outcome find_losses(struct scan *scan, struct losses *losses) {
    scan->pages = scratch_allocate(sizeof *scan->pages);
    if (!scan->pages) return SCAN_NO_MEMORY;
    scan->pages->is_world_stopped = true;
    os_pages_open(scan->pages);
    bool is_listed = scan_list_regions(scan);
    if (is_listed && !scratch_ran_out() && scan->own_blocks_left) {
        scan_roots(scan);
        follow_exemptions(scan);
        *losses = scan_losses(scan);
    }
    os_pages_close(scan->pages);
    if (scratch_ran_out()) return SCAN_NO_MEMORY;
    if (scan->failure) return scan->failure;
    if (scan->pages->gave_up) return SCAN_TOO_LARGE;
    return is_listed ? SCAN_DONE : SCAN_NO_MAPS;
}

bool leaks_will_scan_at_exit(void) {
    return is_declared && is_wanted_at_exit && !has_final_result && heap_sees_every_block();
}

bool leaks_postpone(void (*work)(void)) {
    if (!leaks_will_scan_at_exit() || !threads_first()->next || !os_modules_need_no_lock())
        return false;
    postponed = work;
    return true;
}

static void do_postponed(void) {
    if (postponed) postponed();
    postponed = NULL;
}

static bool is_final(const struct request *request) {
    return request->occasion >= FOR_PROGRAM_FINALLY;
}

/* Finding it may mean reading a large file, which a program that loses nothing is spared. */
static void find_programs_switch(struct request *request, enum scan_outcome outcome) {
    if (obeys_lsan_calls && request->occasion != FOR_SNAPSHOT && outcome != SCAN_SANDBOXED &&
        (outcome != SCAN_DONE || request->has_losses))
        request->is_turned_off = (int (*)(void))os_program_function("__lsan_is_turned_off");
}

static enum scan_outcome scan_and_publish(struct request *request) {
    bool at_exit = request->occasion == AT_EXIT;
    if (request->occasion != FOR_SNAPSHOT && !is_wanted_at_exit) return SCAN_TURNED_OFF;
    if (heap_has_unseen_allocator()) return SCAN_ALLOCATOR_UNSEEN;
    if (!heap_sees_every_block()) return SCAN_BLOCKS_UNSEEN;
    uint32_t flags = is_final(request) ? 0 : METRIC_INTERIM;
    struct losses losses = {0};
    if (!has_surely_freed_all()) {
        struct scan scan = {.modules = &modules,
                            .caller = request->caller,
                            .world = {.allocate = scratch_allocate,
                                      .allocate_for_good = arena_allocate,
                                      .is_exiting = at_exit}};
        enum scan_outcome outcome = stop_other_threads(&scan.world, request->attempt);
        if (at_exit && outcome != SCAN_NOT_RUN) do_postponed();
        if (outcome == SCAN_DONE) outcome = find_losses(&scan, &losses);
        request->has_losses = outcome == SCAN_DONE && losses.count;
        if (losses.count &&
            (scan.caller.is_mid_allocation || another_is_mid_allocation(&scan.world)))
            flags |= METRIC_INCOMPLETE;
        if (outcome != SCAN_NOT_RUN) find_programs_switch(request, outcome);
        /* Sleeps have run out meanwhile, and their threads would wake to destroyed objects. */
        if (at_exit && outcome != SCAN_NOT_RUN) os_world_park(&scan.world);
        os_world_resume(&scan.world);
        if (outcome != SCAN_DONE) return outcome;
    }
    return !request->is_recorded || results_publish(&losses, flags) ? SCAN_DONE : SCAN_NO_MEMORY;
}

static void conclude(const struct request *request, uint64_t start_ns) {
    if (!request->is_recorded) return;
    results_conclude(
        (struct scan_record){request->outcome, request->occasion == AT_EXIT, start_ns});
    has_final_result = request->occasion == FOR_PROGRAM_FINALLY && request->outcome == SCAN_DONE;
}

static void attempt_scan(void *argument) {
    struct request *request = argument;
    request->is_recorded = !has_final_result;
    if (has_final_result && request->occasion != FOR_PROGRAM) {
        if (request->occasion == AT_EXIT) do_postponed();
        request->outcome = SCAN_DONE;
        return;
    }
    uint64_t start_ns = storage_time_ns();
    /* Until it is done, this tells an exit that was cut short from one that was never seen. */
    if (request->occasion == AT_EXIT) conclude(request, start_ns);
    request->outcome = scan_and_publish(request);
    scratch_release();
    if (request->outcome != SCAN_NOT_RUN) conclude(request, start_ns);
    counter_add(COUNTER_LEAK_SCAN_NS, storage_time_ns() - start_ns);
}

static void suppress_everything(void *argument) {
    struct request *request = argument;
    request->has_losses = false;
    if (!request->is_recorded || (has_final_result && request->occasion != FOR_PROGRAM_FINALLY))
        return;
    if (is_final(request)) storage_note(NOTE_REMARK, LSAN_TURNED_OFF_NOTE);
    bool has_room = results_publish(&(struct losses){0}, is_final(request) ? 0 : METRIC_INTERIM);
    request->outcome = has_room ? SCAN_DONE : SCAN_NO_MEMORY;
    conclude(request, storage_time_ns());
}

static void ask_programs_switch(struct request *request) {
    int saved_errno = errno;
    if (request->is_turned_off && request->is_turned_off())
        run_locked(suppress_everything, request);
    errno = saved_errno;
}

/* A thread may need the lock to finish its call, and time to wake and take it. */
static struct request scan_now(enum occasion occasion, unsigned library_frames,
                               const struct registers *hook) {
    if (!process_owns_profile() || !is_declared)
        return (struct request){.outcome = SCAN_BLOCKS_UNSEEN};
    struct request request = {
        .caller = {.library_frames = library_frames,
                   .is_mid_allocation = is_mid_allocation(this_thread.guard_word)},
        .occasion = occasion};
    arch_capture_registers(&request.caller.registers);
    if (hook) request.caller.registers = *hook;
    for (; request.outcome == SCAN_NOT_RUN; request.attempt++) {
        if (request.attempt) back_off(request.attempt);
        run_locked(attempt_scan, &request);
    }
    ask_programs_switch(&request);
    if (obeys_lsan_calls && request.outcome == SCAN_DONE) carried_rules_record(request.has_losses);
    return request;
}

enum scan_outcome leaks_scan(void) { return scan_now(FOR_SNAPSHOT, 0, NULL).outcome; }

/* The caller may itself be an exit handler, and the frames of exit were built on dead stack. */
bool leaks_scan_on_request(bool is_final) {
    enum { FRAMES_OF_EXIT = 2 };
    return scan_now(is_final ? FOR_PROGRAM_FINALLY : FOR_PROGRAM, FRAMES_OF_EXIT, NULL).has_losses;
}

void leaks_scan_at_exit(unsigned library_frames) { scan_now(AT_EXIT, library_frames, NULL); }

void leaks_scan_at_exit_from(const struct registers *hook) { scan_now(AT_EXIT, 0, hook); }
