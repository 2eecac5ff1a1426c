/* values.c: profile.db and cct.db. Readers add nothing up, so every scope's value is stored. */
#include "base/bytes.h"
#include "export/hpctoolkit/database.h"

enum {
    PROFILE_SIZE = 48,
    CONTEXT_SIZE = 32,
    IDENTIFIER_SIZE = 16,
    IS_SUMMARY = 1,
    IS_PHYSICAL = 1
};

struct value {
    uint32_t context, id, profile;
    double value;
};

struct writer {
    const struct database *database;
    const struct profile *profile;
    VEC(const struct metric *) metrics;
    VEC(uint32_t) threads;    /* those with a profile, the first of which has index 1 */
    VEC(struct value) values; /* by profile, context and id */

    /* For the profile being made. */
    VEC(uint32_t) touched;
    bool *is_touched;
    double *own, *inclusive;
};

static void touch(struct writer *writer, uint32_t context) {
    for (; !writer->is_touched[context];
         context = writer->database->contexts.nodes.items[context].parent) {
        writer->is_touched[context] = true;
        VEC_PUSH(writer->touched, context);
    }
}

static int ascending(const void *a, const void *b) {
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int in_profile_order(const void *a, const void *b) {
    const struct value *left = a;
    const struct value *right = b;
    int order = ascending(&left->context, &right->context);
    if (!order) order = ascending(&left->id, &right->id);
    return order ? order : ascending(&left->profile, &right->profile);
}

/* From the innermost contexts out, so that each is complete before its parent takes it in. */
static void add_column(struct writer *writer, const struct sums *sums, size_t column,
                       const struct ranking *paths, uint32_t index) {
    VEC_EACH(path, *paths)
        writer->own[writer->database->context_of_path[path->row]] +=
            (double)sums_value(sums, path->row, column);
    double *lines = xcalloc(writer->touched.count + 1, sizeof *lines);
    for (size_t i = writer->touched.count; i-- > 0;) {
        uint32_t context = writer->touched.items[i];
        const struct tree_node *node = &writer->database->contexts.nodes.items[context];
        double own = writer->own[context];
        double scopes[SCOPES] = {own, own + lines[i], own + writer->inclusive[context]};
        writer->own[context] = writer->inclusive[context] = 0;
        if (context) writer->inclusive[node->parent] += scopes[SCOPE_EXECUTION];
        const uint32_t *parent =
            node->label % CONTEXT_KINDS == CONTEXT_LINE
                ? bsearch(&node->parent, writer->touched.items, i, sizeof context, ascending)
                : NULL;
        if (parent) lines[parent - writer->touched.items] += own;
        for (uint32_t scope = 0; scope < SCOPES; scope++)
            if (scopes[scope] != 0)
                VEC_PUSH(writer->values, (struct value){context, SCOPES * (uint32_t)column + scope,
                                                        index, scopes[scope]});
    }
    free(lines);
}

/* `paths` are all that may have a figure, each once. False if none has. */
static bool add_profile(struct writer *writer, const struct sums *sums, const struct ranking *paths,
                        uint32_t index) {
    size_t first = writer->values.count;
    VEC_EACH(path, *paths) touch(writer, writer->database->context_of_path[path->row]);
    VEC_SORT(writer->touched, ascending);
    for (size_t column = 0; column < sums_columns(sums); column++)
        add_column(writer, sums, column, paths, index);
    while (writer->touched.count)
        writer->is_touched[writer->touched.items[--writer->touched.count]] = false;
    if (writer->values.count == first) return false;
    qsort(writer->values.items + first, writer->values.count - first, sizeof(struct value),
          in_profile_order);
    return true;
}

static struct ranking *paths_of_each_thread(const struct profile *profile) {
    struct ranking *paths = xcalloc(profile->threads.count + 1, sizeof *paths);
    struct idmap seen = {0};
    VEC_EACH(group, profile->groups) {
        VEC_EACH(site, group->sites) {
            uint32_t next = (uint32_t)seen.count;
            if (idmap_add(&seen, idmap_pair(site->thread, site->path), next) == next)
                VEC_PUSH(paths[site->thread], (struct ranked){site->path, 0});
        }
    }
    idmap_free(&seen);
    return paths;
}

static void add_threads(struct writer *writer) {
    const struct selection *whole = writer->database->request->selection;
    struct selection one = *whole;
    one.processes = xcalloc(writer->profile->processes.count, sizeof(bool));
    one.threads = xcalloc(writer->profile->threads.count + 1, sizeof(bool));
    struct ranking *paths = paths_of_each_thread(writer->profile);
    for (uint32_t thread = 0; thread < writer->profile->threads.count; thread++) {
        uint32_t process = writer->profile->threads.items[thread].process;
        if (paths[thread].count && whole->processes[process] && whole->threads[thread]) {
            one.processes[process] = one.threads[thread] = true;
            struct sums *sums =
                sums_gather(&one, writer->metrics.items, writer->metrics.count, BY_PATH);
            if (add_profile(writer, sums, &paths[thread], (uint32_t)writer->threads.count + 1))
                VEC_PUSH(writer->threads, thread);
            sums_free(sums);
            one.processes[process] = one.threads[thread] = false;
        }
        VEC_FREE(paths[thread]);
    }
    free(paths);
    free(one.processes);
    free(one.threads);
}

/* Both files store runs of values, and then an index of where each run starts. They differ in which
 * of a value's two numbers is stored with it, and which names its run. */
static void write_block(struct db_file *file, size_t info, const struct value *values, size_t count,
                        bool by_context) {
    size_t key_size = by_context ? 4 : 2;
    size_t run_size = by_context ? 2 : 4;
    size_t first = db_reserve(file, count * (key_size + 8), key_size);
    size_t index = db_reserve(file, 0, run_size);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        db_put(file, first + i * (key_size + 8), key_size,
               by_context ? values[i].profile : values[i].id);
        db_put_real(file, first + i * (key_size + 8) + key_size, values[i].value);
        if (i && (by_context ? values[i].id == values[i - 1].id
                             : values[i].context == values[i - 1].context))
            continue;
        size_t at = db_reserve(file, run_size + 8, run_size);
        db_put(file, at, run_size, by_context ? values[i].id : values[i].context);
        db_put(file, at + run_size, 8, i);
        runs++;
    }
    db_put(file, info, 8, count);
    db_put(file, info + 0x08, 8, first);
    db_put(file, info + 0x10, run_size, runs);
    db_put(file, info + 0x18, 8, index);
}

