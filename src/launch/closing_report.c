#include "launch/closing_report.h"

#include "base/text.h"
#include "features/leaks/apply_suppressions.h"
#include "report/notices.h"
#include "report/report.h"
#include "report/text/output_buffer.h"

static void print_summary(const struct selection *selection, const struct fold_options *fold) {
    fold_options_complain(fold, selection->profile);
    struct report report;
    report_init(&report, selection, stderr);
    report.fold = fold;
    /* One write, as standard error has no buffer and other ranks may share it. */
    struct output_buffer buffer;
    output_buffer_begin(&buffer, &report.screen);
    struct error ignored;
    report_view(&report, view_at(0), &ignored);
    output_buffer_end(&buffer, &report.screen);
    output_buffer_finish(&buffer, &report.screen, true);
    report_free(&report);
}

void closing_report(const struct closing *closing) {
    struct error err;
    struct load_options options = {closing->run, closing->names, closing->quiet, closing->loader};
    struct profile *profile = profile_load(closing->directory, &options, &err);
    if (!profile) {
        text_complain("warning: nothing was recorded: %s", err.text);
        return;
    }
    if (!closing->quiet)
        profile_suppress(profile, closing->rules ? closing->rules : &(struct suppressions){0});
    struct selection selection;
    selection_init(&selection, profile);
    if (closing->quiet)
        notices_complain(&selection);
    else
        print_summary(&selection, closing->fold);
    selection_free(&selection);
    profile_free(profile);
}
