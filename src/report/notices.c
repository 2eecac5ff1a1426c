#include "report/notices.h"

#include "base/text.h"
#include "base/units.h"
#include "model/command_line.h"
#include "model/process_groups.h"
#include "report/feature.h"
#include "store/jit.h"

enum { MAX_COMPLAINTS = 20 };

void notices_add(struct notices *notices, enum note_level level, char *text) {
    uint32_t id = intern(&notices->seen, text);
    if (id == notices->list.count)
        VEC_PUSH(notices->list, (struct notice){level, notices->seen.texts.items[id], 0});
    notices->list.items[id].processes++;
    free(text);
}

static void add_process(struct notices *notices, const struct process *process) {
    if (process->damage) notices_add(notices, NOTE_WARNING, process_damage_text(process));
    if (process->record.storage_errno && !process->stats[COUNTER_GROWTH_FORBIDDEN])
        notices_add(
            notices, NOTE_WARNING,
            text_format("the profile could not be written in full: %s; free some space, raise "
                        "`ulimit -f`, or choose another directory with -o",
                        strerror((int)process->record.storage_errno)));
    if (jit_has_reused_addresses(process->image))
        notices_add(
            notices, NOTE_REMARK,
            xstrdup("the JIT put new code where old code had been, so some frames may have the "
                    "newer code's name"));
    size_t count;
    const struct note_record *notes = IMAGE_RECORDS(process->image, TABLE_NOTES, &count);
    for (size_t i = 0; i < count; i++) {
        const char *text = image_string(process->image, notes[i].text);
        if (*text && (notes[i].level == NOTE_WARNING || notes[i].level == NOTE_REMARK))
            notices_add(notices, notes[i].level, xstrdup(text));
    }
}

/* Refused memory is mentioned only where nothing tells more exactly what it cost. */
static bool goes_without_saying(const struct selection *selection, size_t counter) {
    return counter == COUNTER_MEMORY_FAILURES &&
           (selection_statistic(selection, COUNTER_DROPPED_NO_MEMORY) ||
            selection_statistic(selection, COUNTER_CHILDREN_UNRECORDED));
}

static const char *advice_for(const struct selection *selection, size_t counter) {
    bool is_shortage = counter == COUNTER_DROPPED_NO_STORAGE ||
                       counter == COUNTER_DROPPED_NO_MEMORY || counter == COUNTER_MEMORY_FAILURES;
    if (is_shortage && selection_statistic(selection, COUNTER_GROWTH_FORBIDDEN))
        return "the program's seccomp filter left cairn only the room that it had reserved; allow "
               "mmap, mremap and madvise there";
    return statistics[counter].advice;
}

/* The table of counters knows no profile, so a command in it gets its location here. */
static void add_advice(char **text, const struct selection *selection, const char *advice) {
    static const char bare[] = "cairn report";
    const char *start = strstr(advice, bare);
    if (start) {
        char *command = selection_command(selection, "");
        text_append(text, "%.*s%s", (int)(start - advice), advice, command);
        free(command);
    }
    text_append(text, "%s", start ? start + strlen(bare) : advice);
}

static void add_counters(struct notices *notices, const struct selection *selection) {
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        int64_t count = (int64_t)selection_statistic(selection, i);
        if (!count || !*statistics[i].advice || goes_without_saying(selection, i)) continue;
        char *text = text_format("%s: %s; ", statistics[i].meaning, units_exact(count).text);
        add_advice(&text, selection, advice_for(selection, i));
        notices_add(notices, NOTE_WARNING, text);
    }
}

static void add_metrics(struct notices *notices, const struct selection *selection) {
    VEC_EACH(metric, selection->profile->metrics) {
        if (!metric->formula.count)
            notices_add(
                notices, NOTE_WARNING,
                text_format("%s is unknown, as its formula '%.200s' is malformed or circular; "
                            "correct the source that declares it",
                            metric->name, metric->formula_text));
    }
}

static void add_merge(struct notices *notices, const struct selection *selection) {
    if (!profile_is_merged(selection->profile)) return;
    if (process_groups_are_split(selection))
        notices_add(
            notices, NOTE_WARNING,
            xstrdup("a merged file has call paths for whole programs only, so these figures are "
                    "under " FRAME_NAME_MERGED "; for their paths, read the run's directory"));
    notices_add(
        notices, NOTE_REMARK,
        xstrdup("this is a merged file: it keeps no process's or thread's own call paths, no paths "
                "over time, and no timed events or maps of pages"));
}

struct notices notices_collect(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    struct notices notices = {0};
    VEC_EACH(problem, profile->problems)
        notices_add(&notices, NOTE_WARNING, text_format("left out: %s", *problem));
    VEC_EACH(warning, profile->warnings) notices_add(&notices, NOTE_WARNING, xstrdup(*warning));
    add_merge(&notices, selection);
    SELECTION_EACH_PROCESS(process, selection) add_process(&notices, process);
    for (size_t i = 0; features[i]; i++)
        if (features[i]->add_notices) features[i]->add_notices(&notices, selection);
    add_counters(&notices, selection);
    add_metrics(&notices, selection);
    return notices;
}

void notices_free(struct notices *notices) {
    VEC_FREE(notices->list);
    interned_free(&notices->seen);
}

void notices_complain(const struct selection *selection) {
    struct notices notices = notices_collect(selection);
    size_t count = 0;
    VEC_EACH(notice, notices.list)
        if (notice->level == NOTE_WARNING && count++ < MAX_COMPLAINTS)
            text_complain("warning: %s", notice->text);
    if (count > MAX_COMPLAINTS) {
        char *command = selection_command(selection, "--view stats");
        text_complain("warning: %zu more; %s lists all", count - MAX_COMPLAINTS, command);
        free(command);
    }
    notices_free(&notices);
}
