/* labels.c: frames and processes in words. */
#include "base/text.h"
#include "model/attribution/naming.h"
#include "model/endings.h"
#include "report/report.h"

char *function_label(const struct profile *profile, uint32_t function) {
    return naming_short(profile->functions.items[function].name);
}

char *frame_label(const struct profile *profile, uint32_t frame) {
    const struct frame *place = &profile->frames.items[frame];
    const struct function *function = &profile->functions.items[place->function];
    const struct module *module = &profile->modules.items[function->module];
    char *label = function_label(profile, place->function);
    if (place->line)
        text_append(&label, " %s:%u", text_basename(place->file), place->line);
    else if (function->module && !function->unnamed && !(module->flags & MODULE_EXECUTABLE))
        text_append(&label, " (%s)", module->name);
    return label;
}

char *process_ending(const struct process *process) {
    int code = (int)process->record.end_code;
    if (process->running) return xstrdup("still running");
    /* Only Windows has such statuses, and its crashes are known by them in hexadecimal. */
    if (process->record.end == END_EXIT && code < 0)
        return text_format("exit 0x%X", (unsigned)code);
    if (process->record.end == END_EXIT) return text_format("exit %d", code);
    if (process->record.end == END_EXEC) return xstrdup("exec");
    if (process->record.end != END_SIGNAL) return xstrdup("end unknown");
    const char *name = signal_name(code);
    return name ? text_format("killed by SIG%s", name) : text_format("killed by signal %d", code);
}

char *process_outcome(const struct profile *profile, const struct process *first) {
    const struct process *last = first;
    while (last->successor) last = &profile->processes.items[last->successor];
    char *text = process_ending(last);
    uint64_t duration =
        last->record.start_monotonic_ns - first->record.start_monotonic_ns + last->record.end_ns;
    if (last->record.end_ns) text_append(&text, " | %s", units_duration((int64_t)duration).text);
    return text;
}

char *process_name(const struct process *process) {
    return process->record.rank >= 0
               ? text_format("%s, rank %d", process->program, process->record.rank)
               : text_format("%s, pid %u", process->program, process->record.pid);
}
