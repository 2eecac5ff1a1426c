/* junit.c: a check as JUnit XML, with a test case for each limit. */
#include "base/text.h"
#include "views/check.h"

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

static void put_problem(struct report *report, const struct check *check,
                        const struct check_item *item) {
    FILE *out = report->screen.out;
    const char *element = item->outcome == CHECK_FAILED ? "failure" : "error";
    char *headline = check_headline(report, item);
    char *warnings = check_warnings(check);
    char *paths = check_guilty_paths(report, check, item);
    fprintf(out, "      <%s", element);
    put_attribute(out, "message", headline);
    put_attribute(out, "type", item->name);
    fputc('>', out);
    put_escaped(out, warnings);
    put_escaped(out, paths);
    fprintf(out, "</%s>\n", element);
    free(paths);
    free(warnings);
    free(headline);
}

void check_write_junit(struct report *report, const struct check *check) {
    FILE *out = report->screen.out;
    size_t counts[CHECK_FAILED + 1] = {0};
    VEC_EACH(item, check->items) counts[item->outcome]++;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"cairn check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            check->items.count, counts[CHECK_FAILED], counts[CHECK_UNKNOWN]);
    VEC_EACH(item, check->items) {
        char *name = text_format("%s%s", item->name, item->has_baseline ? " against baseline" : "");
        fputs("    <testcase", out);
        put_attribute(out, "classname", report->profile->processes.items[0].program);
        put_attribute(out, "name", name);
        fputs(">\n", out);
        if (item->outcome != CHECK_PASSED) put_problem(report, check, item);
        fputs("    </testcase>\n", out);
        free(name);
    }
    char *use = check_suppression_use(check);
    fputs("    <system-out>", out);
    put_escaped(out, use);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
    free(use);
}
