#include "launch/events/periods.h"

#include <ctype.h>
#include <math.h>

#include "base/alloc.h"

struct unit {
    const char *name;
    double size;
};

static const struct unit byte_units[] = {
    {"", 1},        {"b", 1},        {"k", 0x1p10}, {"kb", 0x1p10}, {"kib", 0x1p10}, {"m", 0x1p20},
    {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30}, {"gb", 0x1p30}, {"gib", 0x1p30}, {0}};
static const struct unit time_units[] = {{"", 1}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}, {0}};
static const struct unit count_units[] = {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {0}};
static const struct unit frequency_units[] = {{"", 1}, {"hz", 1}, {"k", 1e3}, {"khz", 1e3}, {0}};

static const struct grammar {
    const struct unit *units;
    bool has_frequency;
    double most;
    const char *syntax, *range, *example;
} grammars[] = {
    [PERIOD_NONE] = {.syntax = ""},
    [PERIOD_IGNORED] = {.syntax = ""},
    [PERIOD_BYTES] = {byte_units, false, 0x1p30, "[@SIZE]", "a size from 1 to 1G", "512k"},
    [PERIOD_TIME] = {time_units, true, 1e9, "[@TIME]",
                     "microseconds, a time from 1us to 1000s, or f and a frequency", "5ms"},
    [PERIOD_COUNT] = {count_units, false, 1e9, "[@N]", "a whole number from 1 to 1G", "16"},
    [PERIOD_PERF] = {count_units, true, 1e15, "[@N]",
                     "a whole number of events above 0, or f and a frequency", "f300"},
};

const char *period_syntax(enum period_kind kind) { return grammars[kind].syntax; }

/* 0 unless the text is a number and a unit that come to a whole amount in range. */
static uint64_t read_amount(const char *text, const struct unit *unit, double most) {
    double number = 0;
    double divisor = 1;
    for (; isdigit((unsigned char)*text); text++) number = number * 10 + (*text - '0');
    if (*text == '.' && isdigit((unsigned char)text[1])) {
        for (text++; isdigit((unsigned char)*text); text++) {
            number = number * 10 + (*text - '0');
            divisor *= 10;
        }
    }
    while (unit->name && strcasecmp(unit->name, text) != 0) unit++;
    double amount = number * unit->size / divisor;
    bool is_whole = unit->size > 1 || amount == floor(amount);
    return is_whole && amount >= 1 && amount <= most ? (uint64_t)amount : 0;
}

bool period_parse(const char *event, enum period_kind kind, const char *text, struct period *out,
                  struct error *err) {
    *out = (struct period){0};
    if (kind == PERIOD_IGNORED) return true;
    if (kind == PERIOD_NONE)
        return error_set(err, "the event %s takes no period; write -e %s", event, event);
    const struct grammar *grammar = &grammars[kind];
    out->is_frequency = grammar->has_frequency && tolower((unsigned char)*text) == 'f';
    out->amount = out->is_frequency ? read_amount(text + 1, frequency_units, 1e6)
                                    : read_amount(text, grammar->units, grammar->most);
    if (!out->amount)
        return error_set(err, "'%.100s' is not a period for %s; give %s, as in -e %s@%s", text,
                         event, grammar->range, event, grammar->example);
    if (out->is_frequency && kind == PERIOD_TIME)
        *out = (struct period){.amount = 1000000 / out->amount};
    return true;
}
