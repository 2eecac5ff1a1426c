/* junit.c: a check as JUnit XML. A limit is one test case, or one for each process if it holds for
 * each of several. */
#include "base/text.h"
#include "features/check/text.h"
#include "model/command_line.h"
#include "report/notices.h"

/* CI servers refuse files of many megabytes. */
enum { MAX_CASES_WITH_PATHS = 500 };

/* `text` is safe already, apart from its line breaks. */
static void put_escaped(FILE *out, const char *text) {
    for (const char *c = text; c && *c; c++) {
        if (text_starts(c, "\xef\xbf\xbe") || text_starts(c, "\xef\xbf\xbf")) {
            fputc('?', out); /* XML has no way to write these two */
            c += 2;
        } else if (strchr("<>&\"", *c)) {
            fprintf(out, "&#%d;", *c);
        } else {
            fputc(*c, out);
        }
    }
}

static void put_attribute(FILE *out, const char *name, const char *value) {
    char *safe = text_safe(value);
    fprintf(out, " %s=\"", name);
    put_escaped(out, safe);
    fputc('"', out);
    free(safe);
}

struct test_case {
    const char *program, *name;
    const char *element; /* "failure", "error", "skipped", or NULL for a pass */
    const char *type, *message;
    const char *text; /* safe lines */
};

/* The cases are written to memory first, as their numbers come before them. */
struct suite {
    FILE *cases;
    char *xml;
    size_t size;
    size_t tests, failures, errors, skipped;
};

static const char *const elements[] = {[CHECK_UNKNOWN] = "error", [CHECK_FAILED] = "failure"};

static void suite_open(struct suite *suite) {
    *suite = (struct suite){0};
    suite->cases = open_memstream(&suite->xml, &suite->size);
    if (!suite->cases) xmalloc_failed(BUFSIZ);
}

static void put_case(struct suite *suite, const struct test_case *test) {
    FILE *out = suite->cases;
    suite->tests++;
    fputs("    <testcase", out);
    put_attribute(out, "classname", test->program);
    put_attribute(out, "name", test->name);
    fputs(">\n", out);
    if (test->element) {
        suite->failures += strcmp(test->element, "failure") == 0;
        suite->errors += strcmp(test->element, "error") == 0;
        suite->skipped += strcmp(test->element, "skipped") == 0;
        fprintf(out, "      <%s", test->element);
        put_attribute(out, "message", test->message);
        if (test->type) put_attribute(out, "type", test->type);
        fputc('>', out);
        put_escaped(out, test->text);
        fprintf(out, "</%s>\n", test->element);
    } else if (test->text) {
        fputs("      <system-out>", out);
        put_escaped(out, test->text);
        fputs("</system-out>\n", out);
    }
    fputs("    </testcase>\n", out);
}

static void suite_close(struct suite *suite, FILE *out, const char *output) {
    fclose(suite->cases);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"cairn check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
            "skipped=\"%zu\">\n",
            suite->tests, suite->failures, suite->errors, suite->skipped);
    fwrite(suite->xml, 1, suite->size, out);
    free(suite->xml);
    fputs("    <system-out>", out);
    put_escaped(out, output);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}

/* Takes `more`, which may be NULL. */
static void add_lines(char **text, char *more) {
    if (more) text_append(text, "%s", more);
    free(more);
}

static char *limit_name(const struct check_item *item) {
    return text_format("%s%s", item->name, item->has_baseline ? " against baseline" : "");
}

static void put_limit(struct suite *suite, struct report *report, const struct check *check,
                      const struct check_item *item) {
    char *name = limit_name(item);
    char *headline = check_headline(report, check, item);
    char *text = item->outcome == CHECK_PASSED ? NULL : check_warnings(check);
    add_lines(&text, check_failure_text(report, check, item));
    put_case(suite, &(struct test_case){selection_first_process(report->selection)->program, name,
                                        elements[item->outcome], item->name, headline, text});
    free(text);
    free(headline);
    free(name);
}

/* CI servers follow a case from run to run by its name, so that has no pid. Equal commands are
 * numbered in the order in which they started. Gives names by process; free them all. */
