/* suppressed.h: the leaks that suppressions cover, and a selection's figures without them. The
 * profile is not changed. Only the metrics of memory that is not freed are affected, and a rule
 * that covers a block also covers the lost blocks that hang from it. */
#pragma once
#include "features/leaks/losses.h"
#include "features/leaks/suppressions/carried_rules.h"

struct amount {
    int64_t bytes, count;
};

struct suppressed {
    const struct selection *selection;
    struct suppressions *rules; /* those that were given, then the carried ones; it owns no rule */
    size_t given_count;
    struct carried_rules carried; /* views show its problems */
    struct amount *by_rule;
    struct losses remaining;
    struct amount *lost, *indirect; /* suppressed, by path */
    uint32_t *reachable_rules;      /* by path; NULL until a figure needs them */
};

/* Carried rules are LeakSanitizer's, and so count against lost blocks alone. */
void suppressed_init(struct suppressed *suppressed, const struct selection *selection,
                     const struct suppressions *rules);
void suppressed_free(struct suppressed *suppressed);

struct net_figures {
    int64_t total, suppressed;
    int64_t *by_path; /* the caller frees it */
};
struct net_figures suppressed_figures(struct suppressed *suppressed, const struct metric *metric);
