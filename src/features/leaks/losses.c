#include "features/leaks/losses.h"

#include "base/text.h"
#include "format/records/children.h"
#include "format/records/leaks.h"
#include "model/command_line.h"
#include "model/process_groups.h"

bool loss_read(const struct process *process, const struct loss_record *record, struct loss *loss) {
    *loss = (struct loss){.path = process_path(process, record->node),
                          .owner = process_path(process, record->owner),
                          .is_indirect = record->is_indirect,
                          .bytes = (int64_t)record->bytes,
                          .count = (int64_t)record->count,
                          .thread = process_thread(process, record->thread)};
    return loss->count > 0 && loss->bytes >= 0 && loss->path;
}

static void read_process(struct losses *losses, const struct selection *selection,
                         const struct process *process) {
    size_t count;
    const struct loss_record *records = IMAGE_RECORDS(process->image, TABLE_LOSSES, &count);
    for (size_t i = 0; i < count; i++) {
        struct loss loss;
        if (loss_read(process, &records[i], &loss) && selection->threads[loss.thread] &&
            (!selection->paths || selection->paths[loss.path]))
            VEC_PUSH(*losses, loss);
    }
}

struct losses losses_read(const struct selection *selection) {
    const struct metric *lost = selection_metric(selection, "lost_bytes");
    struct losses losses = {0};
    bool *whole = process_groups_whole(selection);
    for (size_t i = 0; lost && i < selection->profile->processes.count; i++) {
        const struct process *process = &selection->profile->processes.items[i];
        if (process->process_group && !whole[process->process_group])
            continue; /* the losses are all the process group's */
        if (selection->processes[i] && !(process_marks(process, lost) & METRIC_UNKNOWN))
            read_process(&losses, selection, process);
    }
    free(whole);
    return losses;
}

bool losses_are_unknown(const struct selection *selection, const struct process *process) {
    const struct metric *lost = selection_metric(selection, "lost_bytes");
    return lost && process_declares(process, lost) && process_marks(process, lost) & METRIC_UNKNOWN;
}

#define AS_TEXT(id, text) text,
static const char *const reasons[] = {SCAN_OUTCOMES(AS_TEXT)};
#undef AS_TEXT

static const char not_ended[] = "the process had not ended yet; wait for its exit";

/* NULL if the cause is the way in which the process ended. */
static const char *why_no_scan(const struct process *process) {
    size_t count;
    const struct scan_record *scans = IMAGE_RECORDS(process->image, TABLE_SCAN, &count);
    uint32_t outcome = count > 1 ? scans[1].outcome : SCAN_NOT_RUN;
    if (outcome > SCAN_DONE && outcome < SCAN_OUTCOME_COUNT) return reasons[outcome];
    if (process->record.flags & PROCESS_ATTACHED) return reasons[SCAN_BLOCKS_UNSEEN];
    if (process->record.flags & PROCESS_RAN_ON)
        return "the process had not ended when this was saved; a snapshot taken with --scan tells";
    if (process->running) return not_ended;
    if (count > 1 && outcome == SCAN_NOT_RUN)
        return "the process was ended during the scan at its exit; give it longer to exit";
    return NULL;
}

static const char *remedy_for(struct ending ending) {
    if (ending.kind == ENDING_STOPPED)
        return "to have it checked, stop it with a signal that it handles by exiting";
    return signal_is_crash(ending.signal)
               ? "fix the crash first"
               : "find what sent the signal, such as a time limit or the OOM killer";
}

char *losses_why_unknown(const struct profile *profile, const struct process *process,
                         struct ending ending) {
    const char *why = why_no_scan(process);
    char *snapshot = why == not_ended ? snapshot_command(profile, process, "--scan") : NULL;
    if (snapshot) return reconcat(snapshot, why, ", or use ", snapshot, NULL);
    if (why) return xstrdup(why);
    if (ending.kind == ENDING_STOPPED || ending.signal) {
        char *how = ending_text(process, ending);
        return reconcat(how, "the process did not reach its exit, as it ", how, "; ",
                        remedy_for(ending), NULL);
    }
    if (process->record.end == END_EXIT || ending.was_seen_to_exit)
        return xstrdup("the process exited by a raw system call, which cairn cannot see; end it "
                       "with the C library's exit or _exit, or call __lsan_do_leak_check first");
    if (process->record.end == END_UNKNOWN)
        return xstrdup("the process did not reach its exit, and was probably killed or crashed; "
                       "have its parent wait for it to learn which");
    return xstrdup(reasons[SCAN_NOT_RUN]);
}
