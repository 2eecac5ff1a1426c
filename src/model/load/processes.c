/* processes.c: images become processes, with their threads, statistics and endings. */
#include "model/load/steps.h"

#include "base/bytes.h"
#include "base/text.h"

enum { MAX_COMMAND_LENGTH = 1 << 16 };

static const char *read_command(struct profile *profile, const struct process *process) {
    VEC(char) line = {0};
    uint32_t id = process->record.arguments;
    for (uint32_t i = 0;
         id && i < process->record.argument_count && line.count < MAX_COMMAND_LENGTH; i++) {
        const char *word = image_string(process->image, id);
        id += strlen(word) + 1;
        char *quoted = text_quoted(word);
        if (i) VEC_PUSH(line, ' ');
        for (const char *c = quoted; *c; c++) VEC_PUSH(line, *c);
        free(quoted);
    }
    VEC_PUSH(line, '\0');
    const char *command =
        intern_text(&profile->strings, *line.items ? line.items : process->program);
    VEC_FREE(line);
    return command;
}

struct process *profile_add_image(struct profile *profile, struct image *image, const char *file) {
    struct process process = {.record = *image_process(image), .image = image};
    struct interned *strings = &profile->strings;
    process.identity = profile_identify(image, file);
    process.file = intern_text(strings, file);
    process.host = intern_text(strings, image_string(image, process.record.host));
    process.program =
        intern_text(strings, text_basename(image_string(image, process.record.executable)));
    process.command = read_command(profile, &process);
    if (process.record.end > END_EXEC) process.record.end = END_UNKNOWN;
    bool is_alive = image_is_running(image) || process.record.flags & PROCESS_RAN_ON;
    process.running =
        is_alive && process.record.end != END_EXIT && process.record.end != END_SIGNAL;
    size_t index = VEC_PUSH(profile->processes, process);
    return &profile->processes.items[index];
}

static int by_start(const void *left, const void *right) {
    const struct process *a = left;
    const struct process *b = right;
    int order = ORDER(a->record.start_unix_ns, b->record.start_unix_ns);
    return order ? order : strverscmp(a->file, b->file);
}

static int by_identity(const void *left, const void *right, void *context) {
    const struct process *a = (const struct process *)context + *(const uint32_t *)left;
    const struct process *b = (const struct process *)context + *(const uint32_t *)right;
    int order = strcmp(a->host, b->host);
    if (!order) order = ORDER(a->record.pid, b->record.pid);
    if (!order) order = ORDER(a->record.start_monotonic_ns, b->record.start_monotonic_ns);
    return order ? order : ORDER(a, b);
}

/* An image that began by fork, or follows one that is known to have ended, only reuses the pid. */
static void link_execs(struct process *processes, size_t count) {
    uint32_t *order = xcalloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) order[i] = i;
    qsort_r(order, count, sizeof *order, by_identity, processes);
    for (size_t i = 1; i < count; i++) {
        struct process *old = &processes[order[i - 1]];
        const struct process *new = &processes[order[i]];
        if (old->host != new->host || old->record.pid != new->record.pid ||
            new->record.flags & PROCESS_FORKED || old->record.end == END_EXIT ||
            old->record.end == END_SIGNAL)
            continue;
        old->record.end = END_EXEC;
        old->running = false;
        old->successor = order[i];
        if (!old->record.end_ns)
            old->record.end_ns = new->record.start_monotonic_ns - old->record.start_monotonic_ns;
    }
    free(order);
}

void profile_order_processes(struct profile *profile) {
    VEC_SORT(profile->processes, by_start);
    link_execs(profile->processes.items, profile->processes.count);
}

static void add_threads(struct profile *profile, struct process *process) {
    size_t count;
    const struct thread_record *records = IMAGE_RECORDS(process->image, TABLE_THREADS, &count);
    process->first_thread = profile->threads.count;
    process->thread_count = count ? count : 1;
    for (size_t i = 0; i < process->thread_count; i++) {
        struct thread thread = {.process = process - profile->processes.items};
        if (i && records[i].members) thread.record = records[i];
        char name[sizeof thread.record.name + 1] = {0};
        memcpy(name, thread.record.name, sizeof thread.record.name);
        thread.name = intern_text(&profile->strings, name);
        thread.creator = process_path(process, thread.record.creator);
        VEC_PUSH(profile->threads, thread);
    }
}

static void add_counters(struct process *process) {
    size_t count;
    const uint64_t *counters = IMAGE_RECORDS(process->image, TABLE_COUNTERS, &count);
    uint64_t *stats = process->stats;
    for (size_t i = 0; i < count && i < COUNTER_COUNT; i++) {
        stats[i] = counters[i];
        if (statistics[i].outcome == OUTCOME_BLOCKED) stats[STAT_SAMPLES_BLOCKED] += stats[i];
        if (statistics[i].outcome == OUTCOME_DROPPED) stats[STAT_SAMPLES_DROPPED] += stats[i];
    }
    stats[STAT_SAMPLES_ATTEMPTED] = stats[STAT_SAMPLES_RECORDED] + stats[STAT_SAMPLES_DROPPED];
    stats[STAT_SAMPLES_TOTAL] =
        stats[STAT_SAMPLES_RECORDED] + stats[STAT_SAMPLES_BLOCKED] + stats[STAT_SAMPLES_DROPPED];
}

void loader_load_process(struct loader *loader, struct process *process) {
    bool was_summed = process->process_group && loader->purpose == LOAD_FOR_CLOSING;
    struct stack_shape *shapes =
        loader->names && !was_summed ? loader_add_paths(loader, process) : NULL;
    add_threads(loader->profile, process);
    loader_add_figures(loader, process, shapes);
    add_counters(process);
    if (image_damage(process->image)) process->damage = image_damage(process->image);
    free(shapes);
}
