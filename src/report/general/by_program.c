/* by_program.c: a process tree, grouped by the programs that its processes ran. */
#include "base/text.h"
#include "report/general/feature.h"

enum { SECTION_ROWS = 5 };

struct program {
    const char *name;
    const char *parent; /* the program that started its first process, or NULL */
    size_t processes;
    uint32_t largest;
};

struct programs {
    VEC(struct program) list;
    struct sums *by_process, *by_program;
};

static uint64_t process_key(const struct process *process, uint32_t pid) {
    return (uint64_t)(uintptr_t)process->host << 22 ^ pid;
}

static struct programs group_programs(struct report *report, const struct metric *metric) {
    const struct profile *profile = report->profile;
    struct programs programs = {.by_process = report_sums(report, metric, BY_PROCESS)};
    programs.by_program = sums_like(programs.by_process, 1);
    struct idmap ids = {0};
    struct idmap by_pid = {0};
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = &profile->processes.items[i];
        if (!process->successor) idmap_add(&by_pid, process_key(process, process->record.pid), i);
        if (!report->selection->processes[i]) continue;
        uint32_t id = idmap_add(&ids, (uintptr_t)process->program, programs.list.count);
        if (id >= programs.list.count) {
            uint32_t parent = idmap_find(&by_pid, process_key(process, process->record.parent_pid));
            const char *name = parent < i ? profile->processes.items[parent].program : NULL;
            VEC_PUSH(programs.list, (struct program){process->program, name, 0, i});
        }
        struct program *program = &programs.list.items[id];
        /* A fork that only goes on to exec is no run of its parent's program. */
        program->processes += !(process->successor && process->record.flags & PROCESS_FORKED);
        if (sums_value(programs.by_process, i, 0) >
            sums_value(programs.by_process, program->largest, 0))
            program->largest = i;
        sums_add(programs.by_program, id, programs.by_process, i);
    }
    idmap_free(&ids);
    idmap_free(&by_pid);
    return programs;
}

static void programs_free(struct programs *programs) {
    VEC_FREE(programs->list);
    sums_free(programs->by_process);
    sums_free(programs->by_program);
}

static char *program_label(struct report *report, uint32_t row, const void *context) {
    const struct programs *programs = context;
    const struct program *program = &programs->list.items[row];
    char *label = xstrdup(program->name);
    if (program->processes > 1)
        text_append(&label, " (%s runs; at most %s, in pid %u)",
                    units_exact((int64_t)program->processes).text,
                    screen_cell(&report->screen, programs->by_process, program->largest, 0).text,
                    report->profile->processes.items[program->largest].record.pid);
    if (program->parent) text_append(&label, " < %s", program->parent);
    return label;
}

static void list_programs(struct report *report, const struct programs *programs, size_t limit) {
    report_listing(report, &(struct listing){"command", "commands", programs->by_program,
                                             program_label, programs, .limit = limit});
}

void commands_section(struct report *report, struct summary *summary) {
    (void)summary;
    const struct metric *metric = selection_lead_metric(report->selection, NULL);
    if (!metric || report->profile->processes.count < 2) return;
    struct programs programs = group_programs(report, metric);
    struct ranking ranking = sums_rank(programs.by_program);
    /* Beside a wrapper script, the one program that matters needs no table. */
    if (ranking.count > 1 && ranking.items[1].value > ranking.items[0].value / 100) {
        summary_heading(report, "BY COMMAND");
        list_programs(report, &programs, SECTION_ROWS);
    }
    VEC_FREE(ranking);
    programs_free(&programs);
}

bool commands_view(struct report *report, struct error *err) {
    (void)err;
    struct programs programs = group_programs(report, report->metric);
    list_programs(report, &programs, 0);
    programs_free(&programs);
    return true;
}
