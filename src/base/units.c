#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"

/* A unit serves values below `limit` of it. */
struct unit {
    const char *name;
    double size, limit;
};

static struct figure scaled(int64_t value, const struct unit *units, size_t count) {
    size_t i = 0;
    while (i + 1 < count && fabs((double)value) / units[i].size >= units[i].limit - 0.5) i++;
    double amount = (double)value / units[i].size;
    int decimals = units[i].size > 1 && fabs(amount) < 99.95;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, amount, units[i].name);
    return figure;
}

struct figure units_bytes(int64_t bytes) {
    static const struct unit units[] = {
        {"B", 1, 1024},        {"KiB", 0x1p10, 1024}, {"MiB", 0x1p20, 1024}, {"GiB", 0x1p30, 1024},
        {"TiB", 0x1p40, 1024}, {"PiB", 0x1p50, 1024}, {"EiB", 0x1p60, 1024}};
    return scaled(bytes, units, COUNT_OF(units));
}

struct figure units_count(int64_t count) {
    static const struct unit units[] = {
        {"M", 1e6, 1000}, {"G", 1e9, 1000}, {"T", 1e12, 1000}, {"P", 1e15, 1000}};
    if (count > -1000000 && count < 1000000) return units_exact(count);
    return scaled(count, units, COUNT_OF(units));
}

struct figure units_duration(int64_t nanoseconds) {
    static const struct unit units[] = {{"ns", 1, 1000}, {"us", 1e3, 1000},  {"ms", 1e6, 1000},
                                        {"s", 1e9, 600}, {"min", 6e10, 180}, {"h", 36e11, 1000}};
    if (nanoseconds == 0) return (struct figure){"0 s"};
    return scaled(nanoseconds, units, COUNT_OF(units));
}

struct figure units_exact(int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct figure figure = {0};
    char *end = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0) *end++ = ',';
        *end++ = digits[i];
    }
    return figure;
}

struct figure units_share(int64_t part, int64_t whole) {
    if (whole == 0) return (struct figure){"-"};
    if (part == 0) return (struct figure){"0%"};
    double percent = 100.0 * (double)part / (double)whole;
    if (percent > 0 && percent < 0.1) return (struct figure){"<0.1%"};
    if (percent > 99.9 && part < whole) return (struct figure){">99.9%"};
    int decimals = fabs(percent) < 9.95 || (percent > 99 && part < whole);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%%", decimals, percent);
    return figure;
}

/* Room for the longest list, and the NULL after it. */
enum { NAMES = 5 };

static const struct {
    enum metric_unit unit;
    long double size;
    const char *names[NAMES];
} scales[] = {
    {UNIT_BYTES, 1, {"", "b", "byte", "bytes"}},
    {UNIT_BYTES, 0x1p10, {"k", "kb", "ki", "kib"}},
    {UNIT_BYTES, 0x1p20, {"m", "mb", "mi", "mib"}},
    {UNIT_BYTES, 0x1p30, {"g", "gb", "gi", "gib"}},
    {UNIT_BYTES, 0x1p40, {"t", "tb", "ti", "tib"}},
    {UNIT_COUNT, 1, {""}},
    {UNIT_COUNT, 1e3, {"k"}},
    {UNIT_COUNT, 1e6, {"m"}},
    {UNIT_COUNT, 1e9, {"g"}},
    {UNIT_NANOSECONDS, 1, {"ns"}},
    {UNIT_NANOSECONDS, 1e3, {"us", "\u00b5s"}},
    {UNIT_NANOSECONDS, 1e6, {"ms"}},
    {UNIT_NANOSECONDS, 1e9, {"s", "sec", "second", "seconds"}},
    {UNIT_NANOSECONDS, 6e10, {"m", "min", "minute", "minutes"}},
    {UNIT_NANOSECONDS, 36e11, {"h", "hour", "hours"}},
    {UNIT_NANOSECONDS, 864e11, {"d", "day", "days"}},
};

/* A comma must be followed by three digits, since 1,5 may be meant as one and a half. */
static bool is_group_separator(const char *at) {
    return (*at == ',' || *at == '_') && strspn(at + 1, "0123456789") == 3;
}

/* Returns the word after the number, which the caller frees; NULL if there is no number. */
static char *read_number(const char *text, long double *number) {
    const char *at = text + strspn(text, " \t");
    size_t digits = 0;
    long double divisor = 1;
    for (*number = 0; isdigit((unsigned char)*at) || (*number > 0 && is_group_separator(at)); at++)
        if (isdigit((unsigned char)*at) && ++digits) *number = *number * 10 + (*at - '0');
    for (at += *at == '.'; isdigit((unsigned char)*at); at++, digits++) {
        *number = *number * 10 + (*at - '0');
        divisor *= 10;
    }
    *number /= divisor;
    at += strspn(at, " \t");
    size_t length = strlen(at);
    while (length && isspace((unsigned char)at[length - 1])) length--;
    return digits ? xstrndup(at, length) : NULL;
}

static long double scale_of(const char *word, enum metric_unit unit) {
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        for (size_t n = 0; scales[i].unit == unit && scales[i].names[n]; n++)
            if (strcasecmp(scales[i].names[n], word) == 0) return scales[i].size;
    return 0;
}

bool units_parse(const char *text, enum metric_unit unit, int64_t *value) {
    long double number = 0;
    char *word = read_number(text, &number);
    long double scale = !word ? 0 : !*word && number == 0 ? 1 : scale_of(word, unit);
    free(word);
    long double rounded = number * scale + 0.5L;
    if (scale == 0 || !(rounded < 0x1p63L)) return false;
    *value = (int64_t)rounded;
    return true;
}

bool units_parse_duration(const char *text, int64_t *ns) {
    char *in_seconds = concat(text, text[strspn(text, "0123456789. ")] ? "" : "s", NULL);
    bool is_time = units_parse(in_seconds, UNIT_NANOSECONDS, ns);
    free(in_seconds);
    return is_time;
}

bool units_parse_percentage(const char *text, double *fraction) {
    long double number = 0;
    char *word = read_number(text, &number);
    bool ok = word && strcmp(word, "%") == 0 && number <= 1e9L;
    free(word);
    if (ok) *fraction = (double)(number / 100);
    return ok;
}

const char *units_example(enum metric_unit unit) {
    if (unit == UNIT_BYTES) return "a size such as 4096 or 1.5GiB";
    return unit == UNIT_COUNT ? "a count such as 5000 or 2.5M" : "a time such as 340ms or 2s";
}
