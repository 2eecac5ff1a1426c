/* check.h: a profile's figures against budgets and a baseline. */
#pragma once
#include "model/endings.h"
#include "model/excused.h"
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
};

/* In order of precedence. */
enum check_outcome { CHECK_PASSED, CHECK_UNKNOWN, CHECK_FAILED };

struct check_item {
    const char *name;
    const struct metric *metric; /* NULL if the profile has none of that name */
    enum check_outcome outcome;
    uint32_t marks;
    int64_t value, excused, limit;
    bool has_baseline;
    int64_t baseline;
    struct ranking guilty;            /* after a failure: paths, by their figure or by its growth */
    char *why_unknown;                /* with the remedy */
    const struct ending_doubt *doubt; /* in place of that, if this is what leaves it open */
};

struct check {
    const struct check_rules *rules;
    struct excused excused;
    struct ending_doubts doubts;  /* with any, nothing passes */
    struct ending_doubts stopped; /* children that are listed, and yet pass */
    VEC(struct check_item) items;
    enum check_outcome outcome;
};

/* False for a mistyped metric or amount. Free the result either way. */
bool check_run(struct check *check, const struct selection *selection,
               const struct check_rules *rules, struct error *err);
void check_free(struct check *check);
