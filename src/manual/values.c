/* values.c: what a shell can offer in place of each placeholder of the help. */
#include "launch/events/events.h"
#include "launch/events/perf.h"
#include "manual/manual.h"
#include "report/feature.h"

/* A profile declares its own metrics, but reading a large one at each Tab would be slow. So these
 * are the ones that the features list, and a test holds those lists to what the events declare. */
static const char *metric_word(size_t index, const char **summary) {
    *summary = NULL;
    for (size_t i = 0; features[i]; i++)
        for (size_t n = 0; n < FEATURE_PARTS && features[i]->metrics[n]; n++)
            if (index-- == 0) return features[i]->metrics[n];
    return NULL;
}

static const char *event_word(size_t index, const char **summary) {
    size_t builtin = 0;
    while (events_describe(builtin, NULL)) builtin++;
    return index < builtin ? events_describe(index, summary)
                           : perf_describe(index - builtin, summary);
}

static const char *default_event_word(size_t index, const char **summary) {
    return index ? NULL : events_describe(0, summary);
}

static const struct {
    const char *placeholder;
    struct completion completion;
} placeholders[] = {
    {"FILE", {COMPLETE_FILE, NULL}},
    {"PREFIX", {COMPLETE_FILE, NULL}},
    {"DIR", {COMPLETE_DIRECTORY, NULL}},
    {"PROFILE", {COMPLETE_FILE, NULL}},
    {"[PROFILE]", {COMPLETE_FILE, NULL}},
    {"PROFILE... -o FILE", {COMPLETE_FILE, NULL}},
    {"OLD NEW", {COMPLETE_FILE, NULL}},
    {"PID", {COMPLETE_PROCESS, NULL}},
    {"[PROFILE | PID]", {COMPLETE_FILE_OR_PROCESS, NULL}},
    {"EVENT", {COMPLETE_LIST, event_word}},
    {"MEMLEAK[@SIZE]", {COMPLETE_WORD, default_event_word}},
    {"METRIC", {COMPLETE_WORD, metric_word}},
    {"METRIC=SIZE", {COMPLETE_KEY, metric_word}},
    {"[METRIC=]AMOUNT", {COMPLETE_KEY, metric_word}},
};

static struct completion look_up(const char *placeholder) {
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (strcmp(placeholders[i].placeholder, placeholder) == 0)
            return placeholders[i].completion;
    return (struct completion){COMPLETE_NOTHING, NULL};
}

struct completion completion_of_option(const struct option_spec *spec) {
    struct completion known = look_up(spec->value);
    return known.kind || !spec->choice ? known : (struct completion){COMPLETE_WORD, spec->choice};
}

struct completion completion_of_operands(const struct command *command) {
    if (command->operand_ends_options) return (struct completion){COMPLETE_COMMAND, NULL};
    return look_up(command->operands);
}

const struct option_spec *manual_option(const struct command *command, size_t index) {
    size_t own = 0;
    while (command_option(command, own)) own++;
    if (index < own) return command_option(command, index);
    const struct option_spec *common = &common_options[index - own];
    return common->name ? common : NULL;
}
