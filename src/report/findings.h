/* findings.h: the numbered things to look at first. Features describe their kinds of finding in
 * their descriptors (feature.h); this collects them, joins those about one place, and shows them.
 */
#pragma once
#include "base/json.h"
#include "report/general/sites.h"

struct finding_kind;

/* The blocks of one place that only a finding's own blocks lead to. */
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
    const char *function;  /* without `sites`, what JSON gives as the function */
    const char *next_step; /* or NULL */
    /* What is at stake. Left out, it is the figure of `sites` at `frame`. */
    const char *metric;
    int64_t value;
    VEC(struct held) held; /* largest first */
    /* The finding that it was joined to, if it was. */
    const struct finding_kind *joined_kind;
    uint32_t joined_frame;
};

struct findings {
    VEC(struct finding) list;
    VEC(struct finding) joined; /* to one in `list` */
    VEC(struct sites *) owned;  /* freed with the findings */
};

/* Pushes the findings of one kind onto `findings->list`. */
typedef void finder(struct report *report, struct findings *findings,
                    const struct finding_kind *kind);

/* What the two ready-made finders look for. */
struct finding_search {
    const char *metric;
    int64_t at_least;
    size_t most;
    const char *suffix; /* follows the figures; may be NULL */
    bool own_only;      /* as for sites_new */
};
/* The largest sites of the metric. Those after the first need a twentieth of the total. Column 0 of
 * the sums is the metric, and column 1 its count if it has one. */
finder findings_by_site;
/* The program's own functions that have the most of the metric, with the standard libraries' part
 * counted as their callers'. Each is shown at its costliest line. */
finder findings_by_function;
void findings_remove(struct findings *findings, size_t index);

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

struct json *findings_json(struct report *report);
