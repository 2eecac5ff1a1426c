#include "model/load/ranks.h"

#include "base/bytes.h"
#include "base/text.h"
#include "format/records/children.h"
#include "format/records/job.h"
#include "model/endings.h"

enum { MAX_RANGES = 12, MAX_VARIANTS = 8, BUILD_ID_SHOWN = 6 };

enum trait { TRAIT_ENDING, TRAIT_BINARY, TRAIT_EVENTS, TRAIT_JOB, TRAITS };

/* A rank may run scripts and helpers too. Its busiest program stands for it. */
struct job_rank {
    uint32_t rank;
    uint64_t samples, start_ns;
    const char *traits[TRAITS]; /* interned; the ending is NULL if all went well */
};

/* Texts are interned. */
struct job_end {
    const char *host;
    uint32_t pid;
    uint64_t
        time_ns; /* on the host's clock: when the process began, or when its parent saw it end */
    uint32_t signal; /* as the parent saw it; 0 for an exit */
    uint32_t rank;   /* its position in `ranks` */
    const char *program, *how;
};

/* How many ranks the process was told that its job has, or 0. */
static uint32_t job_size(struct image *image) {
    size_t count;
    const struct job_record *records = IMAGE_RECORDS(image, TABLE_JOB, &count);
    return count > 1 ? records[1].size : 0;
}

static const char *keep(struct job *job, char *text) {
    const char *kept = intern_text(&job->texts, text);
    free(text);
    return kept;
}

static char *describe_binary(const struct process *process) {
    size_t count;
    const struct module_record *module = IMAGE_RECORDS(process->image, TABLE_MODULES, &count);
    for (; count && !(module->flags & MODULE_EXECUTABLE); count--) module++;
    char *text = xstrdup(process->program);
    if (!count) return text;
    if (!module->build_id_size) {
        text_append(&text, " (%ju bytes)", (uintmax_t)module->file_size);
        return text;
    }
    text_append(&text, " (build ");
    for (size_t i = 0; i < BUILD_ID_SHOWN; i++) text_append(&text, "%02x", module->build_id[i]);
    text_append(&text, ")");
    return text;
}

static void set_ending(struct job *job, uint32_t rank, const char *program, const char *how) {
    const char *ending = keep(job, text_format("%s %s", program, how));
    const char **known = &job->ranks.items[rank].traits[TRAIT_ENDING];
    if (!*known || strcmp(ending, *known) > 0) *known = ending;
}

static void add_ending(struct job *job, uint32_t rank, const struct process *process) {
    char *how = ending_by_force(process);
    if (!how) return;
    if (process->record.end == END_UNKNOWN)
        VEC_PUSH(job->unseen,
                 (struct job_end){.host = intern_text(&job->texts, process->host),
                                  .pid = process->record.pid,
                                  .time_ns = process->record.start_monotonic_ns,
                                  .rank = rank,
                                  .program = intern_text(&job->texts, process->program),
                                  .how = intern_text(&job->texts, how)});
    else
        set_ending(job, rank, process->program, how);
    free(how);
}

static void add_children(struct job *job, const struct process *parent) {
    size_t count;
    const struct child_record *child = IMAGE_RECORDS(parent->image, TABLE_CHILDREN, &count);
    for (; count; count--, child++) {
        bool was_killed = child->event == CHILD_KILLED || child->event == CHILD_FOUND_KILLED;
        if (child->pid <= 0 || !(was_killed ? child->code : child->event == CHILD_EXITED)) continue;
        VEC_PUSH(job->reported,
                 (struct job_end){.host = intern_text(&job->texts, parent->host),
                                  .pid = (uint32_t)child->pid,
                                  .time_ns = parent->record.start_monotonic_ns + child->first_ns,
                                  .signal = was_killed ? child->code : 0});
    }
}

static int by_process(const void *left, const void *right) {
    const struct job_end *a = left;
    const struct job_end *b = right;
    int order = strcmp(a->host, b->host);
    if (!order) order = ORDER(a->pid, b->pid);
    return order ? order : ORDER(a->time_ns, b->time_ns);
}

/* A process ended as the first report on its pid says, of those made after it began. */
static void explain_unseen(struct job *job) {
    VEC_SORT(job->unseen, by_process);
    VEC_SORT(job->reported, by_process);
    size_t next = 0;
    VEC_EACH(end, job->unseen) {
        while (next < job->reported.count && by_process(&job->reported.items[next], end) < 0)
            next++;
        const struct job_end *seen = next < job->reported.count ? &job->reported.items[next] : NULL;
        if (!seen || seen->host != end->host || seen->pid != end->pid)
            set_ending(job, end->rank, end->program, end->how);
        else if (seen->signal)
            set_ending(job, end->rank, end->program, keep(job, ending_by_signal(seen->signal)));
    }
    VEC_FREE(job->unseen);
    VEC_FREE(job->reported);
}

