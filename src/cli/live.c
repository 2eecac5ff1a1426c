#include "cli/live.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "launch/monitor/running.h"

const struct option_alias live_aliases[] = {{"--interval", "--every"}, {0}};

pid_t live_pid(const char *word) {
    char *end;
    long number = strtol(word, &end, 10);
    return isdigit((unsigned char)*word) && !*end && number <= INT_MAX ? (pid_t)number : 0;
}

bool live_duration(const struct arguments *arguments, const char *name, uint64_t *ns,
                   struct error *err) {
    const char *text = arguments_value(arguments, name);
    if (!text) return true;
    int64_t amount = 0;
    bool is_time = units_parse_duration(text, &amount);
    *ns = (uint64_t)amount;
    if (is_time && *ns >= MILLISECOND) return true;
    return error_set(err, "--%s cannot be '%.200s'; give a time from 1ms up, such as 30s or 5min",
                     name, text);
}

char *live_run(const char *operand, struct error *err) {
    if (!operand) return running_newest(err);
    if (live_pid(operand) && access(operand, F_OK) != 0)
        return running_of_process(live_pid(operand), err);
    return running_require(operand, err) ? xstrdup(operand) : NULL;
}
