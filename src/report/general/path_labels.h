/* path_labels.h: chains (report/text/chain.h) for rows that each stand for one call path. A chain
 * has the nearest callers, and whichever other frames tell it from the rest. */
#pragma once
#include "report/report.h"

struct path_labels {
    const struct profile *profile;
    const struct folding *folding;
    bool with_lines; /* every caller has its line, and not only those that tell rows apart */
    VEC(struct path_label) list;
    struct idmap by_path;
    struct interned usual; /* the chains as they would be with no other rows */
};

/* Set the first three fields, and add every row's path before asking for any chain. */
void path_labels_add(struct path_labels *labels, uint32_t path);
/* "parse http.c:88 [strdup] < handle < ... < serve main.c:12". The caller frees these two. */
char *path_labels_chain(const struct path_labels *labels, uint32_t path);
/* What follows the place in that chain. */
char *path_labels_tail(const struct path_labels *labels, uint32_t path);
void path_labels_free(struct path_labels *labels);
