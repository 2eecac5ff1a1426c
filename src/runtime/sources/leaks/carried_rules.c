#include "runtime/sources/leaks/carried_rules.h"

#include <errno.h>

#include "format/records/carried_rules.h"
#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/os/modules.h"
#include "runtime/os/text_file.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

static struct table records = TABLE(TABLE_CARRIED_RULES, 4);

/* From start-up, since a program may overwrite its environment, or lose the right to the file. */
static const char *options, *text_at_start;
static bool has_started, has_recorded;

/* A relative name is looked for in the working directory, and then beside the executable. */
static struct os_text read_file(struct option_value name, void *(*allocate)(size_t size)) {
    char path[OS_PATH_MAX];
    struct text text = text_in(path, sizeof path);
    text_add_bytes(&text, name.start, name.length);
    struct os_text found = os_read_text(path, LARGEST_RULES_FILE, allocate);
    if (found.text || os_path_is_absolute(path)) return found;
    os_executable_path(path, sizeof path);
    text.length = (size_t)(text_base_name(path) - path);
    text_add_bytes(&text, name.start, name.length);
    struct os_text beside = os_read_text(path, LARGEST_RULES_FILE, allocate);
    return beside.text ? beside : found;
}

void carried_rules_start(void) {
    has_recorded = false;
    if (has_started) return;
    has_started = true;
    const char *value = NULL;
    for (char *const *entry = os_environment(); *entry && !value; entry++)
        value = text_value_of(*entry, LSAN_OPTIONS);
    char *copy = value && *value ? arena_allocate_inherited(strlen(value) + 1) : NULL;
    if (!copy) return;
    options = memcpy(copy, value, strlen(value) + 1);
    struct option_value file = {0};
    if (lsan_options_find_file(options, &file) && file.length)
        text_at_start = read_file(file, arena_allocate_inherited).text;
}

static void add_record(enum carried_kind kind, struct option_value name, const char *text) {
    uint32_t id = 0;
    struct carried_rules_record *record = table_append(&records, &id);
    if (!record) return;
    record->name = storage_bytes(name.start, name.length);
    record->text = storage_bytes(text, strnlen(text, LARGEST_RULES_FILE));
    STORE_RELEASE(record->kind, kind);
}

static struct option_value whole(const char *text) {
    return (struct option_value){text, strlen(text)};
}

static bool read_options(const char *source, const char *text, struct option_value *file) {
    if (!text || lsan_options_find_file(text, file)) return true;
    add_record(CARRIED_BAD_OPTIONS, whole(source), text);
    return false;
}

struct program_defaults {
    const char *(*get_rules)(void), *(*get_options)(void);
    const char *rules, *options;
};

static void find_functions(void *argument) {
    struct program_defaults *defaults = argument;
    defaults->get_rules = (const char *(*)(void))os_program_function(LSAN_DEFAULT_SUPPRESSIONS);
    defaults->get_options = (const char *(*)(void))os_program_function(LSAN_DEFAULT_OPTIONS);
}

/* The environment's file replaces the program's, and the built-in rules add to it. */
static void store(void *argument) {
    const struct program_defaults *defaults = argument;
    if (defaults->rules && *defaults->rules)
        add_record(CARRIED_BUILT_IN, whole(LSAN_DEFAULT_SUPPRESSIONS), defaults->rules);
    struct option_value file = {0};
    if (!read_options(LSAN_DEFAULT_OPTIONS, defaults->options, &file) ||
        !read_options(LSAN_OPTIONS, options, &file) || !file.length)
        return;
    struct os_text found = read_file(file, arena_allocate);
    const char *text = found.text ? found.text : text_at_start;
    add_record(text ? CARRIED_FILE : CARRIED_UNREADABLE, file, text ? text : found.failure);
}

/* Finding the functions may mean reading a large file, which a program that loses nothing is
 * spared. But only processes with the same rules are merged, so ranks record them either way. */
void carried_rules_record(bool has_losses) {
    if (!has_losses && !options && storage_process()->rank < 0) return;
    if (__atomic_exchange_n(&has_recorded, true, __ATOMIC_RELAXED)) return;
    int saved_errno = errno;
    struct program_defaults defaults = {0};
    run_locked(find_functions, &defaults);
    if (defaults.get_rules) defaults.rules = defaults.get_rules();
    if (defaults.get_options) defaults.options = defaults.get_options();
    if (options || defaults.rules || defaults.options) run_locked(store, &defaults);
    errno = saved_errno;
}
