/* batch.c: looks a batch up in parallel steps: symbols by binary, DWARF by unit, twins by unit,
 * and what remains by binary again. */
#include "symbols/batch.h"

#include <unistd.h>

#include "base/bytes.h"
#include "base/os.h"
#include "base/parallel.h"
#include "symbols/demangle.h"
#include "symbols/icf.h"
#include "symbols/linkage.h"
#include "symbols/source_version.h"
#include "symbols/system_calls.h"

/* Fewer addresses are done before a thread could start. */
enum { MIN_QUERIES_FOR_THREADS = 48 };

struct task {
    struct lookup *lookup;
    struct query *queries;
    size_t count;
};

struct step {
    struct names_batch *batch;
    void (*perform)(struct names_batch *batch, const struct task *task, size_t worker);
    VEC(struct task) tasks;
};

static void perform_task(void *context, size_t worker, size_t index) {
    struct step *step = context;
    step->perform(step->batch, &step->tasks.items[index], worker);
}

static int largest_first(const void *left, const void *right) {
    return ORDER(((const struct task *)right)->count, ((const struct task *)left)->count);
}

static void run_step(struct step *step, size_t workers) {
    VEC_SORT(step->tasks, largest_first);
    size_t queries = 0;
    VEC_EACH(task, step->tasks) queries += task->count;
    if (queries < MIN_QUERIES_FOR_THREADS) workers = 1;
    parallel_for(NULL, step->tasks.count, workers, perform_task, step);
    VEC_FREE(step->tasks);
}

static int by_address(const void *left, const void *right) {
    return ORDER(((const struct query *)left)->address, ((const struct query *)right)->address);
}

static int by_unit(const void *left, const void *right) {
    int order = ORDER(((const struct query *)left)->unit, ((const struct query *)right)->unit);
    return order ? order : by_address(left, right);
}

static void open_object(struct lookup *lookup) {
    if (lookup->object && object_is_unchanged(lookup->object)) return;
    object_close(lookup->object);
    lookup->object = object_open(lookup->path, lookup->open_fd, &lookup->module);
}

static void name_from_symbols(struct lookup *lookup, struct interned *strings) {
    const struct query *previous = NULL;
    struct source_frame frame = {0};
    VEC_EACH(query, lookup->queries) {
        if (!query->symbol) continue;
        if (!previous || previous->symbol != query->symbol || previous->is_stub != query->is_stub) {
            char *plain = demangle(query->symbol);
            frame.function = strings_take(
                strings, query->is_stub ? reconcat(plain, plain, "@plt", NULL) : plain);
            frame.linkage = linkage_of_symbols(query, strings);
        }
        VEC_PUSH(query->answer.frames, frame);
        icf_prepare(query, strings);
        previous = query;
    }
}

static void add_twin_queries(struct lookup *lookup) {
    unit_list units = {0};
    VEC_EACH(query, lookup->queries) {
        units.count = 0;
        object_find_twin_units(lookup->object, query, &units);
        VEC_EACH(unit, units)
            VEC_PUSH(lookup->twin_queries,
                     (struct query){.address = query->address, .unit = *unit, .original = query});
    }
    VEC_FREE(units);
    VEC_SORT(lookup->twin_queries, by_unit);
}

static void search_binary(struct names_batch *batch, const struct task *task, size_t worker) {
    struct lookup *lookup = task->lookup;
    open_object(lookup);
    lookup->is_provisional = !object_locate(lookup->object, batch->effort);
    enum names_quality quality = object_quality(lookup->object);
    if (lookup->only_if_better && quality >= lookup->quality) return;
    lookup->quality = quality;
    lookup->is_answered = true;

    qsort(task->queries, task->count, sizeof(struct query), by_address);
    if (!object_find_symbols(lookup->object, task->queries, task->count)) {
        VEC_EACH(symbol, lookup->copied_symbols) symbol_offer(symbol, task->queries, task->count);
    }
    name_from_symbols(lookup, &batch->strings[worker]);
    if (lookup->is_provisional || quality != NAMES_FULL) return;
    object_find_units(lookup->object, task->queries, task->count);
    qsort(task->queries, task->count, sizeof(struct query), by_unit);
    add_twin_queries(lookup);
}

static void search_unit(struct names_batch *batch, const struct task *task, size_t worker) {
    object_search_unit(task->lookup->object, worker,
                       task->queries->original ? unit_find_twins : unit_describe, task->queries,
                       task->count, &batch->strings[worker]);
}

