/* labels.c: processes in words. */
#include "base/text.h"
#include "report/report.h"

char *process_name(const struct process *process) {
    return process->record.rank >= 0
               ? text_format("%s, rank %d", process->program, process->record.rank)
               : text_format("%s, pid %u", process->program, process->record.pid);
}
