#include "model/endings.h"

#include "base/text.h"
#include "format/records/children.h"
#include "model/command_line.h"
#include "model/terminations.h"

/* For each run; a build may have thousands. */
enum { MAX_CAUSES = 4 };
/* The first is the loader's exit status for a missing library. */
enum { NOT_STARTED = 127, STATUS_COUNT = 256 };

#define CUT_SHORT "the figures cover only what was done until then"
#define UNLIKE "the two runs may not have done the same work"

struct run {
    const struct selection *selection;
    const char *name; /* "old" or "new"; NULL outside a comparison */
    bool is_old, is_snapshot;
    struct terminations terminations;
    const struct process *main_process;
};

/* Processes of one program that ended in one way. */
struct cause {
    const struct termination *first;
    size_t others;
};

struct causes {
    struct interned texts; /* a mark, then "PROGRAM/HOW", with the ids of `list` */
    VEC(struct cause) list;
};

static char *signal_text(int number) {
    return signal_name(number) ? text_format("SIG%s", signal_name(number))
                               : text_format("signal %d", number);
}

static char *with_signal(const char *words, uint32_t number) {
    char *name = signal_text((int)number);
    return reconcat(name, words, name, NULL);
}

char *ending_by_signal(uint32_t number) { return with_signal("was killed by ", number); }

char *ending_by_force(const struct process *process) {
    int code = (int)process->record.end_code;
    if (process->record.end == END_SIGNAL) return ending_by_signal((uint32_t)code);
    /* Only Windows has such statuses, which are its exceptions' codes. */
    if (process->record.end == END_EXIT && code < 0)
        return text_format("crashed with status 0x%X", (unsigned)code);
    if (process->record.end != END_UNKNOWN || process->running) return NULL;
    return xstrdup("never reached its exit, and was probably killed or crashed");
}

/* The last image of the first process, which in a job is the lowest rank's. */
static const struct process *main_process_of(const struct profile *profile) {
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
    struct run run = {selection,
                      name,
                      is_old,
                      false,
                      terminations_of(selection->profile),
                      main_process_of(selection->profile)};
    VEC_EACH(process, selection->profile->processes)
        run.is_snapshot |= is_selected(&run, process) && is_snapshot(process);
    return run;
}

/* The process by which a termination is named and filtered. */
static const struct process *owner_of(const struct termination *termination) {
    return termination->process ? termination->process : termination->parent;
}

/* Takes `how`. */
static void count_cause(struct causes *causes, const struct termination *termination, char *how) {
    char *key =
        concat(termination->process ? "+" : "-", owner_of(termination)->program, "/", how, NULL);
    uint32_t id = intern(&causes->texts, key);
    if (id < causes->list.count)
        causes->list.items[id].others++;
    else
        VEC_PUSH(causes->list, (struct cause){termination, 0});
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
        const struct termination *termination = cause->first;
        const struct process *process = owner_of(termination);
        char *text = start_cause(run);
        text_append(&text, "%s%s (", termination->process ? "" : "a child of ", process->program);
        if (process->record.rank >= 0) text_append(&text, "rank %d, ", process->record.rank);
        text_append(&text, termination->pid ? "pid %u" : "started by system or popen",
                    termination->pid);
        if (cause->others) text_append(&text, ", and %zu more", cause->others);
        text_append(&text, ") %s", causes->texts.texts.items[i] + strlen(process->program) + 2);
        if (i + 1 == MAX_CAUSES && causes->list.count > MAX_CAUSES) {
            char *command = profile_command(run->selection->profile, "--view processes");
            text_append(&text, " (%s lists further ones)", command);
            free(command);
        }
        VEC_PUSH(*doubts, (struct ending_doubt){run->is_old, text, xstrdup(consequence)});
    }
    interned_free(&causes->texts);
    VEC_FREE(causes->list);
}

