#include "launch/events/events.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/suggest.h"
#include "base/text.h"
#include "launch/events/perf.h"

#define SEPARATORS ",; \t\r\n"
enum { MAX_PERF_EVENTS = 12 };

#define AS_ROW(name, period, summary) {#name, summary, period},
static const struct {
    const char *name, *summary;
    enum period_kind period;
} builtin_events[] = {EVENTS(AS_ROW)};

static VEC(char *) offered;
static const char *default_perf_period;
static char *perf_setting;
static size_t perf_event_count;

const char *events_describe(size_t index, const char **summary) {
    if (index >= COUNT_OF(builtin_events)) return NULL;
    if (summary) *summary = builtin_events[index].summary;
    return builtin_events[index].name;
}

const char *events_period_syntax(size_t index) {
    return period_syntax(builtin_events[index].period);
}

void events_offer(const char *name) { VEC_PUSH(offered, xstrdup(name)); }
void events_set_perf_period(const char *period) { default_perf_period = period; }
const char *events_perf_setting(void) { return perf_setting; }

static bool append(char **list, const char *name, const char *period, struct error *err) {
    for (const char *item = *list; item; item = strchr(item, ',')) {
        item += *item == ',';
        if (strcspn(item, ",@") == strlen(name) && strncasecmp(item, name, strlen(name)) == 0)
            return error_set(err, "the event %s is given twice; give it once", name);
    }
    text_append(list, "%s%s%s%s", *list ? "," : "", name, period ? "@" : "", period ? period : "");
    return true;
}

static bool append_parsed(char **list, const char *name, struct period period, struct error *err) {
    char text[32];
    snprintf(text, sizeof text, "%s%ju", period.is_frequency ? "f" : "", (uintmax_t)period.amount);
    return append(list, name, period.amount ? text : NULL, err);
}

static bool refuse_unknown(const char *word, enum pfm_answer answer, struct error *err) {
    VEC(const char *) names = {0};
    for (size_t i = 0; events_describe(i, NULL); i++) VEC_PUSH(names, events_describe(i, NULL));
    for (size_t i = 0; perf_describe(i, NULL); i++) VEC_PUSH(names, perf_describe(i, NULL));
    VEC_EACH(name, offered) VEC_PUSH(names, *name);
    if (suggest_nearest(word, names.items, names.count))
        suggest_unknown(err, "event", word, names.items, names.count);
    else
        error_set(err, "unknown event '%.200s'; `cairn events` lists them, from %s on%s", word,
                  builtin_events[0].name,
                  answer == PFM_ABSENT ? ", and installing libpfm4 adds the processor's own" : "");
    VEC_FREE(names);
    return false;
}

static bool add_perf_event(char **list, char *name, const char *text, struct error *err) {
    struct perf_encoding event;
    const char *why = NULL;
    enum pfm_answer answer = perf_resolve(name, &event, &why);
    if (answer == PFM_MALFORMED)
        return error_set(err, "libpfm4 rejects the event '%.200s': %s; see `cairn events --all`",
                         name, why);
    if (answer != PFM_FOUND && why) return error_set(err, "unknown event '%.200s'; %s", name, why);
    if (answer != PFM_FOUND) return refuse_unknown(name, answer, err);
    struct period period = {0};
    if (!text) text = default_perf_period;
    if (text && !period_parse(name, PERIOD_PERF, text, &period, err)) return false;
    struct error cause;
    if (!perf_try(&event, period, &cause))
        return error_set(err, "cannot record %s: %s", name, cause.text);
    if (++perf_event_count > MAX_PERF_EVENTS)
        return error_set(err, "there are more than %d perf events; spread them over several runs",
                         MAX_PERF_EVENTS);
    for (char *letter = name; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    text_append(&perf_setting, "%s%s=%u:%ju:%ju:%ju:%u", perf_setting ? "," : "", name, event.type,
                (uintmax_t)event.config, (uintmax_t)event.config1, (uintmax_t)event.config2,
                event.flags);
    return append_parsed(list, name, period, err);
}

/* Cuts the word at its @, or at a last colon before a number, as hpcrun also allows. */
static const char *cut_period(char *word) {
    char *mark = strchr(word, '@');
    char *colon = strrchr(word, ':');
    if (!mark && colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) mark = colon;
    if (!mark) return NULL;
    *mark = '\0';
    return mark + 1;
}

static bool add_event(char **list, char *word, struct error *err) {
    const char *text = cut_period(word);
    for (size_t i = 0; i < COUNT_OF(builtin_events); i++) {
        const char *name = builtin_events[i].name;
        struct period period = {0};
        if (strcasecmp(word, name) == 0)
            return (!text || period_parse(name, builtin_events[i].period, text, &period, err)) &&
                   append_parsed(list, name, period, err);
    }
    VEC_EACH(name, offered) {
        if (strcasecmp(word, *name) == 0) return append(list, *name, text, err);
    }
    return add_perf_event(list, word, text, err);
}

bool events_add(char **list, const char *given, struct error *err) {
    char *words = xstrdup(given);
    char *rest;
    char *word = strtok_r(words, SEPARATORS, &rest);
    bool fine = word || error_set(err, "-e was given no event; try -e %s", builtin_events[0].name);
    for (; fine && word; word = strtok_r(NULL, SEPARATORS, &rest))
        fine = add_event(list, word, err);
    free(words);
    return fine;
}
