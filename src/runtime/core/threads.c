#include "runtime/core/threads.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/guard.h"
#include "runtime/core/random.h"
#include "runtime/core/registry.h"
#include "runtime/core/samples.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"

enum { DEFAULT_SEPARATE = 256, MAX_SPARE_PROBES = 8 };

static struct table records = TABLE(TABLE_THREADS, 4);

static struct {
    struct thread *all, *cursor;
    /* These have ended, but their last destructors and libc's clean-up may still be running. */
    struct thread *first_spare, *last_spare;
    uint32_t separate_limit, overflow_id;
} threads;
static bool watches_ends;

void threads_start(void) {
    threads = (__typeof__(threads)){0};
    threads.separate_limit =
        (uint32_t)setting_number(SETTING_MAX_THREADS, DEFAULT_SEPARATE, 1, 1 << 20);
    this_thread.thread = NULL;
}

struct thread *threads_first(void) {
    return LOAD_ACQUIRE(threads.all);
}

static void add_spare(void *argument) {
    struct thread *thread = argument;
    if (thread->is_spare) return;
    thread->is_spare = true;
    thread->next_spare = NULL;
    *(threads.first_spare ? &threads.last_spare->next_spare : &threads.first_spare) = thread;
    threads.last_spare = thread;
}

static struct thread *take_spare(void) {
    for (int probes = 0; threads.first_spare && probes < MAX_SPARE_PROBES; probes++) {
        struct thread *thread = threads.first_spare;
        threads.first_spare = thread->next_spare;
        thread->is_spare = false;
        if (!thread->id || os_thread_is_gone(thread->id)) return thread;
        add_spare(thread);
        if (threads.first_spare == thread) break;
    }
    return NULL;
}

/* A thread can die unannounced: by a bare system call, or first seen after its destructors. */
static void look_for_dead_threads(void) {
    for (int probes = 0; threads.all && probes < 2; probes++) {
        threads.cursor =
            threads.cursor && threads.cursor->next ? threads.cursor->next : threads.all;
        uint32_t id = LOAD_RELAXED(threads.cursor->id);
        if (id && !threads.cursor->is_spare && os_thread_is_gone(id)) add_spare(threads.cursor);
    }
}

static void reserve(void *out) {
    if (!threads.first_spare) look_for_dead_threads();
    struct thread *thread = take_spare();
    if (!thread && (thread = arena_allocate(sizeof *thread))) {
        thread->next = threads.all;
        STORE_RELEASE(threads.all, thread);
    }
    if (thread) {
        thread->id = 0;
        thread->record = NULL;
        thread->creator = CAIRN_ROOT;
        thread->random_stream = 0;
    }
    *(struct thread **)out = thread;
}

struct thread *thread_reserve(void) {
    struct thread *thread = NULL;
    run_locked(reserve, &thread);
    return thread;
}

void thread_release(struct thread *thread) { run_locked(add_spare, thread); }

static void assign_record(void *argument) {
    struct thread *thread = argument;
    thread->handle = os_thread_handle();
    if (threads.overflow_id) {
        thread->record_id = threads.overflow_id;
        thread->record = table_at(&records, threads.overflow_id);
        thread->record->members++;
        return;
    }
    struct thread_record *record = thread->record = table_append(&records, &thread->record_id);
    if (!record) return;
    record->start_ns = storage_time_ns();
    if (thread->record_id > threads.separate_limit) {
        record->flags = THREAD_GROUP;
        threads.overflow_id = thread->record_id;
    } else {
        record->flags = thread->id == storage_process()->pid ? THREAD_MAIN : 0;
        record->tid = thread->id;
        record->creator = thread->creator == CAIRN_NO_CONTEXT ? CAIRN_ROOT : thread->creator;
        os_thread_name(record->name, sizeof record->name);
    }
    STORE_RELEASE(record->members, 1);
}

void thread_context_forget(struct thread_context *tc) {
    stack_cache_forget(&tc->stack_cache);
    walker_forget(&tc->walker);
}

static void assign_context(struct thread_context *tc, const struct thread *thread) {
    site_table_assign(&tc->site_table, thread->record_id);
    stack_cache_forget(&tc->stack_cache);
    walker_move_to_this_thread(&tc->walker);
}

static void finish(struct thread *thread) {
    if (thread->has_ended) return;
    thread->has_ended = true;
    registry_thread_end();
    log_debug(DEBUG_THREAD, "%u ended", (uint64_t)thread->id);
    struct thread_record *record = thread->record;
    if (record) record->end_ns = storage_time_ns();
    if (record && !(record->flags & (THREAD_GROUP | THREAD_SELF_NAMED)))
        os_thread_name(record->name, sizeof record->name);
    run_locked(add_spare, thread);
}

static void finish_calling_thread(void) {
    if (fork_page.phase != PHASE_RECORDING || !cairn_enter()) return;
    finish(this_thread.thread);
    cairn_leave();
}

static void start_watching_ends(void *unused) {
    (void)unused;
    if (!watches_ends) STORE_RELEASE(watches_ends, os_thread_ends_start(finish_calling_thread));
}

void thread_begin(struct thread *thread) {
    STORE_RELAXED(thread->id, os_thread_id());
    thread->has_ended = false;
    thread->logical_depth = 0;
    if (thread->random_stream) random_adopt(thread->random_stream);
    run_locked(assign_record, thread);
    counter_add(COUNTER_THREADS, 1);
    assign_context(&thread->tc, thread);
    for (struct thread_context *tc = thread->signal_context; tc; tc = tc->deeper)
        assign_context(tc, thread);
    SIGNAL_FENCE();
    this_thread.thread = thread;
    if (!LOAD_ACQUIRE(watches_ends)) run_locked(start_watching_ends, NULL);
    if (watches_ends) os_thread_watch_end();
    log_debug(DEBUG_THREAD, "%u started", (uint64_t)thread->id);
    registry_thread_start();
}

struct thread_context *thread_signal_context(struct thread *thread) {
    if (thread->signal_context) return thread->signal_context;
    struct thread_context *tc = arena_allocate(sizeof *tc);
    if (tc) assign_context(tc, thread);
    STORE_RELEASE(thread->signal_context, tc);
    return tc;
}

void *thread_scratch(struct thread *thread, size_t size) {
    if (size > thread->scratch_size) {
        void *scratch = arena_allocate(2 * size);
        if (!scratch) return NULL;
        thread->scratch = scratch;
        thread->scratch_size = 2 * size;
    }
    return thread->scratch;
}

struct thread *thread_prepare(const struct frame_state *caller, void *(*routine)(void *),
                              void *argument) {
    if (!cairn_enter()) return NULL;
    registry_start_late_sources(); /* a library's constructor can get here before cairn's */
    registry_before_thread_create();
    struct thread *thread = thread_reserve();
    if (thread) {
        thread->creator = sample_path(guard_context(), caller);
        thread->random_stream = random_split();
        thread->routine = routine;
        thread->argument = argument;
    }
    cairn_leave();
    return thread;
}
