#include "runtime/base/settings.h"

#include "format/trace.h"
#include "runtime/base/arena.h"
#include "runtime/core/job.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

enum { DEFAULTED_SETTINGS = 6, MAX_ARGUMENT_BYTES = 4096, OWN_ROOM = 16 << 10 };

static const struct {
    const char *theirs, *ours;
    bool is_flag;
} hpcrun_names[] = {
    {"HPCRUN_EVENT_LIST", SETTING_EVENTS, false},
    {"HPCRUN_OUT_PATH", SETTING_OUTPUT, false},
    {"HPCRUN_DELAY_SAMPLING", SETTING_START_PAUSED, true},
    {"HPCRUN_PROCESS_FRACTION", SETTING_PROCESS_FRACTION, false},
    {"HPCRUN_MEMLEAK_PROB", SETTING_MEMLEAK_PROBABILITY, false},
    {"HPCRUN_TRACE", SETTING_TRACE, true},
    {"HPCRUN_DEBUG_FLAGS", SETTING_DEBUG, false},
};

static char **entries;
static size_t entry_count;
static char *arguments;
static size_t arguments_size;
static uint32_t argument_count;

const char *setting(const char *name) {
    for (size_t i = entry_count; i-- > 0;) {
        const char *value = text_value_of(entries[i], name);
        if (value) return value[0] ? value : NULL;
    }
    return NULL;
}

/* A process that can map nothing must still learn where to say so. */
static void *room_for(size_t size) {
    static uintptr_t own[OWN_ROOM / sizeof(uintptr_t)];
    static size_t used;
    size_t words = round_up(size, sizeof *own) / sizeof *own;
    if (words > COUNT_OF(own) - used) return arena_allocate_inherited(size);
    used += words;
    return own + used - words;
}

static bool keep_entry(const char *entry) {
    size_t size = strlen(entry) + 1;
    char *copy = room_for(size);
    if (!copy) return false;
    memcpy(copy, entry, size);
    size_t name_length = strcspn(entry, "=") + 1;
    size_t i = 0;
    while (i < entry_count && strncmp(entries[i], entry, name_length) != 0) i++;
    entries[i] = copy;
    entry_count += i == entry_count;
    return true;
}

/* Absolute, so that it means the same after a chdir and in every child. */
static bool settle_output(struct text *entry, const struct job_place *place) {
    const char *given = setting(SETTING_OUTPUT);
    if (given && os_path_is_absolute(given)) return true;
    char directory[OS_PATH_MAX];
    os_working_directory(directory, sizeof directory);
    text_add(entry, SETTING_OUTPUT "=");
    text_add(entry, directory);
    text_add(entry, "/");
    if (given) {
        text_add(entry, given);
    } else if (place->rank >= 0 && place->size != 1) {
        text_add(entry, JOB_DIRECTORY_PREFIX);
        text_add(entry, place->id);
        if (!*place->id) text_add_number(entry, os_parent_id());
    } else {
        text_add(entry, "cairn-");
        text_add(entry, text_base_name(arguments));
        text_add(entry, "-");
        text_add_number(entry, os_process_id());
    }
    return keep_entry(entry->start);
}

static bool keep_number(struct text entry, const char *start, uint64_t number) {
    text_add(&entry, start);
    text_add_number(&entry, number);
    return keep_entry(entry.start);
}

/* So that a program that is given a new environment still has its rank. */
static bool settle_job(struct text entry, const struct job_place *place) {
    if (place->rank < 0) return true;
    if (!keep_number(entry, SETTING_RANK "=", (uint64_t)place->rank) ||
        !keep_number(entry, SETTING_RANKS "=", place->size))
        return false;
    text_add(&entry, SETTING_JOB "=");
    text_add(&entry, place->id);
    return keep_entry(entry.start);
}

static bool settle_run(struct text *entry) {
    if (setting(SETTING_RUN)) return true;
    char host[256];
    os_host_name(host, sizeof host);
    text_add(entry, SETTING_RUN "=");
    text_add(entry, host[0] && !strchr(host, '/') ? host : "host");
    return keep_entry(entry->start);
}

static bool keep_arguments(void) {
    if (arguments) return true;
    arguments = room_for(MAX_ARGUMENT_BYTES);
    if (!arguments) return false;
    for (char *const *word = os_arguments(); *word && arguments_size < MAX_ARGUMENT_BYTES; word++) {
        struct text text = text_in(arguments + arguments_size, MAX_ARGUMENT_BYTES - arguments_size);
        text_add(&text, *word);
        arguments_size += text.length + 1;
        argument_count++;
    }
    return true;
}

/* With the launcher, which reads hpcrun's variables itself, SETTING_RUN is there from the start. */
static bool keep_hpcrun_entry(const char *given, struct text entry) {
    for (size_t i = 0; i < COUNT_OF(hpcrun_names); i++) {
        const char *value = text_value_of(given, hpcrun_names[i].theirs);
        if (!value || setting(hpcrun_names[i].ours) || setting(SETTING_RUN)) continue;
        text_add(&entry, hpcrun_names[i].ours);
        text_add(&entry, "=");
        text_add(&entry, hpcrun_names[i].is_flag ? "1" : value);
        return keep_entry(entry.start);
    }
    return true;
}

bool settings_read(char *const *environment) {
    entry_count = 0;
    size_t count = COUNT_OF(hpcrun_names);
    for (char *const *entry = environment; *entry; entry++)
        count += text_after(*entry, SETTING_PREFIX) != NULL;
    entries = room_for((count + DEFAULTED_SETTINGS + 1) * sizeof *entries);
    if (!entries || !keep_arguments()) return false;
    for (char *const *entry = environment; *entry; entry++)
        if (text_after(*entry, SETTING_PREFIX) && !keep_entry(*entry)) return false;

    char buffer[OS_PATH_MAX];
    for (char *const *entry = environment; *entry; entry++)
        if (text_after(*entry, "HPCRUN_") &&
            !keep_hpcrun_entry(*entry, text_in(buffer, sizeof buffer)))
            return false;
    struct text entry = text_in(buffer, sizeof buffer);
    const struct job_place *place = job_read();
    if (!settle_job(entry, place) || !settle_output(&entry, place)) return false;
    entry = text_in(buffer, sizeof buffer);
    return settle_run(&entry) && (setting(SETTING_EVENTS) || keep_entry(SETTING_EVENTS "=MEMLEAK"));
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
    storage_note(NOTE_WARNING, buffer);
    return fallback;
}

char *const *settings_entries(void) { return entries; }

const char *settings_arguments(size_t *size, uint32_t *count) {
    *size = arguments_size;
    *count = argument_count;
    return arguments;
}
