/* log.c: each process's messages from the runtime, and the closing lines of HPCToolkit's hpcrun,
 * whose wording and layout scripts rely on. */
#include "format/log.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/general/feature.h"
#include "report/outcome.h"

#define MEG (1024.0 * 1024.0)

static int by_time(const void *left, const void *right) {
    const struct note_record *a = left;
    const struct note_record *b = right;
    return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns) : ORDER(a->text, b->text);
}

static void print_messages(FILE *out, struct image *image) {
    static const uint32_t tables[] = {TABLE_NOTES, TABLE_LOG};
    VEC(struct note_record) all = {0};
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        size_t count;
        const struct note_record *notes = image_table(image, tables[t], sizeof *notes, &count);
        for (size_t i = 0; i < count; i++)
            if (*image_string(image, notes[i].text)) VEC_PUSH(all, notes[i]);
    }
    VEC_SORT(all, by_time);
    VEC_EACH(note, all) {
        fprintf(out, "[%11.6f] %s", (double)note->time_ns / 1e9,
                note->level == NOTE_WARNING ? "warning: " : "");
        text_put_safe(out, image_string(image, note->text));
        fputc('\n', out);
    }
    VEC_FREE(all);
}

static void print_memory(FILE *out, const uint64_t *stats) {
    uintmax_t segments = stats[COUNTER_MEMORY_SEGMENTS];
    double total = (double)stats[COUNTER_MEMORY_BYTES] / MEG;
    fprintf(out,
            "MEMORY: segment size: %.1f meg, num segments: %ju, total allocation: %.1f meg, "
            "reclaims: 0\n"
            "MEMORY: total freeable: 0.0 meg, total non-freeable: %.1f meg, malloc failures: %ju\n",
            segments ? total / (double)segments : 0, segments, total, total,
            (uintmax_t)stats[COUNTER_MEMORY_FAILURES]);
}

static void print_samples(FILE *out, const uint64_t *stats) {
    uintmax_t blocked = stats[STAT_SAMPLES_BLOCKED];
    uintmax_t dropped = stats[STAT_SAMPLES_DROPPED];
    uintmax_t segv = stats[COUNTER_SEGV];
    fprintf(out,
            "SAMPLE ANOMALIES: blocks: %ju (async: %ju, dlopen: 0), errors: %ju (segv: %ju, soft: "
            "%ju)\n",
            blocked, blocked, segv + dropped, segv, dropped);
    fprintf(out,
            "SUMMARY: samples: %ju (recorded: %ju, blocked: %ju, errant: %ju, trolled: %ju, "
            "yielded: 0),\n"
            "         frames: %ju (trolled: %ju)\n"
            "         intervals: %ju (suspicious: %ju)\n",
            (uintmax_t)stats[STAT_SAMPLES_TOTAL], (uintmax_t)stats[STAT_SAMPLES_RECORDED], blocked,
            dropped, (uintmax_t)stats[STAT_UNWINDS_SCANNED], (uintmax_t)stats[STAT_FRAMES_TOTAL],
            (uintmax_t)stats[STAT_FRAMES_SCANNED], (uintmax_t)stats[COUNTER_UNWIND_RULES],
            (uintmax_t)stats[COUNTER_UNWIND_RULES_SUSPICIOUS]);
}

static void print_validation(FILE *out, const uint64_t *stats) {
    uintmax_t indirect = stats[COUNTER_VALIDATED_INDIRECT];
    uintmax_t tail = stats[COUNTER_VALIDATED_TAIL];
    uintmax_t other = stats[COUNTER_VALIDATED_OTHER];
    fprintf(out,
            "VALIDATION: Confirmed: %ju, Probable: %ju (indirect: %ju, tail: %ju, etc: %ju), "
            "Wrong: %ju\n",
            (uintmax_t)stats[COUNTER_VALIDATED_CONFIRMED], indirect + tail + other, indirect, tail,
            other, (uintmax_t)stats[COUNTER_VALIDATED_WRONG]);
}

static void print_process(struct screen *screen, const struct process *process, struct ending end) {
    char *ending = process_ending(process, end);
    screen_put(screen, STYLE_BOLD, "process %u (%s): %s", process->record.pid, ending,
               process->command);
    fputc('\n', screen->out);
    free(ending);
    print_messages(screen->out, process->image);
    print_memory(screen->out, process->stats);
    print_samples(screen->out, process->stats);
    if (!process->declarations.count) fputs("SAMPLING HAS BEEN DISABLED\n", screen->out);
    if (process->record.flags & PROCESS_VALIDATED) print_validation(screen->out, process->stats);
}

bool log_view(struct report *report, struct error *err) {
    (void)err;
    struct ending *endings = endings_by_process(report->selection);
    for (size_t i = 0, shown = 0; i < report->profile->processes.count; i++) {
        if (!report->selection->processes[i]) continue;
        if (shown++) fputc('\n', report->screen.out);
        print_process(&report->screen, &report->profile->processes.items[i], endings[i]);
    }
    free(endings);
    return true;
}
