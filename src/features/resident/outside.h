/* outside.h: processes in which most anonymous memory lies outside the heaps that cairn sees. */
#pragma once
#include "model/selection.h"

enum outside_part { OUTSIDE_MAPPINGS, OUTSIDE_STATIC, OUTSIDE_STACKS, OUTSIDE_PARTS };
enum outside_moment { OUTSIDE_AT_END, OUTSIDE_AT_PEAK, OUTSIDE_MIDWAY };

struct outside {
    const struct process *process; /* the one with most outside; NULL if there is no such process */
    size_t processes;              /* how many there are */
    /* Resident bytes, at one moment. cairn's own memory and files' pages are in none of these. */
    int64_t bytes, anonymous;
    enum outside_part part; /* where most of `bytes` is */
    bool is_lower_bound;    /* whatever could be the heap's was left out */
    enum outside_moment moment;
    int64_t time_ns;
};

/* Finds none under a filter on threads or paths, or with a named heap. */
struct outside outside_find(const struct selection *selection);
