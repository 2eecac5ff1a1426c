#include "report/outcome.h"

#include "base/bytes.h"
#include "base/text.h"

enum { MAX_WAYS = 2 }; /* of ending, in one line */

char *process_ending(const struct process *process, struct ending ending) {
    enum process_end end = process->record.end;
    int code = (int)process->record.end_code;
    if (end == END_UNKNOWN && (ending.signal || ending.was_seen_to_exit)) {
        end = ending.signal ? END_SIGNAL : END_EXIT;
        code = (int)(ending.signal ? ending.signal : ending.status);
    } else if (process->running) {
        return xstrdup("still running");
    }
    /* Only Windows has such statuses, and its crashes are known by them in hexadecimal. */
    if (end == END_EXIT && code < 0) return text_format("exit 0x%X", (unsigned)code);
    if (end == END_EXIT) return text_format("exit %d", code);
    if (end == END_EXEC) return xstrdup("exec");
    if (end != END_SIGNAL) return xstrdup("end unknown");
    const char *name = signal_name(code);
    return name ? text_format("killed by SIG%s", name) : text_format("killed by signal %d", code);
}

bool process_is_cut_short(const struct process *process, struct ending ending) {
    return ending.kind != ENDING_USUAL ||
           (process->record.end == END_UNKNOWN && !ending.was_seen_to_exit);
}

/* Processes or ranks that ended in one way. */
struct way {
    const char *text;
    enum ending_kind kind;
    int32_t rank; /* of the first */
    size_t count;
};

struct ways {
    struct interned texts; /* with the ids of `list` */
    VEC(struct way) list;
    size_t total;
};

struct run {
    const struct selection *selection;
    const struct process *processes;
    struct ending *endings;
    bool *is_told; /* for each process: the run's own ending covers it */
};

static void count_way(struct ways *ways, const struct run *run, uint32_t id) {
    char *text = process_ending(&run->processes[id], run->endings[id]);
    uint32_t way = intern(&ways->texts, text);
    if (way == ways->list.count)
        VEC_PUSH(ways->list, (struct way){ways->texts.texts.items[way], run->endings[id].kind,
                                          run->processes[id].record.rank, 0});
    ways->list.items[way].count++;
    ways->total++;
    free(text);
}

/* A job launcher stops every rank when one dies, so the rarest way is the likeliest cause. */
static int by_interest(const void *left, const void *right) {
    const struct way *a = left;
    const struct way *b = right;
    int order = ORDER(b->kind, a->kind);
    if (!order) order = ORDER(a->count, b->count);
    return order ? order : strcmp(a->text, b->text);
}

/* Frees `ways`. NULL if there are none. */
static char *list_ways(struct ways *ways, bool are_ranks) {
    VEC_SORT(ways->list, by_interest);
    char *text = NULL;
    size_t left = ways->total;
    for (size_t i = 0; i < ways->list.count && i < MAX_WAYS; i++) {
        const struct way *way = &ways->list.items[i];
        struct figure count = units_exact((int64_t)way->count);
        if (i) text_append(&text, ", ");
        if (!are_ranks)
            text_append(&text, "%s %s", count.text, way->text);
        else if (way->count == 1)
            text_append(&text, "%s on rank %d", way->text, way->rank);
        else
            text_append(&text, "%s on %s ranks", way->text, count.text);
        left -= way->count;
    }
    if (left) text_append(&text, ", and %s more", units_exact((int64_t)left).text);
    interned_free(&ways->texts);
    VEC_FREE(ways->list);
    return text;
}

static uint32_t last_image(const struct run *run, uint32_t id) {
    while (run->processes[id].successor) id = run->processes[id].successor;
    return id;
}

static bool is_cut_short(const struct run *run, uint32_t id) {
    return process_is_cut_short(&run->processes[id], run->endings[id]);
}

static bool has_failed(const struct run *run, uint32_t id) {
    const struct process_record *record = &run->processes[id].record;
    return is_cut_short(run, id) || (record->end == END_EXIT && record->end_code) ||
           (run->endings[id].was_seen_to_exit && run->endings[id].status);
}

