#include "base/intern.h"

#include "base/bytes.h"

uint32_t intern_find(const struct interned *table, const char *text) {
    for (uint64_t hash = bytes_hash(HASH_START, text, strlen(text));; hash++) {
        uint32_t id = idmap_find(&table->by_hash, hash);
        if (id == IDMAP_NONE || strcmp(table->texts.items[id], text) == 0) return id;
    }
}

uint32_t intern(struct interned *table, const char *text) {
    for (uint64_t hash = bytes_hash(HASH_START, text, strlen(text));; hash++) {
        uint32_t id = idmap_add(&table->by_hash, hash, table->texts.count);
        if (id == table->texts.count) return VEC_PUSH(table->texts, xstrdup(text));
        if (strcmp(table->texts.items[id], text) == 0) return id;
    }
}

const char *intern_text(struct interned *table, const char *text) {
    uint32_t id = intern(table, text);
    return table->texts.items[id];
}

void interned_free(struct interned *table) {
    VEC_EACH(text, table->texts) free(*text);
    VEC_FREE(table->texts);
    idmap_free(&table->by_hash);
}
