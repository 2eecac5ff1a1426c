/* feature.h: the descriptor through which a feature adds to every kind of report.
 *
 * src/report is a frame that knows no event: it lays out the default report, joins findings, and
 * writes the JSON and the page. All that it shows comes from the descriptors in `features`, a list
 * that src/features/features.c defines. Every part is optional, and is called for every profile, so
 * it must add nothing if its event did not run. */
#pragma once
#include "report/findings.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/notices.h"
#include "report/summary/summary.h"

/* Parts of one kind appear in the order of the list of features, unless their ranks differ. */
enum rank { RANK_FIRST = -3, RANK_SECOND, RANK_THIRD, RANK_USUAL, RANK_LAST };

/* cairn report --view NAME */
typedef bool view_printer(struct report *report, struct error *err);
struct view {
    const char *name, *summary;
    view_printer *run;
    bool uses_metric; /* it shows `report->metric`, whose title is printed first */
    bool uses_range;  /* it accepts --from and --to */
    enum rank rank;
};

struct finding_kind {
    const char *title;            /* in capitals, at most 10 columns */
    finder *run;                  /* findings_by_site, findings_by_function, or the feature's own */
    struct finding_search search; /* for those two */
    enum style style;
    double weight;  /* multiplies its findings' stakes when they are ranked; 0 stands for 1 */
    bool is_fault;  /* its first finding keeps its room on a small screen, whatever its stake */
    enum rank rank; /* orders findings of equal stakes */
    /* One place gets one finding on each subject. A kind that has `joined_as` gives way to a
     * weightier one there, and adds its figure and these words to it; with "", its own first
     * clause. */
    enum subject { SUBJECT_NONE, SUBJECT_MEMORY, SUBJECT_TIME, SUBJECT_ALLOCATIONS } subject;
    const char *joined_as;
    finding_adviser *advise;
    const char *advice;  /* for a finding that has none of its own */
    const char *meaning; /* whole sentences, shown by --finding; or NULL */
};

/* A part of the default report. If the screen is too small, the lower priorities are left out. */
struct section {
    summary_section *run;
    enum priority {
        PRIORITY_SPARE = -1,
        PRIORITY_USUAL,
        PRIORITY_ASKED_FOR,
        PRIORITY_ALERT
    } priority;
    enum rank rank;
};

/* A key of --json, and one of the page's data. The key is left out if `run` returns NULL. */
typedef struct json *json_writer(struct report *report);
struct json_key {
    const char *name;
    json_writer *run;
    enum rank rank; /* RANK_FIRST puts it beside the totals */
};

typedef struct json *page_writer(struct page *page, struct report *report);
struct page_key {
    const char *name;
    page_writer *run;
    enum rank rank;
};

enum { FEATURE_PARTS = 16 };

struct feature {
    /* Those that its events declare, for the shells' completions, which read no profile. */
    const char *metrics[FEATURE_PARTS];
    struct view views[FEATURE_PARTS];
    struct finding_kind findings[FEATURE_PARTS];
    /* These add to the line of totals. Verdicts come first, and also set `all_clear` or `caveat`,
     * which the page repeats. */
    struct section verdicts[FEATURE_PARTS], totals[FEATURE_PARTS];
    struct section sections[FEATURE_PARTS]; /* below the findings */
    struct section quality[FEATURE_PARTS];  /* lines under QUALITY: see summary_explain */
    struct json_key json[FEATURE_PARTS];
    /* The first are at the top of the page's data, and the second in the entry of each heap. */
    struct page_key page[FEATURE_PARTS], heap_page[FEATURE_PARTS];

    /* Adds warnings and remarks with notices_add. The profile may be only an outline. */
    void (*add_notices)(struct notices *notices, const struct selection *selection);
    /* Removes findings of any kind with findings_remove, before they are joined. */
    void (*filter_findings)(struct report *report, struct findings *findings);
    /* What to add to the title of a view of this metric, or "". */
    const char *(*title_suffix)(struct report *report, const struct metric *metric);
};

/* Ends with NULL. */
extern const struct feature *const features[];

/* Visits the parts in one member of all descriptors, in the order shown. Leave it by `return`, not
 * by `break`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name that the loop declares */
#define FEATURES_EACH(part, member)                                                   \
    for (enum rank rank_ = RANK_FIRST; rank_ <= RANK_LAST; rank_++)                   \
        for (const struct feature *const *feature_ = features; *feature_; feature_++) \
            for (__typeof__(*(*feature_)->member) *part = (*feature_)->member;        \
                 part < (*feature_)->member + FEATURE_PARTS && part->run; part++)     \
                if (part->rank == rank_)
/* NOLINTEND(bugprone-macro-parentheses) */