static const struct process *parent_of(const struct run *run, const struct process *process) {
    const struct process *first = run->selection->profile->processes.items;
    for (const struct process *other = process; other-- > first;)
        if (other->record.pid == process->record.parent_pid && other->host == process->host)
            return other;
    return NULL;
}

/* Older profiles, and those of Windows, cannot tell a child that was stopped from one that crashed,
 * unless a shell passed the signal on in its status. */
static bool is_unexplained_child(const struct run *run, const struct termination *termination) {
    const struct process *process = termination->process;
    if (termination->end != END_UNKNOWN || process->running ||
        process->record.flags & PROCESS_SEES_ENDS || process == run->main_process)
        return false;
    const struct process *parent = parent_of(run, process);
    if (!parent) return process->record.rank < 0;
    return parent->record.end != END_EXIT || !signal_is_crash(parent->record.end_code - BY_SIGNAL);
}

/* Each rank that has its own launcher has a main process too. */
static bool was_stopped(const struct run *run, const struct termination *termination) {
    const struct process *process = termination->process;
    if (!termination->was_stopped || process == run->main_process) return false;
    return termination->parent || process->record.rank < 0 || parent_of(run, process);
}

/* `known` has the identities of terminations to pass over. */
static void add_unfinished(struct ending_doubts *doubts, const struct run *run,
                           const struct idmap *known) {
    struct causes ended = {0};
    struct causes running = {0};
    VEC_EACH(termination, run->terminations) {
        const struct process *process = owner_of(termination);
        /* A main process that a signal ended takes with it the work that it would have started. */
        bool is_killed_main = !termination->parent && termination->end == END_SIGNAL;
        if (!is_selected(run, process) && !is_killed_main) continue;
        if (known && idmap_find(known, termination->identity) != IDMAP_NONE) continue;
        if (was_stopped(run, termination) || is_unexplained_child(run, termination)) continue;
        if (termination->end == END_SIGNAL) {
            count_cause(&ended, termination, ending_by_signal(termination->code));
        } else if (termination->process && !termination->parent) {
            char *how = ending_by_force(process);
            if (how) count_cause(&ended, termination, how);
            if (process->running && !is_snapshot(process))
                count_cause(&running, termination, xstrdup("is still running"));
        }
    }
    add_causes(doubts, run, &ended, CUT_SHORT);
    char *snapshot = running.list.count ? snapshot_command(run->selection->profile,
                                                           owner_of(running.list.items->first), "")
                                        : NULL;
    char *remedy = concat("wait for its end", snapshot ? ", or use " : NULL, snapshot, NULL);
    add_causes(doubts, run, &running, remedy);
    free(remedy);
    free(snapshot);
}

struct ending_doubts endings_of_run(const struct selection *selection) {
    struct ending_doubts doubts = {0};
    struct run run = run_of(selection, NULL, false);
    add_unfinished(&doubts, &run, NULL);
    VEC_FREE(run.terminations);
    return doubts;
}

static uint32_t signal_of(const struct termination *termination) {
    return termination->end == END_SIGNAL ? termination->code : 0;
}

static char *stopped_text(uint32_t signal) {
    return signal ? with_signal("was stopped by the run itself, with ", signal)
                  : xstrdup("was stopped by the run itself");
}

static enum ending_kind kind_of(const struct run *run, const struct termination *termination) {
    const struct process *process = termination->process;
    if (was_stopped(run, termination))
        return termination->end == END_EXIT ? ENDING_USUAL : ENDING_STOPPED;
    if (is_unexplained_child(run, termination) || is_snapshot(process)) return ENDING_USUAL;
    bool has_crashed = termination->end == END_EXIT && (int)termination->code < 0;
    return termination->end != END_EXIT || has_crashed ? ENDING_CUT_SHORT : ENDING_USUAL;
}

struct ending *endings_by_process(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    struct ending *endings = xcalloc(profile->processes.count, sizeof *endings);
    struct run run = run_of(selection, NULL, false);
    VEC_EACH(termination, run.terminations)
        if (termination->process)
            endings[termination->process - profile->processes.items] =
                (struct ending){kind_of(&run, termination), signal_of(termination),
                                termination->end == END_EXIT, termination->code};
    VEC_FREE(run.terminations);
    return endings;
}

