#include "report/saving.h"

#include "base/text.h"

static bool is_promised(const struct saving *saving) {
    return saving->amount > 0 && !(saving->marks & METRIC_UNKNOWN);
}

char *saving_text(struct screen *screen, const struct saving *saving) {
    if (!is_promised(saving)) return NULL;
    const struct metric metric = {.unit = saving->unit};
    char *text =
        text_format("saves %s", screen_figure(screen, &metric, saving->amount, saving->marks).text);
    if (saving->of)
        text_append(&text, " of %s", metric_figure(&metric, saving->of, saving->marks).text);
    if (saving->unit == UNIT_COUNT)
        text_append(&text, " allocation%s", units_plural(saving->of ? saving->of : saving->amount));
    if (saving->what) text_append(&text, " %s", saving->what);
    return text;
}

struct json *saving_json(const struct saving *saving) {
    static const char *const units[] = {
        [UNIT_COUNT] = "allocations", [UNIT_BYTES] = "bytes", [UNIT_NANOSECONDS] = "nanoseconds"};
    if (!is_promised(saving)) return json_null();
    return JSON_OBJECT({"amount", json_integer(saving->amount)},
                       {"unit", json_text(units[saving->unit])},
                       {"of", saving->of ? json_integer(saving->of) : json_null()},
                       {"estimated", json_bool(saving->marks & METRIC_ESTIMATED)},
                       {"incomplete", json_bool(saving->marks & METRIC_INCOMPLETE)});
}

double stake_of(enum metric_unit unit, int64_t value) {
    static const double rates[] = {
        [UNIT_COUNT] = STAKE_ALLOCATION, [UNIT_BYTES] = 1, [UNIT_NANOSECONDS] = STAKE_SECOND / 1e9};
    return rates[unit] * (double)value;
}