static void add_unit_tasks(struct step *step, struct lookup *lookup, struct query *queries,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!queries[i].unit) continue;
        if (!i || queries[i - 1].unit != queries[i].unit)
            VEC_PUSH(step->tasks, (struct task){.lookup = lookup, .queries = &queries[i]});
        step->tasks.items[step->tasks.count - 1].count++;
    }
}

/* The versions of the source files for which the compiler gave none. */
struct versions {
    uint64_t built_ns;
    struct interned paths;
    VEC(uint64_t) of_path;
};

static void add_versions(struct versions *versions, struct answer *answer) {
    VEC_EACH(frame, answer->frames) {
        if (!frame->file || frame->version) continue;
        uint32_t id = intern(&versions->paths, frame->file);
        if (id == versions->of_path.count)
            VEC_PUSH(versions->of_path, source_version_now(frame->file, versions->built_ns));
        frame->version = versions->of_path.items[id];
    }
}

static void discard_answers(struct lookup *lookup) {
    VEC_EACH(query, lookup->queries) {
        query_free(query);
        *query = (struct query){.address = query->address};
    }
    lookup->quality = NAMES_FILE_DIFFERS;
}

static void note_allocator(struct answer *answer, enum allocator_function allocator) {
    if (!answer->frames.count && allocator) VEC_PUSH(answer->frames, (struct source_frame){0});
    if (answer->frames.count) answer->frames.items[answer->frames.count - 1].allocator = allocator;
}

static void finish_binary(struct names_batch *batch, const struct task *task, size_t worker) {
    struct lookup *lookup = task->lookup;
    if (!lookup->is_answered) return;
    VEC_EACH(copy, lookup->twin_queries) {
        struct query *query = &task->queries[copy->original - task->queries];
        VEC_EACH(twin, copy->twins) VEC_PUSH(query->twins, *twin);
        VEC_FREE(copy->twins);
    }
    struct versions versions = {.built_ns = object_built_ns(lookup->object)};
    bool is_libc = is_c_library(lookup->path);
    VEC_EACH(query, lookup->queries) {
        struct answer *answer = &query->answer;
        if (query->may_be_shared)
            icf_conclude(query, object_linker_folds(lookup->object), &batch->strings[worker]);
        add_versions(&versions, answer);
        VEC_EACH(twin, query->twins) add_versions(&versions, twin);
        note_allocator(answer, query->allocator);
        VEC_EACH(twin, query->twins) note_allocator(twin, query->allocator);
        if (is_libc && answer->frames.count)
            query->is_system_call |=
                is_system_call_function(answer->frames.items[answer->frames.count - 1].function);
    }
    interned_free(&versions.paths);
    VEC_FREE(versions.of_path);
    if (!object_is_unchanged(lookup->object)) discard_answers(lookup);
}

static void run_by_binary(struct step step, size_t workers) {
    VEC_EACH(lookup, step.batch->lookups)
        VEC_PUSH(step.tasks, (struct task){lookup, lookup->queries.items, lookup->queries.count});
    run_step(&step, workers);
}

void names_batch_run(struct names_batch *batch, bool parallel) {
    size_t workers = parallel ? os_cores() : 1;
    if (workers > MAX_WORKERS) workers = MAX_WORKERS;
    run_by_binary((struct step){.batch = batch, .perform = search_binary}, workers);
    struct step units = {.batch = batch, .perform = search_unit};
    struct step twins = {.batch = batch, .perform = search_unit};
    VEC_EACH(lookup, batch->lookups) {
        add_unit_tasks(&units, lookup, lookup->queries.items, lookup->queries.count);
        add_unit_tasks(&twins, lookup, lookup->twin_queries.items, lookup->twin_queries.count);
    }
    run_step(&units, workers);
    run_step(&twins, workers);
    run_by_binary((struct step){.batch = batch, .perform = finish_binary}, workers);
}

void names_batch_free(struct names_batch *batch) {
    VEC_EACH(lookup, batch->lookups) {
        VEC_EACH(query, lookup->queries) query_free(query);
        VEC_FREE(lookup->queries);
        VEC_FREE(lookup->twin_queries);
        VEC_FREE(lookup->copied_symbols);
        object_close(lookup->object);
        if (lookup->open_fd >= 0) close(lookup->open_fd);
        free(lookup->path);
    }
    VEC_FREE(batch->lookups);
    for (size_t i = 0; i < MAX_WORKERS; i++) interned_free(&batch->strings[i]);
    free(batch);
}