char *ending_text(const struct process *process, struct ending ending) {
    if (ending.kind == ENDING_STOPPED) return stopped_text(ending.signal);
    if (ending.signal) return ending_by_signal(ending.signal);
    char *how = ending_by_force(process);
    return how ? how : xstrdup("is still running");
}

struct kills endings_killed(const struct selection *selection) {
    struct kills kills = {0};
    struct ending *endings = NULL;
    SELECTION_EACH_PROCESS(process, selection) {
        char *how = ending_by_force(process);
        if (!how) continue;
        uint32_t index = (uint32_t)(process - selection->profile->processes.items);
        if (!endings) endings = endings_by_process(selection);
        if (process->record.end == END_UNKNOWN &&
            (endings[index].signal || endings[index].was_seen_to_exit)) {
            free(how);
            how = endings[index].signal ? ending_by_signal(endings[index].signal) : NULL;
        }
        if (how) VEC_PUSH(kills, (struct killed){index, how});
    }
    free(endings);
    return kills;
}

void kills_free(struct kills *kills) {
    VEC_EACH(killed, *kills) free(killed->how);
    VEC_FREE(*kills);
}

struct ending_doubts endings_stopped(const struct selection *selection, const char *consequence) {
    struct run run = run_of(selection, NULL, false);
    struct causes causes = {0};
    VEC_EACH(termination, run.terminations) {
        if (!is_selected(&run, owner_of(termination)) || termination->end == END_EXIT) continue;
        if (was_stopped(&run, termination))
            count_cause(&causes, termination, stopped_text(signal_of(termination)));
        else if (is_unexplained_child(&run, termination))
            count_cause(&causes, termination,
                        xstrdup("never reached its exit, and the profile does not say why"));
    }
    struct ending_doubts stopped = {0};
    add_causes(&stopped, &run, &causes, consequence);
    VEC_FREE(run.terminations);
    return stopped;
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
    struct causes failed = {0};
    VEC_EACH(termination, run->terminations) {
        const struct process *process = termination->process;
        if (!process || !is_selected(run, process) || process == run->main_process ||
            !has_exited(process) || termination->was_stopped)
            continue;
        char *key = status_key(process);
        if (holds(&seen, process->program, count) && !holds(&seen, key, count))
            count_cause(&failed, termination,
                        text_format("exited with status %u, which it never did in the %s run",
                                    process->record.end_code, other->name));
        free(key);
    }
    add_causes(doubts, run, &failed, UNLIKE);
    interned_free(&seen);
}

static void count_statuses(const struct run *run, size_t counts[STATUS_COUNT]) {
    VEC_EACH(termination, run->terminations)
        if (termination->parent && termination->end == END_EXIT && termination->code &&
            is_selected(run, termination->parent))
            counts[termination->code % STATUS_COUNT]++;
}

/* The same for children that failed before they had a profile. A script that probes for commands
 * has some that never start, so those are counted. */
static void add_failed_starts(struct ending_doubts *doubts, const struct run *run,
                              const struct run *other) {
    if (!(other->main_process->record.flags & PROCESS_SEES_ENDS)) return;
    size_t here[STATUS_COUNT] = {0};
    size_t there[STATUS_COUNT] = {0};
    count_statuses(run, here);
    count_statuses(other, there);
    struct causes failed = {0};
    VEC_EACH(termination, run->terminations) {
        if (termination->end != END_EXIT || !termination->code || !termination->parent ||
            !is_selected(run, termination->parent) ||
            (termination->process && has_exited(termination->process)) || termination->was_stopped)
            continue;
        if (termination->code == NOT_STARTED && here[NOT_STARTED] > there[NOT_STARTED])
            count_cause(&failed, termination,
                        text_format("exited with status 127, as for a missing library or command "
                                    "(%zu did, and %zu in the %s run)",
                                    here[NOT_STARTED], there[NOT_STARTED], other->name));
        else if (!there[termination->code % STATUS_COUNT])
            count_cause(&failed, termination,
                        text_format("exited with status %u, which no child did in the %s run",
                                    termination->code, other->name));
    }
    add_causes(doubts, run, &failed, UNLIKE);
}

