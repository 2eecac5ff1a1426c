#include "launch/closing_report.h"

#include "base/text.h"
#include "features/leaks/apply_suppressions.h"
#include "model/command_line.h"
#include "report/notices.h"
#include "report/report.h"
#include "report/text/output_buffer.h"

/* The options with which `cairn report` shows what the closing report does. */
static void add_options(struct selection *selection, const struct closing *closing) {
    for (size_t i = 0; closing->rules && i < closing->rules->count; i++) {
        const struct suppression *rule = &closing->rules->items[i];
        if (!i || rule->file != rule[-1].file)
            command_add_option(&selection->options, "suppressions", rule->file);
    }
    if (closing->fold->keep_frames) command_add_option(&selection->options, "no-fold", NULL);
    struct fold_options matching = fold_options_matching(closing->fold, selection->profile);
    VEC_EACH(name, matching.wrappers) command_add_option(&selection->options, "fold", *name);
    VEC_EACH(prefix, matching.own) command_add_option(&selection->options, "own", *prefix);
    fold_options_free(&matching);
}

static void print_summary(const struct selection *selection, const struct fold_options *fold) {
    fold_options_complain(fold, selection->profile);
    struct report report;
    report_init(&report, selection, stderr);
    struct fold_options matching = fold_options_matching(fold, selection->profile);
    report.fold = &matching;
    /* One write, as standard error has no buffer and other ranks may share it. */
    struct output_buffer buffer;
    output_buffer_begin(&buffer, &report.screen);
    struct error ignored;
    report_view(&report, view_at(0), &ignored);
    output_buffer_end(&buffer, &report.screen);
    output_buffer_finish(&buffer, &report.screen, true);
    report_free(&report);
    fold_options_free(&matching);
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
    if (closing->quiet) {
        notices_complain(&selection);
    } else {
        add_options(&selection, closing);
        print_summary(&selection, closing->fold);
    }
    selection_free(&selection);
    profile_free(profile);
}
