#include "runtime/base/settings.h"

#include "runtime/base/arena.h"
#include "runtime/util/text.h"

enum { OWN_ROOM = 16 << 10, MAX_ADDED = 24 };

static char **entries;
static size_t entry_count, entry_limit;
static void (*warn)(const char *text);

const char *setting(const char *name) {
    for (size_t i = entry_count; i-- > 0;) {
        const char *value = text_value_of(entries[i], name);
        if (value) return value[0] ? value : NULL;
    }
    return NULL;
}

void *settings_allocate(size_t size) {
    static uintptr_t own[OWN_ROOM / sizeof(uintptr_t)];
    static size_t used;
    size_t words = round_up(size, sizeof *own) / sizeof *own;
    if (words > COUNT_OF(own) - used) return arena_allocate_inherited(size);
    used += words;
    return own + used - words;
}

static bool keep_entry(const char *entry) {
    size_t size = strlen(entry) + 1;
    char *copy = settings_allocate(size);
    if (!copy) return false;
    memcpy(copy, entry, size);
    size_t name_length = strcspn(entry, "=") + 1;
    size_t i = 0;
    while (i < entry_count && strncmp(entries[i], entry, name_length) != 0) i++;
    entries[i] = copy;
    entry_count += i == entry_count;
    return true;
}

bool settings_start(char *const *environment, void (*on_warning)(const char *text)) {
    warn = on_warning;
    entry_count = 0;
    entry_limit = MAX_ADDED;
    for (char *const *entry = environment; *entry; entry++)
        entry_limit += text_after(*entry, SETTING_PREFIX) != NULL;
    if (!(entries = settings_allocate((entry_limit + 1) * sizeof *entries))) return false;
    for (char *const *entry = environment; *entry; entry++)
        if (text_after(*entry, SETTING_PREFIX) && !keep_entry(*entry)) return false;
    return true;
}

bool setting_set(const char *name, const char *value) {
    char buffer[OS_PATH_MAX];
    struct text entry = text_in(buffer, sizeof buffer);
    text_add(&entry, name);
    text_add(&entry, "=");
    text_add(&entry, value);
    return entry_count < entry_limit && keep_entry(buffer);
}

uint64_t setting_number(const char *name, uint64_t fallback, uint64_t least, uint64_t most) {
    const char *at = setting(name);
    if (!at) return fallback;
    uint64_t number = text_read_number(&at, 10);
    if (!*at && number >= least && number <= most) return number;

    char buffer[160];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, name);
    text_add(&warning, " was ignored; set it to a whole number from ");
    text_add_number(&warning, least);
    text_add(&warning, " to ");
    text_add_number(&warning, most);
    warn(buffer);
    return fallback;
}

char *const *settings_entries(void) { return entries; }
