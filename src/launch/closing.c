#include "launch/closing.h"

#include "base/text.h"
#include "features/leaks/suppress.h"
#include "report/notices.h"
#include "report/report.h"

static void print_summary(const struct selection *selection) {
    struct report report;
    report_init(&report, selection, stderr);
    /* One write, as standard error has no buffer and other ranks may share it. */
    char *text = NULL;
    size_t size = 0;
    report.screen.out = open_memstream(&text, &size);
    if (!report.screen.out) xmalloc_failed(BUFSIZ);
    struct error ignored;
    report_view(&report, views[0], &ignored);
    fclose(report.screen.out);
    fwrite(text, 1, size, stderr);
    free(text);
    report_free(&report);
}

void closing_report(const struct closing *closing) {
    struct error err;
    struct load_options options = {closing->run, closing->names, closing->quiet,
                                   closing->incremental};
    struct profile *profile = profile_load(closing->directory, &options, &err);
    if (!profile) {
        text_complain("warning: nothing was recorded: %s", err.text);
        return;
    }
    if (!closing->quiet)
        profile_suppress(profile, closing->rules ? closing->rules : &(struct suppressions){0});
    struct selection selection;
    selection_init(&selection, profile);
    (closing->quiet ? notices_complain : print_summary)(&selection);
    selection_free(&selection);
    profile_free(profile);
}
