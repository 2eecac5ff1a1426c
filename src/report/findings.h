/* findings.h: the numbered things to look at first. Features describe their kinds of finding in
 * their descriptors (feature.h); this collects them, joins those about one place, and orders them
 * by what is at stake. */
#pragma once
#include "base/json.h"
#include "model/attribution/language.h"
#include "report/general/sites.h"
#include "report/saving.h"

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
    const char *function; /* without `sites`, what JSON gives as the function */
    /* What to do, as a short clause: "reserve 1,000 here". Left out, it is the kind's. */
    char *advice;
    struct saving saving;
    /* Both may be NULL. Only the first is shown in a list of findings. */
    char *next_step, *details;
    /* Its figure. Left out, it is that of `sites` at `frame`. */
    const char *metric;
    int64_t value;
    /* One in which its line has a figure. Left out, it is the metric of `sites`. */
    const char *line_metric;
    /* On the scale of saving.h. Left out, it is that of the figure. */
    double stake;
    double outlook;           /* what the stake will become, if that is more; it ranks by this */
    VEC(struct held) held;    /* largest first */
    VEC(struct finding) also; /* those that were joined to it, weightiest first */
};

struct findings {
    VEC(struct finding) list;
    VEC(struct sites *) owned; /* freed with the findings */
};

/* Pushes the findings of one kind onto `findings->list`. */
typedef void finder(struct report *report, struct findings *findings,
                    const struct finding_kind *kind);

/* May set a finding's advice, saving and stake, once it has its figure. See advice.h. */
typedef void finding_adviser(struct report *report, struct finding *finding);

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

/* The call path that has most of its figure, or 0 if it has no sites. */
uint32_t finding_main_path(const struct report *report, const struct finding *finding);
enum language finding_language(const struct report *report, const struct finding *finding);

/* Its largest stacks, and the sum of the rest. */
struct finding_stacks {
    struct ranking shown; /* rows of `sites->by_path`, largest first */
    int64_t whole;
    size_t other_count;
    struct sums *others; /* one row */
};
enum { FINDING_STACKS = 3 };
/* The finding must have sites. */
struct finding_stacks finding_stacks(const struct report *report, const struct finding *finding,
                                     size_t limit);
void finding_stacks_free(struct finding_stacks *stacks);

/* Its place with the main callers. The caller frees these three. */
char *finding_chain(struct report *report, const struct finding *finding);
/* Its advice with the saving: "reserve 1,000 here: saves 16,000 of 18,000 allocations". */
char *finding_action(struct report *report, const struct finding *finding);
/* "holds 72 B in 3 blocks from fill queue.c:16" for its largest held places, then one line for the
 * rest, and then NULL. */
char *finding_held_line(const struct report *report, const struct finding *finding, size_t index);
/* Whether a joined finding's advice is worth a line of its own in a list of findings. */
bool finding_is_prominent(const struct finding *finding, const struct finding *joined);

/* One finding's lines in the default report. */
void findings_print_brief(struct report *report, const struct findings *findings, size_t index);
/* One finding's whole stacks and source lines. */
bool finding_print(struct report *report, size_t number, struct error *err);

struct json *findings_json(struct report *report);