/* The main programs are paired whatever their names and the filters. */
static void add_main_failure(struct ending_doubts *doubts, const struct run *older,
                             const struct run *newer) {
    const struct process *old = older->main_process;
    const struct process *new = newer->main_process;
    if (!has_exited(old) || !has_exited(new) || old->record.end_code == new->record.end_code)
        return;
    bool is_old = !new->record.end_code;
    const struct process *failed = is_old ? old : new;
    char *text = start_cause(is_old ? older : newer);
    text_append(&text, "%s exited with status %u, and in the %s run with %u", failed->program,
                failed->record.end_code, (is_old ? newer : older)->name,
                (is_old ? new : old)->record.end_code);
    VEC_PUSH(*doubts, (struct ending_doubt){is_old, text, xstrdup(UNLIKE)});
}

/* As when the loader cannot find a library of the program that a script ends by starting. */
static void add_lost_exec(struct ending_doubts *doubts, const struct run *run,
                          const struct run *other) {
    const struct process *process = run->main_process;
    if (process->record.end != END_EXEC || other->main_process->record.end == END_EXEC) return;
    char *text = start_cause(run);
    text_append(&text, "%s called exec, and the new program left no profile", process->program);
    VEC_PUSH(*doubts, (struct ending_doubt){run->is_old, text, xstrdup(CUT_SHORT)});
}

static void add_between_snapshots(struct ending_doubts *doubts, const struct run *run,
                                  const struct run *other) {
    struct idmap ended = {0};
    VEC_EACH(process, other->selection->profile->processes)
        if (!process->running) idmap_add(&ended, process->identity, 0);
    VEC_EACH(termination, other->terminations)
        if (!termination->process) idmap_add(&ended, termination->identity, 0);
    add_unfinished(doubts, run, &ended);
    idmap_free(&ended);
}

struct ending_doubts endings_compare(const struct selection *older, const struct selection *newer) {
    struct ending_doubts doubts = {0};
    struct run runs[] = {run_of(newer, "new", false), run_of(older, "old", true)};
    bool are_snapshots = runs[0].is_snapshot && runs[1].is_snapshot;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        if (are_snapshots)
            add_between_snapshots(&doubts, &runs[i], &runs[!i]);
        else
            add_unfinished(&doubts, &runs[i], NULL);
    }
    if (!are_snapshots) add_main_failure(&doubts, &runs[1], &runs[0]);
    for (size_t i = 0; !are_snapshots && i < COUNT_OF(runs); i++) {
        add_lost_exec(&doubts, &runs[i], &runs[!i]);
        add_new_failures(&doubts, &runs[i], &runs[!i]);
        add_failed_starts(&doubts, &runs[i], &runs[!i]);
        if (runs[i].is_snapshot)
            VEC_PUSH(doubts, (struct ending_doubt){
                                 runs[i].is_old,
                                 text_format("the %s profile stops while its program still ran",
                                             runs[i].name),
                                 xstrdup("compare two snapshots, or two runs that have ended")});
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++) VEC_FREE(runs[i].terminations);
    return doubts;
}

char *ending_doubt_text(const struct ending_doubt *doubt) {
    return concat(doubt->cause, "; ", doubt->consequence, NULL);
}

void endings_free(struct ending_doubts *doubts) {
    VEC_EACH(doubt, *doubts) {
        free(doubt->cause);
        free(doubt->consequence);
    }
    VEC_FREE(*doubts);
}

const char *signal_name(int number) {
    static const char *const names[] = {
        NULL,   "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
        "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
        "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
    return (size_t)number < COUNT_OF(names) ? names[number] : NULL;
}
