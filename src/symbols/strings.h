/* strings.h: interning for names, where nothing and "" both mean unknown. */
#pragma once
#include "base/intern.h"

static inline const char *pool_keep(struct interned *pool, const char *text) {
    return text && *text ? intern_text(pool, text) : NULL;
}

/* The same, and frees `text`. */
static inline const char *pool_take(struct interned *pool, char *text) {
    const char *kept = pool_keep(pool, text);
    free(text);
    return kept;
}
