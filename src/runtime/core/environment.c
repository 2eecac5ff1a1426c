#include "runtime/core/environment.h"

#include "format/records/job.h"
#include "runtime/base/settings.h"
#include "runtime/core/builtins.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

enum { MAX_ARGUMENT_BYTES = 4096 };

static struct table job_records = TABLE(TABLE_JOB, 2);
static struct job_place place;
static char *arguments; /* back to back */
static size_t arguments_size;
static uint32_t argument_count;

static const char *variable(const char *name) {
    for (char *const *entry = os_environment(); *entry; entry++) {
        const char *value = **entry == *name ? text_value_of(*entry, name) : NULL;
        if (value) return *value ? value : NULL;
    }
    return NULL;
}

static bool copy_arguments(void) {
    if (arguments) return true;
    if (!(arguments = settings_allocate(MAX_ARGUMENT_BYTES))) return false;
    for (char *const *word = os_arguments(); *word && arguments_size < MAX_ARGUMENT_BYTES; word++) {
        struct text text = text_in(arguments + arguments_size, MAX_ARGUMENT_BYTES - arguments_size);
        text_add(&text, *word);
        arguments_size += text.length + 1;
        argument_count++;
    }
    return true;
}

static bool set_number(const char *name, uint64_t number) {
    char digits[24];
    struct text text = text_in(digits, sizeof digits);
    text_add_number(&text, number);
    return setting_set(name, digits);
}

/* So that a program that is given a new environment still has its rank. */
static bool set_job(void) {
    place = job_place_find(variable);
    return place.rank < 0 ||
           (set_number(SETTING_RANK, (uint64_t)place.rank) &&
            set_number(SETTING_RANKS, place.size) && setting_set(SETTING_JOB, place.id));
}

/* Absolute, so that it means the same after a chdir and in every child. */
static bool set_output(void) {
    const char *given = setting(SETTING_OUTPUT);
    if (given && os_path_is_absolute(given)) return true;
    char buffer[OS_PATH_MAX];
    os_working_directory(buffer, sizeof buffer);
    struct text path = {.start = buffer, .length = strlen(buffer), .size = sizeof buffer};
    text_add(&path, "/");
    if (given) {
        text_add(&path, given);
    } else if (place.rank >= 0 && place.size != 1) {
        text_add(&path, JOB_DIRECTORY_PREFIX);
        text_add(&path, place.id);
        if (!*place.id) text_add_number(&path, os_parent_id());
    } else {
        text_add(&path, "cairn-");
        text_add(&path, text_base_name(arguments));
        text_add(&path, "-");
        text_add_number(&path, os_process_id());
    }
    return setting_set(SETTING_OUTPUT, buffer);
}

static bool set_run(void) {
    if (setting(SETTING_RUN)) return true;
    char host[256];
    os_host_name(host, sizeof host);
    return setting_set(SETTING_RUN, host[0] && !strchr(host, '/') ? host : "host");
}

static void warn(const char *text) { storage_note(NOTE_WARNING, text); }

bool environment_read(char *const *variables) {
    return settings_start(variables, warn) && copy_arguments() && builtin_defaults(variables) &&
           set_job() && set_output() && set_run();
}

void environment_describe(void) {
    struct process_record *process = storage_process();
    char text[OS_PATH_MAX];
    process->argument_count = argument_count;
    process->arguments = storage_bytes(arguments, arguments_size);
    os_executable_path(text, sizeof text);
    process->executable = storage_string(text);
    os_host_name(text, sizeof text);
    process->host = storage_string(text);
    process->events = storage_string(setting(SETTING_EVENTS));
    if (place.rank < 0) return;
    process->rank = place.rank;
    process->job = storage_string(place.id);
    struct job_record *record = table_append(&job_records, &(uint32_t){0});
    if (record) record->size = place.size;
}
