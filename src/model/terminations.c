#include "model/terminations.h"

#include "base/bytes.h"
#include "format/records/children.h"

/* Linux's numbers. */
enum { HANG_UP = 1, INTERRUPT = 2, QUIT = 3, KILL = 9, BROKEN_PIPE = 13, TERMINATE = 15 };
/* A forked child's profile begins with its first event, which may come after a signal to it. */
#define LATEST_FIRST_EVENT_NS UINT64_C(10000000000)

/* A record of TABLE_CHILDREN, with times on the host's clock, or the start of an image. */
struct event {
    const struct process *process;
    struct child_record record;
};

/* In order of pid, so that groups come first, and then of time. */
struct events {
    VEC(struct event) list;
    struct idmap first_by_pid;
};

struct evidence {
    const struct profile *profile;
    struct events starts, signals, reapings, found_killed;
    const struct event **reaping_of; /* for each process */
};

static int by_pid(const void *left, const void *right) {
    const struct child_record *a = &((const struct event *)left)->record;
    const struct child_record *b = &((const struct event *)right)->record;
    return a->pid != b->pid ? ORDER(a->pid, b->pid) : ORDER(a->first_ns, b->first_ns);
}

static void index_events(struct events *events) {
    VEC_SORT(events->list, by_pid);
    for (uint32_t i = 0; i < events->list.count; i++)
        idmap_add(&events->first_by_pid, (uint32_t)events->list.items[i].record.pid, i);
}

/* A process that was killed as its profile began has no host on record. */
static bool may_be_same_host(const char *a, const char *b) { return a == b || !*a || !*b; }

/* The event after `previous`, or the first if that is NULL, about one pid on one host. */
static const struct event *next_event(const struct events *events, const struct event *previous,
                                      const char *host, int32_t pid) {
    size_t i = previous ? (size_t)(previous - events->list.items) + 1
                        : idmap_find(&events->first_by_pid, (uint32_t)pid);
    for (; i < events->list.count && events->list.items[i].record.pid == pid; i++)
        if (may_be_same_host(events->list.items[i].process->host, host))
            return &events->list.items[i];
    return NULL;
}

static void collect(struct evidence *evidence, const struct process *process) {
    uint64_t start = process->record.start_monotonic_ns;
    VEC_PUSH(evidence->starts.list,
             (struct event){process, {.pid = (int32_t)process->record.pid, .first_ns = start}});
    size_t count;
    const struct child_record *records = IMAGE_RECORDS(process->image, TABLE_CHILDREN, &count);
    for (size_t i = 0; i < count; i++) {
        struct event event = {process, records[i]};
        event.record.first_ns += start;
        event.record.last_ns += start;
        if (child_event_is_signal(event.record.event)) VEC_PUSH(evidence->signals.list, event);
        if (event.record.event == CHILD_KILLED || event.record.event == CHILD_EXITED)
            VEC_PUSH(evidence->reapings.list, event);
        if (event.record.event == CHILD_FOUND_KILLED && event.record.pid > 0 && event.record.code)
            VEC_PUSH(evidence->found_killed.list, event);
    }
}

/* The latest image to have had the pid by that time, or NULL. */
static const struct process *image_at(const struct evidence *evidence, const char *host,
                                      uint32_t pid, uint64_t time_ns) {
    const struct process *found = NULL;
    for (const struct event *start = NULL;
         (start = next_event(&evidence->starts, start, host, (int32_t)pid)) &&
         start->record.first_ns <= time_ns;)
        found = start->process;
    return found;
}

/* When the process began, before any exec. */
static uint64_t birth_of(const struct evidence *evidence, const struct process *process) {
    for (;;) {
        uint64_t start = process->record.start_monotonic_ns;
        const struct process *before =
            start ? image_at(evidence, process->host, process->record.pid, start - 1) : NULL;
        if (!before || !before->successor ||
            &evidence->profile->processes.items[before->successor] != process)
            return start;
        process = before;
    }
}

static const struct event **reaping_slot(const struct evidence *evidence,
                                         const struct process *process) {
    return &evidence->reaping_of[process - evidence->profile->processes.items];
}

