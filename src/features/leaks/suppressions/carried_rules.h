/* carried_rules.h: the rules that come from no --suppressions: those that each process recorded,
 * and those that LSAN_OPTIONS names now. */
#pragma once
#include "features/leaks/suppressions/suppressions.h"
#include "model/selection.h"

/* The rules of one file or function. */
struct rule_source {
    char *name;
    struct suppressions rules; /* none if it is malformed */
    bool *processes;           /* those that it holds for; in a merged file, whole process groups */
};

struct carried_rules {
    VEC(struct rule_source) sources;
    struct interned texts;    /* with the same indices */
    struct interned problems; /* each with its remedy */
};

struct carried_rules carried_rules_read(const struct selection *selection);
void carried_rules_free(struct carried_rules *carried);
