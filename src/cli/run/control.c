#include "cli/run/control.h"

#include "base/suggest.h"
#include "base/text.h"
#include "format/fraction.h"
#include "format/log.h"
#include "format/records/leaks.h"
#include "format/records/trace.h"
#include "format/settings.h"
#include "launch/events/plugins.h"

#define AS_NAME(id, name, summary) name,
#define AS_SUMMARY(id, name, summary) summary,
static const char *const class_names[] = {DEBUG_CLASSES(AS_NAME) DEBUG_ALL};
static const char *const class_summaries[] = {DEBUG_CLASSES(AS_SUMMARY) "every class"};

static const char *describe_class(size_t index, const char **summary) {
    if (index >= COUNT_OF(class_names)) return NULL;
    *summary = class_summaries[index];
    return class_names[index];
}

const struct option_spec run_control_options[] = {
    {.name = "plugin",
     .value = "FILE",
     .help = "load a sample source, and record its events",
     .repeats = true},
    {.name = "no-scan", .help = "skip the scan at exit, which tells lost from reachable"},
    {.name = "start-paused", .help = "record nothing until the program calls cairn_resume"},
    {.name = "process-fraction",
     .letter = 'f',
     .value = "P",
     .help = "profile each process with this chance, such as 0.1 or 1/10"},
    {.name = "memleak-prob",
     .value = "P",
     .help = "record each allocation with this chance, and scale the figures"},
    {.name = "trace",
     .letter = 't',
     .help = "keep the times of timer and perf samples, for export --format chrome"},
    {.name = "validate", .help = "check each return address against the call before it"},
    {.name = "debug",
     .value = "CLASS",
     .help = "add messages to cairn report --view log",
     .repeats = true,
     .choice = describe_class},
    {0},
};

static bool add_plugins(const struct arguments *arguments, struct error *err) {
    const char *inherited = getenv(SETTING_PLUGINS);
    char *list = xstrdup(inherited && !arguments_has(arguments, "plugin") ? inherited : "");
    bool fine = true;
    for (char *rest = list, *file; fine && (file = strsep(&rest, ":"));)
        fine = !*file || plugins_add(file, err);
    free(list);
    const char *file;
    for (size_t i = 0; fine && (file = arguments_nth(arguments, "plugin", i)); i++)
        fine = plugins_add(file, err);
    return fine;
}

static bool set_fraction(const struct arguments *arguments, const char *option, double least,
                         const char *variable, struct error *err) {
    const char *given = arguments_value(arguments, option);
    double fraction = 0;
    if (!given) return true;
    if (!fraction_read(given, &fraction) || fraction < least)
        return error_set(err,
                         "--%s cannot be '%.200s'; give a chance from %g to 1, such as 0.25 or "
                         "1/4",
                         option, given, least);
    char decimal[32];
    int length = snprintf(decimal, sizeof decimal, "%.12f", fraction);
    while (decimal[length - 1] == '0') length--;
    decimal[length - (decimal[length - 1] == '.')] = '\0';
    setenv(variable, decimal, 1);
    return true;
}

static bool add_class(char **list, const char *name, struct error *err) {
    bool is_known = plugins_count() > 0; /* which may have any */
    for (size_t i = 0; i < COUNT_OF(class_names); i++)
        is_known |= strcasecmp(name, class_names[i]) == 0;
    if (strcasecmp(name, "UNW_VALID") == 0) /* hpcrun's */
        setenv(SETTING_VALIDATE, "1", 1);
    else if (!is_known)
        return suggest_unknown(err, "debug class", name, class_names, COUNT_OF(class_names));
    text_append(list, "%s%s", *list ? "," : "", name);
    return true;
}

static bool set_debug_classes(const struct arguments *arguments, struct error *err) {
    char *list = NULL;
    bool fine = true;
    const char *given;
    for (size_t i = 0; fine && (given = arguments_nth(arguments, "debug", i)); i++) {
        char *words = xstrdup(given);
        for (char *rest = words, *name; fine && (name = strsep(&rest, ", "));)
            fine = !*name || add_class(&list, name, err);
        free(words);
    }
    if (fine && list) setenv(SETTING_DEBUG, list, 1);
    free(list);
    return fine;
}

bool run_control_apply(const struct arguments *arguments, struct error *err) {
    if (arguments_has(arguments, "no-scan")) setenv(SETTING_LEAK_SCAN, "0", 1);
    if (arguments_has(arguments, "start-paused")) setenv(SETTING_START_PAUSED, "1", 1);
    if (arguments_has(arguments, "trace")) setenv(SETTING_TRACE, "1", 1);
    if (arguments_has(arguments, "validate")) setenv(SETTING_VALIDATE, "1", 1);
    return set_fraction(arguments, "process-fraction", 0, SETTING_PROCESS_FRACTION, err) &&
           set_fraction(arguments, "memleak-prob", 1e-9, SETTING_MEMLEAK_PROBABILITY, err) &&
           add_plugins(arguments, err) && set_debug_classes(arguments, err);
}

bool run_control_validate_events(const struct arguments *arguments, const char *events,
                                 struct error *err) {
    if (arguments_has(arguments, "memleak-prob") && strstr(events, "MEMLEAK@"))
        return error_set(err, "--memleak-prob and MEMLEAK@SIZE are two ways to sample; keep one");
    return plugins_validate_events(events, err);
}
