/* suppressed.h: a selection's figures, less what suppressions excuse. Only the metrics of
 * memory that is not freed are affected, and excusing a block excuses the lost blocks that hang
 * from it. */
#pragma once
#include "features/leaks/losses.h"
#include "features/leaks/suppressions/carried_rules.h"

struct amount {
    int64_t bytes, count;
};

struct excused {
    const struct selection *selection;
    struct suppressions *rules; /* those that were given, then the carried ones; it owns no rule */
    size_t given_count;
    struct carried_rules carried; /* views show its problems */
    struct amount *by_rule;
    struct losses remaining;
    struct amount *lost, *indirect; /* excused, by path */
    uint32_t *reachable_rules;      /* by path; NULL until a figure needs them */
};

/* Carried rules are LeakSanitizer's, and so count against lost blocks alone. */
void excused_init(struct excused *excused, const struct selection *selection,
                  const struct suppressions *rules);
void excused_free(struct excused *excused);

struct net_figures {
    int64_t total, excused;
    int64_t *by_path; /* the caller frees it */
};
struct net_figures excused_figures(struct excused *excused, const struct metric *metric);