/* The first section of either file; returns where its array is. */
static size_t add_infos(struct db_file *file, size_t count, size_t stride) {
    size_t start = db_reserve(file, 13, 8);
    size_t infos = db_reserve(file, count * stride, 8);
    db_put(file, start, 8, infos);
    db_put(file, start + 0x08, 5, count | stride << 32);
    db_end_section(file, 0, start);
    return infos;
}

static void add_identifier(struct db_file *file, enum identifier_kind kind, uint32_t id) {
    size_t at = db_reserve(file, IDENTIFIER_SIZE, 8);
    db_put(file, at, 4, kind | (kind == ID_NODE ? IS_PHYSICAL << 16 : 0));
    db_put(file, at + 0x04, 4, id);
    db_put(file, at + 0x08, 8, id);
}

/* The format knows ranks but not processes, so a rank's further processes go on its thread numbers,
 * and without a job each process is a rank. */
static void write_identities(const struct writer *writer, struct db_file *file, size_t infos) {
    struct idmap hosts = {0};
    uint32_t *thread_counts = xcalloc(writer->threads.count + 1, sizeof *thread_counts);
    struct idmap ranks = {0};
    size_t start = file->bytes.count;
    for (size_t i = 0; i < writer->threads.count; i++) {
        uint32_t index = writer->profile->threads.items[writer->threads.items[i]].process;
        const struct process *process = &writer->profile->processes.items[index];
        uint32_t rank = process->record.rank >= 0 ? (uint32_t)process->record.rank : index;
        size_t tuple = db_reserve(file, 8, 8);
        db_put(file, tuple, 2, 3);
        db_put(file, infos + (i + 1) * PROFILE_SIZE + 0x20, 8, tuple);
        add_identifier(file, ID_NODE,
                       idmap_add(&hosts, (uintptr_t)process->host, (uint32_t)hosts.count));
        add_identifier(file, ID_RANK, rank);
        add_identifier(file, ID_THREAD,
                       thread_counts[idmap_add(&ranks, rank, (uint32_t)ranks.count)]++);
    }
    db_end_section(file, 1, start);
    idmap_free(&ranks);
    idmap_free(&hosts);
    free(thread_counts);
}

/* Returns how many values the summary has. */
static size_t write_by_thread(const struct writer *writer, struct db_file *file) {
    db_begin(file, "prof", 2);
    size_t infos = add_infos(file, writer->threads.count + 1, PROFILE_SIZE);
    db_put(file, infos + 0x28, 4, IS_SUMMARY);
    write_identities(writer, file, infos);
    size_t in_summary = 0;
    for (size_t first = 0, end = 0; first < writer->values.count; first = end) {
        uint32_t index = writer->values.items[first].profile;
        while (end < writer->values.count && writer->values.items[end].profile == index) end++;
        write_block(file, infos + (size_t)index * PROFILE_SIZE, writer->values.items + first,
                    end - first, false);
        if (index == 0) in_summary = end;
    }
    db_end(file, "_prof.db");
    return in_summary;
}

static void write_by_context(struct writer *writer, struct db_file *file, size_t first) {
    db_begin(file, "ctxt", 1);
    size_t infos = add_infos(file, writer->database->contexts.nodes.count, CONTEXT_SIZE);
    if (first < writer->values.count)
        qsort(writer->values.items + first, writer->values.count - first, sizeof(struct value),
              in_profile_order);
    for (size_t end = first; first < writer->values.count; first = end) {
        uint32_t context = writer->values.items[first].context;
        while (end < writer->values.count && writer->values.items[end].context == context) end++;
        write_block(file, infos + (size_t)context * CONTEXT_SIZE, writer->values.items + first,
                    end - first, true);
    }
    db_end(file, "__ctx.db");
}

void db_write_values(const struct database *database, struct db_file *by_thread,
                     struct db_file *by_context) {
    size_t count = database->contexts.nodes.count;
    struct writer writer = {.database = database,
                            .profile = database->profile,
                            .is_touched = xcalloc(count, sizeof(bool)),
                            .own = xcalloc(count, sizeof(double)),
                            .inclusive = xcalloc(count, sizeof(double))};
    for (size_t i = 0; i < sums_columns(database->by_path); i++)
        VEC_PUSH(writer.metrics, sums_metric(database->by_path, i));
    struct ranking all = sums_rank(database->by_path);
    add_profile(&writer, database->by_path, &all, 0);
    add_threads(&writer);
    write_by_context(&writer, by_context, write_by_thread(&writer, by_thread));
    VEC_FREE(all);
    VEC_FREE(writer.metrics);
    VEC_FREE(writer.threads);
    VEC_FREE(writer.values);
    VEC_FREE(writer.touched);
    free(writer.is_touched);
    free(writer.own);
    free(writer.inclusive);
}
