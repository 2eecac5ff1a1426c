#include "model/profile.h"

#include "base/bytes.h"
#include "base/text.h"
#include "model/labels.h"

#define AS_TEXT(id, key, outcome, meaning, advice) [COUNTER_##id] = {key, outcome, meaning, advice},
#define DERIVED(id, key, meaning) [STAT_##id] = {key, OUTCOME_NONE, meaning, ""}
const struct statistic_text statistics[STAT_COUNT] = {
    DERIVED(SAMPLES_TOTAL, "samples_total", "events seen: recorded + blocked + dropped"),
    DERIVED(SAMPLES_RECORDED, "samples_recorded", "events charged to a call path"),
    DERIVED(SAMPLES_BLOCKED, "samples_blocked", "events that came when cairn could not take them"),
    DERIVED(SAMPLES_DROPPED, "samples_dropped", "events that were lost"),
    DERIVED(UNWINDS_PARTIAL, "unwinds_partial", "recorded stacks that lack their outer frames"),
    DERIVED(FRAMES_TOTAL, "frames_total", "frames in all recorded stacks"),
    DERIVED(UNWINDS_SCANNED, "unwinds_scanned", "recorded stacks that needed a stack scan"),
    DERIVED(FRAMES_RECOVERED, "frames_recovered", "frames found with no unwind information"),
    DERIVED(FRAMES_SCANNED, "frames_scanned", "frames found by a stack scan"),
    DERIVED(SAMPLES_ATTEMPTED, "samples_attempted", "events not blocked: recorded + dropped"),
    DERIVED(SAMPLES_YIELDED, "samples_yielded", "always 0: no event gives way to a lock"),
    [STAT_BLOCKED_DLOPEN] = {"blocked_dlopen", OUTCOME_BLOCKED, "always 0: dlopen blocks no event",
                             ""},
    COUNTERS(AS_TEXT)};

struct profile *profile_new(const char *location) {
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->location = xstrdup(location);
    profile->label_index = xcalloc(1, sizeof *profile->label_index);
    const char *none = intern_text(&profile->strings, "");
    VEC_PUSH(profile->modules, (struct module){.name = none, .path = none});
    VEC_PUSH(profile->functions, (struct function){.name = none, .kind = FRAME_SYNTHETIC});
    VEC_PUSH(profile->frames, (struct frame){0});
    VEC_PUSH(profile->linkages, (struct linkage){0});
    tree_init(&profile->paths);
    return profile;
}

void profile_clear_processes(struct profile *profile) {
    VEC_EACH(process, profile->processes) {
        image_close(process->image);
        free(process->paths);
        VEC_FREE(process->declarations);
    }
    VEC_EACH(group, profile->groups) {
        VEC_FREE(group->sites);
        for (size_t i = 0; i < group->column_count; i++) free(group->columns[i].words);
    }
    profile->processes.count = profile->threads.count = 0;
    profile->groups.count = profile->metrics.count = profile->lifetimes.count = 0;
}

void profile_free(struct profile *profile) {
    if (!profile) return;
    profile_clear_processes(profile);
    VEC_EACH(problem, profile->problems) free(*problem);
    VEC_EACH(warning, profile->warnings) free(*warning);
    VEC_EACH(process_group, profile->process_groups) VEC_FREE(process_group->spreads);
    VEC_FREE(profile->warnings);
    VEC_FREE(profile->process_groups);
    VEC_FREE(profile->processes);
    VEC_FREE(profile->threads);
    VEC_FREE(profile->metrics);
    VEC_FREE(profile->groups);
    VEC_FREE(profile->lifetimes);
    VEC_FREE(profile->modules);
    VEC_FREE(profile->functions);
    VEC_FREE(profile->frames);
    VEC_FREE(profile->linkages);
    VEC_FREE(profile->problems);
    tree_free(&profile->paths);
    interned_free(&profile->strings);
    label_index_free(profile->label_index);
    free(profile->label_index);
    free(profile->location);
    free(profile);
}

