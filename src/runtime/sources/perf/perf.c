/* The source that makes a metric of any perf event that was asked for by name. */
#include "format/events.h"
#include "runtime/base/settings.h"
#include "runtime/profile/metrics.h"
#include "runtime/sources/perf/rings.h"
#include "runtime/sources/time/interrupts.h"
#include "runtime/sources/touch/touch.h"
#include "runtime/util/text.h"

enum { COLUMN_VALUE, COLUMN_SAMPLES, LONGEST_NAME = 200 };

static struct named_event {
    struct cairn_perf_event perf;
    char name[LONGEST_NAME + 1]; /* in small letters */
    bool is_clock;
} events[MAX_PERF_EVENTS] SPARSE;
static size_t event_count;

static bool find_generic(const char *name, struct perf_encoding *out) {
#define MATCH(known, type, config, mode, summary) \
    {known, GENERIC_PERF_ENCODING(type, config, mode)},
    static const struct {
        const char *name;
        struct perf_encoding encoding;
    } generic[] = {GENERIC_PERF_EVENTS(MATCH)};
    for (size_t i = 0; i < COUNT_OF(generic); i++) {
        if (strcmp(generic[i].name, name) != 0) continue;
        *out = generic[i].encoding;
        return true;
    }
    return false;
}

static uint64_t next_field(const char **at) {
    if (**at == '=' || **at == ':') ++*at;
    return text_read_number(at, 10);
}

static bool find_in_setting(const char *name, struct perf_encoding *out) {
    for (const char *entry = setting(SETTING_PERF); entry; entry = strchr(entry, ',')) {
        entry += *entry == ',';
        const char *at = text_after(entry, name);
        if (!at || *at != '=' || at[strspn(at, "=:0123456789")] > ',') continue;
        out->type = (uint32_t)next_field(&at);
        out->config = next_field(&at);
        out->config1 = next_field(&at);
        out->config2 = next_field(&at);
        out->flags = (uint32_t)next_field(&at);
        return true;
    }
    return false;
}

static void record(const struct cairn_perf_event *self, const struct cairn_perf_sample *sample) {
    cairn_context path = sample->is_cairns ? interrupts_cairn_path()
                                           : touch_attribute(sample, cairn_perf_path(sample));
    cairn_add(path, self->group, COLUMN_VALUE, sample->weight);
    cairn_add(path, self->group, COLUMN_SAMPLES, 1);
}

static bool read_period(const char *text, const struct perf_encoding *encoding,
                        struct cairn_perf_event *out) {
    bool by_frequency = *text ? *text == 'f' : !perf_is_occasional(encoding);
    if (by_frequency) out->flags |= CAIRN_PERF_FREQUENCY;
    out->period = by_frequency ? DEFAULT_PERF_HERTZ : 1;
    if (!*text) return true;
    text += by_frequency;
    out->period = text_read_number(&text, 10);
    return out->period && !*text;
}

static bool claim(const char *name, const char *period) {
    if (event_count == MAX_PERF_EVENTS || strlen(name) > LONGEST_NAME) return false;
    struct named_event *event = &events[event_count];
    for (size_t i = 0; i <= strlen(name); i++)
        event->name[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    struct perf_encoding encoding;
    if (!find_in_setting(event->name, &encoding) && !find_generic(event->name, &encoding))
        return false;
    event->is_clock = perf_is_clock(&encoding);
    event->perf = (struct cairn_perf_event){
        .name = event->name,
        .type = encoding.type,
        .precise_ip = encoding.flags >> PERF_PRECISION_SHIFT,
        .config = encoding.config,
        .config1 = encoding.config1,
        .config2 = encoding.config2,
        .flags = (encoding.flags & PERF_IN_KERNEL ? CAIRN_PERF_KERNEL : 0) |
                 (encoding.flags & PERF_IN_USER ? 0 : CAIRN_PERF_NOT_USER),
        .handler = record};
    if (!read_period(period, &encoding, &event->perf)) return false;
    event_count++;
    return true;
}

static void start_event(struct named_event *event) {
    struct cairn_perf_event *perf = &event->perf;
    char buffer[LONGEST_NAME + 16];
    struct text samples = text_in(buffer, sizeof buffer);
    text_add(&samples, event->name);
    text_add(&samples, "_samples");
    bool by_frequency = perf->flags & CAIRN_PERF_FREQUENCY;
    bool is_exact = !by_frequency && perf->period == 1 && !(perf->flags & CAIRN_PERF_KERNEL);
    const struct cairn_metric metrics[] = {
        [COLUMN_VALUE] = {.name = event->name,
                          .description = "the perf event of this name",
                          .unit = event->is_clock ? CAIRN_NANOSECONDS : CAIRN_COUNT,
                          .flags = is_exact ? 0 : CAIRN_ESTIMATED,
                          .period = by_frequency ? 0 : perf->period},
        [COLUMN_SAMPLES] = {.name = buffer,
                            .description = "samples of the perf event",
                            .flags = CAIRN_HIDDEN | CAIRN_COUNTS_SAMPLES},
    };
    perf->group = cairn_declare(event->name, metrics, COUNT_OF(metrics));
    int failure = perf->group ? cairn_perf_register(perf) : 0;
    if (!failure) return;
    group_mark(perf->group, METRIC_UNKNOWN, true);
    cairn_perf_explain(perf, failure);
}

static void process_start(bool forked) {
    (void)forked;
    for (size_t i = 0; i < event_count; i++) start_event(&events[i]);
}

const struct cairn_source perf_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY | CAIRN_SOURCE_EAGER_AFTER_FORK,
    .claim = claim,
    .process_start = process_start,
};