static bool can_have_ended_so(const struct evidence *evidence, const struct process *process,
                              const struct child_record *reaped) {
    if (*reaping_slot(evidence, process)) return false;
    if (process->record.end == END_EXIT || process->record.end == END_SIGNAL)
        return process->record.end_code == reaped->code &&
               (process->record.end == END_EXIT) == (reaped->event == CHILD_EXITED);
    return process->record.end == END_UNKNOWN;
}

/* How many images may have begun by then. They are in order of the wall clock, hence the slack. */
static size_t count_begun(const struct profile *profile, const struct event *event) {
    enum { SLACK_NS = 1000000000 };
    const struct process_record *own = &event->process->record;
    uint64_t time_ns = own->start_unix_ns + event->record.first_ns - own->start_monotonic_ns;
    size_t low = 0;
    for (size_t high = profile->processes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (profile->processes.items[middle].record.start_unix_ns <= time_ns + SLACK_NS)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct process *find_reaped(const struct evidence *evidence,
                                         const struct event *reaping) {
    const struct child_record *record = &reaping->record;
    const struct process *parent = reaping->process;
    if (record->pid) {
        const struct process *child =
            image_at(evidence, parent->host, (uint32_t)record->pid, record->first_ns);
        return child && can_have_ended_so(evidence, child, record) ? child : NULL;
    }
    const struct profile *profile = evidence->profile;
    for (const struct process *child = profile->processes.items + count_begun(profile, reaping);
         child > parent && --child > parent;)
        if (child->record.parent_pid == parent->record.pid && child->host == parent->host &&
            child->record.start_monotonic_ns <= record->first_ns && !child->running &&
            can_have_ended_so(evidence, child, record))
            return child;
    return NULL;
}

struct life {
    const char *host;
    uint64_t from_ns, until_ns;
};

/* Where no parent saw which signal it was, only one that is usually sent to stop a program counts.
 */
static bool explains(const struct event *signal, const struct termination *termination,
                     struct life life) {
    const struct child_record *sent = &signal->record;
    if (sent->last_ns < life.from_ns || sent->first_ns > life.until_ns) return false;
    if (termination->end == END_SIGNAL) return sent->code == termination->code;
    if (sent->event == CHILD_TIED && termination->end == END_EXIT) return false;
    return sent->code == HANG_UP || sent->code == INTERRUPT || sent->code == QUIT ||
           sent->code == KILL || sent->code == TERMINATE;
}

/* A member of a group may fork between the listing of the members and the signal. */
static bool was_forked_into_signal(const struct evidence *evidence,
                                   const struct termination *termination, struct life life) {
    enum { MAX_GENERATIONS = 4 };
    const struct process *child = termination->process;
    uint32_t pid = child ? child->record.parent_pid : termination->parent->record.pid;
    uint64_t born_ns = child ? life.from_ns : UINT64_MAX;
    for (int i = 0; i < MAX_GENERATIONS; i++) {
        for (const struct event *signal = NULL;
             (signal = next_event(&evidence->signals, signal, life.host, (int32_t)pid));)
            if (signal->record.event == CHILD_IN_SIGNALLED_GROUP &&
                signal->record.first_ns <= born_ns && explains(signal, termination, life))
                return true;
        const struct process *parent = image_at(evidence, life.host, pid, born_ns);
        if (!parent) break;
        pid = parent->record.parent_pid;
        born_ns = birth_of(evidence, parent);
    }
    return false;
}

/* For a group whose members could not be listed. Hardly any is older than its leader. */
static bool may_be_in_group(const struct evidence *evidence, const struct event *signal,
                            const struct termination *termination, struct life life) {
    if (!may_be_same_host(signal->process->host, life.host)) return false;
    if (!termination->process) return true;
    const struct process *leader =
        image_at(evidence, life.host, -(uint32_t)signal->record.pid, signal->record.last_ns);
    return !leader || birth_of(evidence, leader) <= life.from_ns;
}

static bool was_stopped(const struct evidence *evidence, const struct termination *termination,
                        struct life life) {
    if (termination->end == END_UNKNOWN && termination->process->running) return false;
    if (termination->end != END_UNKNOWN &&
        termination->code == (termination->end == END_EXIT ? BY_SIGNAL : 0) + BROKEN_PIPE)
        return true;
    /* A script that ends by signalling its group does not explain what had failed before. */
    bool has_failed = termination->end == END_EXIT && termination->code <= BY_SIGNAL;
    struct life longest = life;
    longest.from_ns =
        life.from_ns > LATEST_FIRST_EVENT_NS ? life.from_ns - LATEST_FIRST_EVENT_NS : 0;
    for (const struct event *signal = NULL;
         (signal = next_event(&evidence->signals, signal, life.host, (int32_t)termination->pid));)
        if (!(has_failed && signal->record.event == CHILD_IN_SIGNALLED_GROUP) &&
            explains(signal, termination, longest))
            return true;
    if (has_failed) return false;
    if (was_forked_into_signal(evidence, termination, life)) return true;
    VEC_EACH(signal, evidence->signals.list) {
        if (signal->record.pid >= 0) break;
        if (explains(signal, termination, life) &&
            may_be_in_group(evidence, signal, termination, life))
            return true;
    }
    return false;
}

static struct termination termination_of_reaped(const struct evidence *evidence,
                                                const struct event *reaping,
                                                const struct process *child) {
    const struct process *parent = reaping->process;
    const struct child_record *record = &reaping->record;
    struct termination termination = {.process = child,
                                      .parent = parent,
                                      .pid = child ? child->record.pid : (uint32_t)record->pid,
                                      .end = record->event == CHILD_EXITED ? END_EXIT : END_SIGNAL,
                                      .code = record->code,
                                      .identity = child ? child->identity
                                                        : parent->identity + record->first_ns};
    struct life life = {parent->host, birth_of(evidence, child ? child : parent), record->first_ns};
    termination.was_stopped = was_stopped(evidence, &termination, life);
    return termination;
}

static struct termination termination_of_unreaped(const struct evidence *evidence,
                                                  const struct process *process) {
    const struct process_record *record = &process->record;
    struct termination termination = {.process = process,
                                      .pid = record->pid,
                                      .end = record->end,
                                      .code = record->end_code,
                                      .identity = process->identity};
    struct life life = {process->host, birth_of(evidence, process), UINT64_MAX};
    termination.was_stopped =
        record->end == END_UNKNOWN && was_stopped(evidence, &termination, life);
    return termination;
}

struct terminations terminations_of(const struct profile *profile) {
    struct evidence evidence = {
        .profile = profile,
        .reaping_of = xcalloc(profile->processes.count, sizeof(const struct event *))};
    struct events *all[] = {&evidence.starts, &evidence.signals, &evidence.reapings,
                            &evidence.found_killed};
    VEC_EACH(process, profile->processes) collect(&evidence, process);
    for (size_t i = 0; i < COUNT_OF(all); i++) index_events(all[i]);
    struct terminations terminations = {0};
    /* Children that are known by their pids are matched first. */
    for (int has_pid = 1; has_pid >= 0; has_pid--) {
        VEC_EACH(reaping, evidence.reapings.list) {
            if ((reaping->record.pid != 0) != has_pid) continue;
            const struct process *child = find_reaped(&evidence, reaping);
            if (child) *reaping_slot(&evidence, child) = reaping;
            /* A child that has a profile but no end in it made its exit by a raw system call. */
            if (reaping->record.code || (child && child->record.end == END_UNKNOWN))
                VEC_PUSH(terminations, termination_of_reaped(&evidence, reaping, child));
        }
    }
    VEC_EACH(finding, evidence.found_killed.list) {
        const struct process *child = find_reaped(&evidence, finding);
        if (!child || child->record.end != END_UNKNOWN) continue;
        *reaping_slot(&evidence, child) = finding;
        VEC_PUSH(terminations, termination_of_reaped(&evidence, finding, child));
    }
    VEC_EACH(process, profile->processes) {
        const struct process_record *record = &process->record;
        bool is_fine = record->end == END_EXIT ? !record->end_code : record->end == END_EXEC;
        if (!*reaping_slot(&evidence, process) && (!is_fine || process->running))
            VEC_PUSH(terminations, termination_of_unreaped(&evidence, process));
    }
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        VEC_FREE(all[i]->list);
        idmap_free(&all[i]->first_by_pid);
    }
    free((void *)evidence.reaping_of);
    return terminations;
}
