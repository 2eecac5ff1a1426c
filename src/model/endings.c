#include "model/endings.h"

#include "base/signal_names.h"
#include "base/text.h"

/* For each run; a build may have thousands. */
enum { MAX_CAUSES = 4 };

#define CUT_SHORT "the figures cover only what was done until then"
#define UNLIKE "the two runs may not have done the same work"

struct run {
    const struct selection *selection;
    const char *name; /* "old" or "new"; NULL outside a comparison */
    bool is_old, is_snapshot;
};

/* Processes of one program that ended in one way. */
struct cause {
    const struct process *first;
    size_t others;
};

struct causes {
    struct interned texts; /* "PROGRAM/HOW", with the ids of `list` */
    VEC(struct cause) list;
};

char *ending_by_force(const struct process *process) {
    int code = (int)process->record.end_code;
    if (process->record.end == END_SIGNAL)
        return signal_name(code) ? text_format("was killed by SIG%s", signal_name(code))
                                 : text_format("was killed by signal %d", code);
    /* Only Windows has such statuses, which are its exceptions' codes. */
    if (process->record.end == END_EXIT && code < 0)
        return text_format("crashed with status 0x%X", (unsigned)code);
    if (process->record.end != END_UNKNOWN || process->running) return NULL;
    return xstrdup("never reached its exit, and was probably killed or crashed");
}

/* The last image of the first process, which in a job is the lowest rank's. */
static const struct process *main_process_of(const struct run *run) {
    const struct profile *profile = run->selection->profile;
    const struct process *process = profile->processes.items;
    VEC_EACH(other, profile->processes)
        if (other->record.rank >= 0 && other->record.rank < process->record.rank) process = other;
    while (process->successor) process = &profile->processes.items[process->successor];
    return process;
}

static bool is_selected(const struct run *run, const struct process *process) {
    return run->selection->processes[process - run->selection->profile->processes.items];
}

static bool is_snapshot(const struct process *process) {
    return process->running && process->record.flags & PROCESS_RAN_ON;
}

static struct run run_of(const struct selection *selection, const char *name, bool is_old) {
    struct run run = {selection, name, is_old, false};
    VEC_EACH(process, selection->profile->processes)
        run.is_snapshot |= is_selected(&run, process) && is_snapshot(process);
    return run;
}

/* Takes `how`. */
static void count_cause(struct causes *causes, const struct process *process, char *how) {
    char *key = concat(process->program, "/", how, NULL);
    uint32_t id = intern(&causes->texts, key);
    if (id < causes->list.count)
        causes->list.items[id].others++;
    else
        VEC_PUSH(causes->list, (struct cause){process, 0});
    free(key);
    free(how);
}

static char *start_cause(const struct run *run) {
    return run->name ? text_format("in the %s run, ", run->name) : NULL;
}

/* Frees `causes`. */
static void add_causes(struct ending_doubts *doubts, const struct run *run, struct causes *causes,
                       const char *consequence) {
    for (size_t i = 0; i < causes->list.count && i < MAX_CAUSES; i++) {
        const struct cause *cause = &causes->list.items[i];
        const struct process *process = cause->first;
        char *text = start_cause(run);
        text_append(&text, "%s (", process->program);
        if (process->record.rank >= 0) text_append(&text, "rank %d, ", process->record.rank);
        text_append(&text, "pid %u", process->record.pid);
        if (cause->others) text_append(&text, ", and %zu more", cause->others);
        text_append(&text, ") %s", causes->texts.texts.items[i] + strlen(process->program) + 1);
        if (i + 1 == MAX_CAUSES && causes->list.count > MAX_CAUSES)
            text_append(&text, " (cairn report --view processes lists further ones)");
        VEC_PUSH(*doubts, (struct ending_doubt){run->is_old, text, consequence});
    }
    interned_free(&causes->texts);
    VEC_FREE(causes->list);
}

/* `known` has the identities of processes to pass over. */
static void add_unfinished(struct ending_doubts *doubts, const struct run *run,
                           const struct idmap *known) {
    struct causes ended = {0};
    struct causes running = {0};
    VEC_EACH(process, run->selection->profile->processes) {
        /* Only a main process is known to have died by a signal. It takes with it the work that it
         * would have started. */
        if (!is_selected(run, process) && process->record.end != END_SIGNAL) continue;
        if (known && idmap_find(known, process->identity) != IDMAP_NONE) continue;
        char *how = ending_by_force(process);
        if (how) count_cause(&ended, process, how);
        if (process->running && !is_snapshot(process))
            count_cause(&running, process, xstrdup("is still running"));
    }
    add_causes(doubts, run, &ended, CUT_SHORT);
    add_causes(doubts, run, &running, "wait for its end, or use cairn snapshot");
}