/* A file too damaged to say whose it is goes by its name. */
uint64_t profile_identify(struct image *image, const char *file) {
    const struct process_record *process = image_process(image);
    const char *text = process->pid ? image_string(image, process->host) : text_basename(file);
    uint64_t hash = bytes_hash(HASH_START, &process->pid, sizeof process->pid);
    hash = bytes_hash(hash, &process->rank, sizeof process->rank);
    hash = bytes_hash(hash, &process->start_unix_ns, sizeof process->start_unix_ns);
    hash = bytes_hash(hash, &process->start_monotonic_ns, sizeof process->start_monotonic_ns);
    return bytes_hash(hash, text, strlen(text));
}

uint32_t profile_completeness(struct image *image) {
    return 4 * !image_damage(image) + 2 * (image_process(image)->end != END_UNKNOWN) +
           image_is_finished(image);
}

char *profile_repeat_text(const char *file, const char *kept) {
    return text_format("%s repeats what is in %s, so it was given twice; it is counted once", file,
                       kept);
}

char *process_damage_text(const struct process *process) {
    return text_format("%s is damaged: %s; the figures cover only its readable part", process->file,
                       process->damage);
}

uint32_t process_path(const struct process *process, uint32_t node) {
    return node < process->node_count && process->paths[node] != IDMAP_NONE ? process->paths[node]
                                                                            : 0;
}

uint32_t process_thread(const struct process *process, uint32_t thread) {
    return process->first_thread + (thread < process->thread_count ? thread : 0);
}

const struct group *process_metric_group(const struct profile *profile,
                                         const struct process *process, uint32_t group) {
    if (!group || group >= process->group_count) return NULL;
    return &profile->groups.items[process->first_group + group];
}

const char *process_end_name(const struct process *process) {
    static const char *const names[] = {[END_UNKNOWN] = "unknown",
                                        [END_EXIT] = "exit",
                                        [END_SIGNAL] = "signal",
                                        [END_EXEC] = "exec"};
    return process->running ? "running" : names[process->record.end];
}

static const struct declaration *declaration_of(const struct process *process, int64_t metric) {
    VEC_EACH(declaration, process->declarations)
        if (declaration->metric == metric) return declaration;
    return NULL;
}

bool process_declares(const struct process *process, const struct metric *metric) {
    const struct declaration *own = declaration_of(process, metric->id);
    return own && !(own->flags & METRIC_AT_EXIT && process->record.end == END_EXEC);
}

/* A loss that belongs to one event marks that event's metrics when it happens, as every lost perf
 * sample does. Any other, such as a thread that got no state, may have cost every metric. */
static bool has_general_loss(const struct process *process) {
    const uint64_t *stats = process->stats;
    return stats[STAT_SAMPLES_DROPPED] - stats[COUNTER_DROPPED_PERF] > stats[COUNTER_DROPS_MARKED];
}

uint32_t process_marks(const struct process *process, const struct metric *metric) {
    const struct declaration *own = declaration_of(process, metric->id);
    if (!own || !metric->formula.count) return METRIC_UNKNOWN;
    uint32_t flags = own->flags;
    for (size_t i = 0; i < metric->formula.count; i++) {
        if (metric->formula.steps[i].operation != 'm') continue;
        const struct declaration *operand =
            declaration_of(process, metric->formula.steps[i].operand);
        flags |= operand ? operand->flags : METRIC_UNKNOWN;
    }
    if (flags & METRIC_INTERIM && process->record.end != END_UNKNOWN) flags |= METRIC_UNKNOWN;
    if (process->damage || has_general_loss(process)) flags |= METRIC_INCOMPLETE;
    return flags & METRIC_MARKS;
}

uint32_t *profile_by_function(const struct profile *profile, struct labelled_tree *tree) {
    uint32_t *labels = xcalloc(profile->frames.count, sizeof *labels);
    for (size_t i = 0; i < profile->frames.count; i++)
        labels[i] = profile->frames.items[i].function;
    uint32_t *nodes = tree_project(&profile->paths, labels, tree);
    free(labels);
    return nodes;
}

struct figure metric_figure(const struct metric *metric, int64_t value, uint32_t marks) {
    static struct figure (*const formats[])(int64_t) = {units_count, units_bytes, units_duration};
    struct figure figure = {"unknown"};
    if (marks & METRIC_UNKNOWN) return figure;
    snprintf(figure.text, sizeof figure.text, "%s%.36s%s", marks & METRIC_ESTIMATED ? "~" : "",
             formats[metric->unit](value).text, marks & METRIC_INCOMPLETE ? "*" : "");
    return figure;
}