void job_add(struct job *job, const struct process *process) {
    const struct process_record *record = &process->record;
    add_children(job, process);
    if (record->rank < 0) return;
    if (job_size(process->image) > job->size) job->size = job_size(process->image);
    uint32_t id = idmap_add(&job->by_rank, (uint32_t)record->rank, job->ranks.count);
    if (id == job->ranks.count) VEC_PUSH(job->ranks, (struct job_rank){.rank = record->rank});
    struct job_rank *rank = &job->ranks.items[id];
    if (record->flags & PROCESS_FORKED) return;

    add_ending(job, id, process);
    uint64_t samples = process->stats[STAT_SAMPLES_RECORDED];
    if (record->end == END_EXEC && rank->traits[TRAIT_BINARY]) return;
    if (record->end != END_EXEC) {
        if (samples != rank->samples ? samples < rank->samples
                                     : record->start_unix_ns < rank->start_ns)
            return;
        rank->samples = samples;
        rank->start_ns = record->start_unix_ns;
    }
    const char *name = image_string(process->image, record->job);
    rank->traits[TRAIT_BINARY] = keep(job, describe_binary(process));
    rank->traits[TRAIT_EVENTS] =
        intern_text(&job->texts, image_string(process->image, record->events));
    rank->traits[TRAIT_JOB] = intern_text(&job->texts, *name ? name : "none");
}

/* Rising numbers, as 0-2, 5. */
struct ranges {
    char *text;
    uint64_t first, end, count, unshown;
    size_t shown;
};

static void close_range(struct ranges *ranges) {
    if (ranges->first == ranges->end) return;
    if (ranges->shown++ >= MAX_RANGES) {
        ranges->unshown += ranges->end - ranges->first;
        return;
    }
    text_append(&ranges->text, "%s%ju", ranges->text ? ", " : "", (uintmax_t)ranges->first);
    if (ranges->end - ranges->first > 1)
        text_append(&ranges->text, "-%ju", (uintmax_t)ranges->end - 1);
}

static void add_range(struct ranges *ranges, uint64_t first, uint64_t end) {
    if (first >= end) return;
    if (first != ranges->end) {
        close_range(ranges);
        ranges->first = first;
    }
    ranges->end = end;
    ranges->count += end - first;
}

static void append_ranks(char **line, struct ranges *ranges) {
    close_range(ranges);
    text_append(line, "rank%s %s", ranges->count == 1 ? "" : "s", ranges->text);
    if (ranges->unshown) text_append(line, " and %ju more", (uintmax_t)ranges->unshown);
    free(ranges->text);
}

static void warn_of_missing(const struct job *job, struct profile *profile) {
    struct ranges missing = {0};
    uint64_t next = 0;
    VEC_EACH(rank, job->ranks) {
        /* With no size to go by, one rank alone says nothing of the others. */
        if (job->size || job->ranks.count > 1) add_range(&missing, next, rank->rank);
        next = (uint64_t)rank->rank + 1;
    }
    add_range(&missing, next, job->size);
    if (!missing.count) return;
    profile->lost_images += missing.count;
    char *line = xstrdup("there is no profile from ");
    append_ranks(&line, &missing);
    if (job->size) text_append(&line, " of %u", job->size);
    text_append(&line, ", so the totals are of the others; a rank is missing if it was not "
                       "profiled, died before it could record, or wrote elsewhere");
    VEC_PUSH(profile->warnings, line);
}

/* "VALUE on ranks 0-2; VALUE on rank 3", or NULL if there are fewer than `least` values. */
static char *list_variants(const struct job *job, enum trait trait, size_t least) {
    struct idmap seen = {0};
    char *line = NULL;
    VEC_EACH(first, job->ranks) {
        const char *value = first->traits[trait];
        size_t known = seen.count;
        if (!value || idmap_add(&seen, (uintptr_t)value, known) != known || known >= MAX_VARIANTS)
            continue;
        struct ranges ranges = {0};
        VEC_EACH(rank, job->ranks)
            if (rank->traits[trait] == value) add_range(&ranges, rank->rank, rank->rank + 1ULL);
        text_append(&line, "%s%s on ", line ? "; " : "", value);
        append_ranks(&line, &ranges);
    }
    if (seen.count > MAX_VARIANTS) text_append(&line, "; %zu others", seen.count - MAX_VARIANTS);
    if (seen.count < least) {
        free(line);
        line = NULL;
    }
    idmap_free(&seen);
    return line;
}

static int by_rank(const void *left, const void *right) {
    return ORDER(((const struct job_rank *)left)->rank, ((const struct job_rank *)right)->rank);
}

void job_conclude(struct job *job, struct profile *profile) {
    static const char *const words[TRAITS][2] = {
        [TRAIT_ENDING] = {"", "the figures cover what was done until then"},
        [TRAIT_BINARY] = {"the ranks ran different binaries: ", "paths are matched by their names"},
        [TRAIT_EVENTS] = {"the ranks recorded different events: ",
                          "each metric covers the ranks that have it"},
        [TRAIT_JOB] = {"the ranks have different job ids: ", "all are added together"},
    };
    explain_unseen(job);
    VEC_SORT(job->ranks, by_rank);
    warn_of_missing(job, profile);
    for (enum trait trait = 0; trait < TRAITS; trait++) {
        char *variants = list_variants(job, trait, trait == TRAIT_ENDING ? 1 : 2);
        if (variants)
            VEC_PUSH(profile->warnings,
                     text_format("%s%s; %s", words[trait][0], variants, words[trait][1]));
        free(variants);
    }
    VEC_FREE(job->ranks);
    idmap_free(&job->by_rank);
    interned_free(&job->texts);
    job->size = 0;
}
