/* tasks.c: a metric by thread and by process. */
#include "base/text.h"
#include "report/general/creators.h"

static char *thread_label(struct report *report, uint32_t row, const void *context) {
    (void)context;
    const struct profile *profile = report->profile;
    const struct thread *thread = &profile->threads.items[row];
    const struct process *process = &profile->processes.items[thread->process];
    char *label = NULL;
    if (thread->record.flags & THREAD_GROUP)
        text_append(&label, "%u later threads", thread->record.members);
    else if (!thread->record.members)
        text_append(&label, "no known thread");
    else
        text_append(&label, "%u %s%s", thread->record.tid, thread->name,
                    thread->record.flags & THREAD_MAIN ? " (main)" : "");
    if (profile->processes.count > 1)
        text_append(&label, " of %s %u", process->program, process->record.pid);
    return label;
}

static char *process_label(struct report *report, uint32_t row, const void *context) {
    (void)context;
    const struct process *process = &report->profile->processes.items[row];
    char *ending = process_ending(process);
    char *label = text_format("%u (%s", process->record.pid, ending);
    if (process->record.rank >= 0)
        text_append(&label, ", rank %d on %s", process->record.rank, process->host);
    text_append(&label, ") %s", process->command);
    free(ending);
    return label;
}

static bool print_by(struct report *report, enum sums_key key, struct listing listing) {
    struct sums *sums = report_sums(report, report->metric, key);
    listing.sums = sums;
    report_listing(report, &listing);
    sums_free(sums);
    return true;
}

static bool print_threads(struct report *report, struct error *err) {
    (void)err;
    print_by(report, BY_THREAD, (struct listing){"thread", "threads", .label = thread_label});
    creators_print(report);
    return true;
}

static bool print_processes(struct report *report, struct error *err) {
    (void)err;
    return print_by(report, BY_PROCESS,
                    (struct listing){"process", "processes", .label = process_label});
}

const struct view view_threads = {"threads", "by thread, with the paths that started them", true,
                                  print_threads};
const struct view view_processes = {"processes", "by process", true, print_processes};
