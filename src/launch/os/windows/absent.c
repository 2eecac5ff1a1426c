#include "launch/os/windows/absent.h"

#include "base/alloc.h"
#include "launch/events/perf.h"
#include "launch/events/plugins.h"

#define REMEDY "`cairn events` lists those that it has"

bool event_is_on_windows(const char *name) {
    return strcmp(name, "MEMLEAK") == 0 || strcmp(name, "NONE") == 0;
}

bool events_are_on_windows(const char *list, struct error *err) {
    char *words = xstrdup(list);
    bool fine = true;
    for (char *rest = words, *word; fine && (word = strsep(&rest, ","));) {
        word[strcspn(word, "@")] = '\0';
        fine = event_is_on_windows(word) ||
               error_set(err, "cannot record %s: Windows lacks this event; " REMEDY, word);
    }
    free(words);
    return fine;
}

#define AS_NAME(name, type, config, flags, summary) name,
static const char *const perf_names[] = {GENERIC_PERF_EVENTS(AS_NAME)};

const char *perf_describe(size_t index, const char **summary) {
    if (summary) *summary = NULL;
    return index < COUNT_OF(perf_names) ? perf_names[index] : NULL;
}

enum pfm_answer perf_resolve(const char *name, struct perf_encoding *out, const char **why) {
    *out = (struct perf_encoding){0};
    *why = NULL;
    for (size_t i = 0; i < COUNT_OF(perf_names); i++)
        if (strcasecmp(name, perf_names[i]) == 0) return PFM_FOUND;
    return PFM_UNKNOWN;
}

bool perf_try(const struct perf_encoding *event, struct period period, struct error *err) {
    (void)event, (void)period;
    return error_set(err, "Windows lacks perf events; " REMEDY);
}

bool plugins_add(const char *file, struct error *err) {
    return error_set(err, "cannot load %.500s: plugins are only on Linux; leave it out", file);
}

bool plugins_validate_events(const char *list, struct error *err) {
    return events_are_on_windows(list, err);
}

size_t plugins_count(void) { return 0; }
