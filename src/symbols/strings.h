/* strings.h: interning for names, where nothing and "" both mean unknown. */
#pragma once
#include "base/intern.h"

static inline const char *strings_keep(struct interned *table, const char *text) {
    return text && *text ? intern_text(table, text) : NULL;
}

/* The same, and frees `text`. */
static inline const char *strings_take(struct interned *table, char *text) {
    const char *kept = strings_keep(table, text);
    free(text);
    return kept;
}
