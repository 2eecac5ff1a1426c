/* report.h: what a view is given, and the helpers that views share. The views themselves are
 * listed in the descriptors of feature.h. */
#pragma once
#include "model/attribution/folding.h"
#include "model/labels.h"
#include "report/text/screen.h"

struct report {
    const struct profile *profile;
    const struct selection *selection;
    struct screen screen;
    const struct metric *metric;     /* set for a view that `uses_metric` */
    size_t limit;                    /* rows; 0 for the view's own default */
    size_t depth;                    /* levels of a call tree; 0 likewise */
    double threshold;                /* branches under this fraction are summed together */
    bool whole;                      /* the default report need not fit the screen */
    struct time_range range;         /* for what is shown over time */
    char *range_options;             /* as " --from 30s", or NULL */
    const struct fold_options *fold; /* never NULL; set it before any folding is asked for */
    struct folding *foldings[FOLD_LEVELS];
    VEC(struct cached_value) cache;
};

struct view;
/* In the order of the help; NULL past the last. The first is the default. */
const struct view *view_at(size_t index);

void report_init(struct report *report, const struct selection *selection, FILE *out);
void report_free(struct report *report);
/* As selection_command, with the report's folding and range of time: for findings, and for a view
 * that `uses_range`. */
char *report_command(const struct report *report, const char *options);
/* Prints "PURPOSE: COMMAND", with a command for the same selection. */
void report_point_to(struct report *report, size_t indent, const char *purpose,
                     const char *options);
/* Prints a title with the filters that are in force, and frees it. */
void report_title(struct report *report, char *title);
/* Prints a view, with its title and legend. */
bool report_view(struct report *report, const struct view *view, struct error *err);

/* The report keeps each folding, which follows its options. */
const struct folding *report_folding_at(struct report *report, enum fold_level level);
/* Libraries are folded for every metric. Wrappers are guessed only for allocations: the time spent
 * in one is its own. */
const struct folding *report_folding(struct report *report, const struct metric *metric);
/* The folding of allocations, for any figure that a wrapper should pass to its caller. */
const struct folding *report_library_folding(struct report *report);
/* For telling which binary a figure belongs to: it folds no third party's code. */
const struct folding *report_binary_folding(struct report *report, const struct metric *metric);
/* The sums of a metric, and of X_count beside X_bytes. */
struct sums *report_sums(const struct report *report, const struct metric *metric,
                         enum sums_key key);
/* The metric, if it was measured. */
const struct metric *report_metric(const struct report *report, const char *name);

/* What `compute` gives for the selected heap: one block from xmalloc, which the report keeps and
 * frees. It is computed once, so do not ask while the selection is narrowed. */
const void *report_cached(struct report *report, void *(*compute)(const struct selection *));

/* Names a row of a listing. The result is freed. */
typedef char *row_label(struct report *report, uint32_t row, const void *context);
struct listing {
    const char *heading, *plural;
    const struct sums *sums;
    row_label *label;
    const void *context;
    size_t limit;
    const struct sums *inclusive; /* an extra column with the same rows, or NULL */
    const bool *callers;          /* the rows that may be listed for that column alone, or NULL */
    bool cuts_labels;             /* as for a table */
};
/* The largest rows, one row for the rest, and the total. */
void report_listing(struct report *report, const struct listing *listing);

/* These return text that the caller frees. */
char *process_name(const struct process *process); /* solver, pid 4711 */

/* Source is quoted only from the version of a file that was compiled; otherwise these give NULL. */
char *source_text(const struct profile *profile, const char *path, uint64_t version);
char *source_line(const struct profile *profile, uint32_t frame);
/* Why a frame's file, which is there, is not quoted; or NULL. */
char *source_remark(const struct profile *profile, uint32_t frame);
