/* check.h: `cairn check`, which holds a profile's figures to budgets and to a baseline. Each limit
 * is an item, with an outcome and, where it holds for each process, a verdict for each. */
#pragma once
#include "features/leaks/leaks.h"
#include "features/leaks/suppressed.h"
#include "features/resident/outside.h"
#include "model/endings.h"
#include "model/sums.h"

/* METRIC=AMOUNT, as typed: what the amount means depends on the metric's unit. */
struct limit {
    char *metric; /* NULL for a tolerance that holds for all */
    const char *amount;
};

/* With neither a budget nor a baseline, nothing may be lost. */
struct check_rules {
    VEC(struct limit) budgets, tolerances;
    const struct selection *baseline; /* or NULL */
    VEC(const char *) compared;       /* with the baseline; none means the usual ones */
    struct suppressions suppressions;
    bool lists_unused; /* every rule that suppressed nothing is named, however many there are */
};

/* In order of precedence. */
enum check_outcome { CHECK_PASSED, CHECK_UNKNOWN, CHECK_FAILED };

/* One process's part in a limit. */
struct process_verdict {
    uint32_t process;
    enum check_outcome outcome;
    bool is_skipped; /* the run stopped it before it had the figure; that passes */
    uint32_t marks;
    int64_t value, limit, baseline;
    const struct process *baseline_process; /* in the baseline; only for a peak */
    char *why_unknown;
};

struct check_item {
    const char *name;
    const struct metric *metric; /* NULL if the profile has none of that name */
    enum check_outcome outcome;
    uint32_t marks;
    int64_t value, suppressed, limit; /* of a peak, those of the first of `verdicts` */
    bool has_baseline;
    int64_t baseline;
    /* After the failure of a total: paths, by their figure or by its growth. If `by_leak`, they are
     * the owners of the check's leaks. */
    struct ranking failing_paths;
    bool by_leak;
    char *why_unknown;                /* with the remedy */
    const struct ending_doubt *doubt; /* in place of that, if this is what leaves it open */

    /* A peak, or a limit of 0, holds for each process, and each has a verdict. For any other budget
     * that failed, the verdicts are of the processes that added to the total. The worst is first.
     */
    bool is_per_process;
    VEC(struct process_verdict) verdicts;
    size_t failed_processes;
};

struct check {
    const struct check_rules *rules;
    struct suppressed suppressed;
    struct leaks leaks;           /* those that are not suppressed */
    struct diff *diff;            /* with the baseline, or NULL */
    struct ending *endings;       /* by process */
    struct ending_doubts doubts;  /* with any, nothing passes */
    struct ending_doubts stopped; /* children that are listed, and yet pass */
    bool job_is_incomplete;       /* a rank is missing, or did not reach its end */
    /* What a pass does not cover. Neither changes the outcome. */
    struct {
        const struct process *first;
        size_t count;
    } turned_off; /* processes whose __lsan_is_turned_off suppressed every block */
    struct outside outside;
    VEC(struct check_item) items;
    enum check_outcome outcome;
};

/* False for a mistyped metric or amount. Free the result either way. */
bool check_run(struct check *check, const struct selection *selection,
               const struct check_rules *rules, struct error *err);
void check_free(struct check *check);
