/* top.h: `cairn top`, a screen that reads a running profile again and again (see watch.h). */
#pragma once
#include "features/top/watch.h"

struct top_options {
    uint64_t interval_ns;
    enum watch_column order;
    const char *process;    /* the id or name of the one to show first, or NULL */
    bool process_is_a_hint; /* if none matches, show all */
};

/* Returns when the user quits. `watch` is ready for its first reading. */
bool top_show(struct watch *watch, const struct top_options *options, struct error *err);