static char **name_cases(const struct profile *profile, const struct check_item *item) {
    char **names = xcalloc(profile->processes.count, sizeof *names);
    VEC_EACH(verdict, item->verdicts) names[verdict->process] = limit_name(item);
    struct interned seen = {0};
    size_t *counts = xcalloc(item->verdicts.count, sizeof *counts);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = &profile->processes.items[i];
        if (!names[i]) continue;
        char *command = check_command(process);
        text_append(&names[i], ": %s", command);
        free(command);
        if (process->record.rank >= 0) text_append(&names[i], " (rank %d)", process->record.rank);
        if (process->record.flags & PROCESS_FORKED) text_append(&names[i], " (forked)");
        size_t count = ++counts[intern(&seen, names[i])];
        if (count > 1) text_append(&names[i], " #%zu", count);
    }
    free(counts);
    interned_free(&seen);
    return names;
}

static void point_to_paths(char **text, const struct profile *profile,
                           const struct process *process) {
    char *operand = profile_operand(profile);
    char *line =
        text_format("cairn check %s --process %u shows its paths.", operand, process->record.pid);
    check_add_line(text, "", line);
    free(operand);
}

static char *describe_failure(const struct suite *suite, struct report *report,
                              const struct check *check, const struct check_item *item,
                              const struct process_verdict *verdict) {
    const struct process *process = &report->profile->processes.items[verdict->process];
    char *text = NULL;
    check_add_line(&text, "", text_format("pid %u: %s", process->record.pid, process->command));
    if (check->endings[verdict->process].kind != ENDING_USUAL) {
        char *how = ending_text(process, check->endings[verdict->process]);
        check_add_line(&text, "", reconcat(how, "It ", how, ".", NULL));
    }
    if (suite->failures < MAX_CASES_WITH_PATHS)
        add_lines(&text, check_process_paths(report, check, item, verdict));
    else
        point_to_paths(&text, report->profile, process);
    return text;
}

static void put_processes(struct suite *suite, struct report *report, const struct check *check,
                          const struct check_item *item) {
    char **names = name_cases(report->profile, item);
    VEC_EACH(verdict, item->verdicts) {
        const struct process *process = &report->profile->processes.items[verdict->process];
        char *headline = check_process_headline(report, check, item, verdict);
        struct test_case test = {process->program,
                                 names[verdict->process],
                                 elements[verdict->outcome],
                                 item->name,
                                 headline,
                                 NULL};
        char *text = NULL;
        if (verdict->is_skipped) {
            test.element = "skipped";
            test.type = NULL;
        } else if (verdict->outcome == CHECK_FAILED) {
            text = describe_failure(suite, report, check, item, verdict);
        } else {
            check_add_line(&text, "", xstrdup(headline));
        }
        test.text = text;
        put_case(suite, &test);
        free(text);
        free(headline);
        free(names[verdict->process]);
    }
    free((void *)names);
}

static void put_item(struct suite *suite, struct report *report, const struct check *check,
                     const struct check_item *item) {
    bool is_split = item->is_per_process && item->verdicts.count > 1;
    /* What leaves a limit open may be no process's own doing, as with a missing profile. */
    if (!is_split || item->verdicts.items[0].outcome < item->outcome)
        put_limit(suite, report, check, item);
    if (is_split) put_processes(suite, report, check, item);
}

static void put_unfinished(struct suite *suite, const char *message, const char *text) {
    put_case(suite, &(struct test_case){"cairn", "the run is complete", "failure", "incomplete",
                                        message, text});
}

void check_write_junit(struct report *report, const struct check *check) {
    struct suite suite;
    suite_open(&suite);
    VEC_EACH(item, check->items) put_item(&suite, report, check, item);
    char *output = check_warnings(check);
    struct notices notices = notices_collect(report->selection);
    VEC_EACH(notice, notices.list)
        if (notice->level == NOTE_WARNING)
            check_add_line(&output, "WARNING ", xstrdup(notice->text));
    notices_free(&notices);
    if (check->job_is_incomplete)
        put_unfinished(&suite,
                       "not every rank of the job reached its end, or the ranks were not all "
                       "given the same directory with -o",
                       output);
    add_lines(&output, check_suppression_use(check, true));
    suite_close(&suite, report->screen.out, output);
    free(output);
}

void check_write_pending_junit(FILE *out) {
    struct suite suite;
    suite_open(&suite);
    put_unfinished(&suite, "the run has not been checked",
                   "It is still running, was killed, or could not be started or checked; see its "
                   "standard error.\n");
    suite_close(&suite, out, NULL);
}
