/* findings.h: the numbered things to look at first. A kind of finding is one file that defines
 * `const struct finding_kind finding_NAME`, and one row in findings.c. */
#pragma once
#include "report/general/sites.h"

struct findings;

struct finding_kind {
    const char *title;  /* in capitals, at most 10 columns */
    const char *advice; /* shown by --finding */
    enum style style;
    void (*find)(struct report *report, struct findings *findings);
};

/* Lost blocks of one place that hang from a finding's. */
struct held {
    uint32_t frame;
    uint32_t path; /* the one that allocated most of them */
    int64_t bytes, count;
};

struct finding {
    const struct finding_kind *kind;
    const struct sites *sites; /* NULL if no call path answers for it; `place` then says where */
    uint32_t frame;
    char *text, *place;
    const char *next_step; /* or NULL */
    /* What is at stake. Left out, it is the figure of `sites` at `frame`. */
    const char *metric;
    int64_t value;
    VEC(struct held) held; /* largest first */
    /* Of an aside: the finding that it was joined to. */
    const struct finding_kind *host_kind;
    uint32_t host_frame;
};

struct findings {
    VEC(struct finding) list;
    VEC(struct finding) asides; /* joined to another finding */
    VEC(struct sites *) owned;
};

/* For a kind's `find`: adds the largest sites of a metric. Sites after the first need a twentieth
 * of the total. Column 0 of the sums is the metric, and column 1 its count if it has one. */
struct finding_search {
    const struct finding_kind *kind;
    const char *metric;
    int64_t at_least;
    size_t most;
    bool own_only;
    const char *suffix; /* follows the figures */
};
void findings_search(struct report *report, struct findings *findings,
                     const struct finding_search *search);

struct findings findings_collect(struct report *report);
void findings_free(struct findings *findings);
/* Its place with the main callers. The caller frees these two. */
char *finding_chain(struct report *report, const struct finding *finding);
/* "holds 72 B in 3 blocks from fill queue.c:16" for its largest held places, then one line for the
 * rest, and then NULL. */
char *finding_held_line(const struct report *report, const struct finding *finding, size_t index);
/* One finding's lines in the default report. */
void findings_print_brief(struct report *report, const struct findings *findings, size_t index);
/* One finding's whole stacks and source lines. */
bool finding_print(struct report *report, size_t number, struct error *err);
