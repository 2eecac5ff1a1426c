/* Settings that the user has not given: hpcrun's variables stand in for them, and the default event
 * is MEMLEAK. */
#include "format/records/trace.h"
#include "runtime/base/settings.h"
#include "runtime/core/builtins.h"
#include "runtime/util/text.h"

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

static bool translate(const char *entry) {
    for (size_t i = 0; i < COUNT_OF(hpcrun_names); i++) {
        const char *value = text_value_of(entry, hpcrun_names[i].theirs);
        if (value && !setting(hpcrun_names[i].ours))
            return setting_set(hpcrun_names[i].ours, hpcrun_names[i].is_flag ? "1" : value);
    }
    return true;
}

bool builtin_defaults(char *const *environment) {
    /* The launcher, which sets SETTING_RUN, has read hpcrun's variables itself. */
    for (char *const *entry = environment; *entry; entry++)
        if (text_after(*entry, "HPCRUN_") && !setting(SETTING_RUN) && !translate(*entry))
            return false;
    return setting(SETTING_EVENTS) || setting_set(SETTING_EVENTS, "MEMLEAK");
}