struct ending_doubts endings_of_run(const struct selection *selection) {
    struct ending_doubts doubts = {0};
    add_unfinished(&doubts, &(struct run){.selection = selection}, NULL);
    return doubts;
}

static bool has_exited(const struct process *process) {
    return process->record.end == END_EXIT && (int)process->record.end_code >= 0;
}

/* Strings of two profiles have different addresses. The caller frees it. */
static char *status_key(const struct process *process) {
    return text_format("%s/%u", process->program, process->record.end_code);
}

static bool holds(struct interned *set, const char *text, size_t count) {
    return intern(set, text) < count;
}

/* Programs that failed here with a status that they never had in the other run, where they ran too.
 * Those that always fail, as grep and test do in scripts, raise no doubt. */
static void add_new_failures(struct ending_doubts *doubts, const struct run *run,
                             const struct run *other) {
    struct interned seen = {0};
    VEC_EACH(process, other->selection->profile->processes) {
        if (!is_selected(other, process) || !has_exited(process)) continue;
        char *key = status_key(process);
        intern(&seen, process->program);
        intern(&seen, key);
        free(key);
    }
    size_t count = seen.texts.count;
    const struct process *main_process = main_process_of(run);
    struct causes failed = {0};
    VEC_EACH(process, run->selection->profile->processes) {
        if (!is_selected(run, process) || process == main_process || !has_exited(process) ||
            !process->record.end_code)
            continue;
        char *key = status_key(process);
        if (holds(&seen, process->program, count) && !holds(&seen, key, count))
            count_cause(&failed, process,
                        text_format("exited with status %u, which it never did in the %s run",
                                    process->record.end_code, other->name));
        free(key);
    }
    add_causes(doubts, run, &failed, UNLIKE);
    interned_free(&seen);
}

/* The main programs are paired whatever their names and the filters. */
static void add_main_failure(struct ending_doubts *doubts, const struct run *older,
                             const struct run *newer) {
    const struct process *old = main_process_of(older);
    const struct process *new = main_process_of(newer);
    if (!has_exited(old) || !has_exited(new) || old->record.end_code == new->record.end_code)
        return;
    bool is_old = !new->record.end_code;
    const struct process *failed = is_old ? old : new;
    char *text = start_cause(is_old ? older : newer);
    text_append(&text, "%s exited with status %u, and in the %s run with %u", failed->program,
                failed->record.end_code, (is_old ? newer : older)->name,
                (is_old ? new : old)->record.end_code);
    VEC_PUSH(*doubts, (struct ending_doubt){is_old, text, UNLIKE});
}

/* As when the loader cannot find a library of the program that a script ends by starting. */
static void add_lost_exec(struct ending_doubts *doubts, const struct run *run,
                          const struct run *other) {
    const struct process *process = main_process_of(run);
    if (process->record.end != END_EXEC || main_process_of(other)->record.end == END_EXEC) return;
    char *text = start_cause(run);
    text_append(&text, "%s called exec, and the new program left no profile", process->program);
    VEC_PUSH(*doubts, (struct ending_doubt){run->is_old, text, CUT_SHORT});
}

static void add_between_snapshots(struct ending_doubts *doubts, const struct run *run,
                                  const struct run *other) {
    struct idmap ended = {0};
    VEC_EACH(process, other->selection->profile->processes)
        if (!process->running) idmap_add(&ended, process->identity, 0);
    add_unfinished(doubts, run, &ended);
    idmap_free(&ended);
}

struct ending_doubts endings_compare(const struct selection *older, const struct selection *newer) {
    struct ending_doubts doubts = {0};
    const struct run runs[] = {run_of(newer, "new", false), run_of(older, "old", true)};
    bool are_snapshots = runs[0].is_snapshot && runs[1].is_snapshot;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        if (are_snapshots)
            add_between_snapshots(&doubts, &runs[i], &runs[!i]);
        else
            add_unfinished(&doubts, &runs[i], NULL);
    }
    if (are_snapshots) return doubts;
    add_main_failure(&doubts, &runs[1], &runs[0]);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        add_lost_exec(&doubts, &runs[i], &runs[!i]);
        add_new_failures(&doubts, &runs[i], &runs[!i]);
        if (runs[i].is_snapshot)
            VEC_PUSH(doubts, (struct ending_doubt){
                                 runs[i].is_old,
                                 text_format("the %s profile stops while its program still ran",
                                             runs[i].name),
                                 "compare two snapshots, or two runs that have ended"});
    }
    return doubts;
}

char *ending_doubt_text(const struct ending_doubt *doubt) {
    return concat(doubt->cause, "; ", doubt->consequence, NULL);
}

void endings_free(struct ending_doubts *doubts) {
    VEC_EACH(doubt, *doubts) free(doubt->cause);
    VEC_FREE(*doubts);
}