/* A rank ends as its first process does, unless that outlives a program that was cut short, as a
 * wrapper script may. Counts the ranks that failed, and returns how many there are in all. */
static size_t count_ranks(struct ways *failed, struct run *run) {
    struct idmap by_rank = {0};
    VEC(uint32_t) ranks = {0};
    SELECTION_EACH_PROCESS(process, run->selection) {
        if (process->record.rank < 0) continue;
        uint32_t id = last_image(run, (uint32_t)(process - run->processes));
        uint32_t rank = idmap_add(&by_rank, (uint32_t)process->record.rank, ranks.count);
        if (rank >= ranks.count)
            VEC_PUSH(ranks, id);
        else if (run->endings[id].kind == ENDING_CUT_SHORT &&
                 !(run->processes[id].record.flags & PROCESS_FORKED) &&
                 !is_cut_short(run, ranks.items[rank]))
            ranks.items[rank] = id;
    }
    VEC_EACH(id, ranks) {
        run->is_told[*id] = true;
        if (has_failed(run, *id)) count_way(failed, run, *id);
    }
    size_t count = ranks.count;
    idmap_free(&by_rank);
    VEC_FREE(ranks);
    return count;
}

static char *describe_ending(struct run *run, uint32_t last) {
    struct ways failed = {0};
    size_t ranks = count_ranks(&failed, run);
    char *own = process_ending(&run->processes[last], run->endings[last]);
    bool all_alike = failed.total == ranks && failed.list.count == 1 &&
                     strcmp(own, failed.list.items[0].text) == 0;
    char *others = list_ways(&failed, true);
    if (others && !all_alike) {
        bool keeps_own = run->processes[last].record.rank < 0 && has_failed(run, last);
        own = reconcat(own, keeps_own ? own : "", keeps_own ? ", " : "", others, NULL);
    }
    run->is_told[last] = true;
    free(others);
    return own;
}

static char *describe_counts(const struct run *run) {
    const struct selection *selection = run->selection;
    struct ways cut_short = {0};
    int64_t count = 0;
    for (uint32_t id = 0; id < selection->profile->processes.count; id++) {
        uint32_t successor = run->processes[id].successor;
        if (!selection->processes[id] || (successor && selection->processes[successor])) continue;
        count++;
        /* A pipeline or a timeout stops children as a matter of course. */
        if (!run->is_told[id] && run->endings[id].kind == ENDING_CUT_SHORT)
            count_way(&cut_short, run, id);
    }
    int64_t threads = 0;
    for (size_t i = 0; i < selection->profile->threads.count; i++) {
        const struct thread *thread = &selection->profile->threads.items[i];
        bool replaced =
            run->processes[thread->process].successor && thread->record.flags & THREAD_MAIN;
        if (selection->threads[i] && !replaced) threads += thread->record.members;
    }
    char *text = text_format("%s process%s", units_exact(count).text, count == 1 ? "" : "es");
    char *ways = list_ways(&cut_short, false);
    if (ways) text_append(&text, " (%s)", ways);
    if (threads > count) text_append(&text, ", %s threads", units_exact(threads).text);
    free(ways);
    return text;
}

struct outcome outcome_of(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    struct run run = {selection, profile->processes.items, endings_by_process(selection),
                      xcalloc(profile->processes.count, sizeof(bool))};
    const struct process *first = selection_first_process(selection);
    uint32_t last = last_image(&run, (uint32_t)(first - run.processes));
    const struct process_record *end = &run.processes[last].record;
    struct outcome outcome = {.ending = describe_ending(&run, last)};
    outcome.counts = describe_counts(&run);
    if (end->end_ns)
        outcome.duration_ns =
            end->start_monotonic_ns - first->record.start_monotonic_ns + end->end_ns;
    free(run.endings);
    free(run.is_told);
    return outcome;
}

char *outcome_text(const struct outcome *outcome) {
    if (!outcome->duration_ns) return xstrdup(outcome->ending);
    return concat(outcome->ending, " | ", units_duration((int64_t)outcome->duration_ns).text, NULL);
}

void outcome_free(struct outcome *outcome) {
    free(outcome->ending);
    free(outcome->counts);
}
