/* labels.c: frames and processes in words. */
#include "base/text.h"
#include "model/attribution/naming.h"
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

char *process_name(const struct process *process) {
    return process->record.rank >= 0
               ? text_format("%s, rank %d", process->program, process->record.rank)
               : text_format("%s, pid %u", process->program, process->record.pid);
}
