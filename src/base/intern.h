/* intern.h: one copy and one small id for each distinct string. */
#pragma once
#include "base/alloc.h"
#include "base/idmap.h"

/* All zeros is empty. Ids count from 0, and the copies never move. */
struct interned {
    VEC(char *) texts;
    struct idmap by_hash;
};

uint32_t intern(struct interned *table, const char *text);
/* The id, or IDMAP_NONE. Changes nothing, so threads may call it together. */
uint32_t intern_find(const struct interned *table, const char *text);
const char *intern_text(struct interned *table, const char *text);
void interned_free(struct interned *table);
