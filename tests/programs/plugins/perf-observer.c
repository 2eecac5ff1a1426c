/* A plugin on the perf interface. ADDRESSES keeps the span of the addresses that faulted under each
 * path, and OBSERVER, which opens nothing, counts the samples of all other events. */
#include <cairn/perf.h>
#include <stdlib.h>
#include <string.h>

static cairn_group group;

static void on_fault(const struct cairn_perf_event *self, const struct cairn_perf_sample *sample) {
    if (sample->is_cairns) return;
    cairn_add(cairn_perf_path(sample), self->group, 0, sample->address);
    cairn_add(cairn_perf_path(sample), self->group, 1, sample->address);
}

static void on_any(const struct cairn_perf_event *self, const struct cairn_perf_sample *sample) {
    if (sample->is_cairns) return;
    cairn_add(cairn_perf_path(sample), self->group, 2, sample->weight);
}

static struct cairn_perf_event events[] = {
    {"ADDRESSES", .type = 1, .config = 2, .period = 1, .handler = on_fault},
    {"OBSERVER", .flags = CAIRN_PERF_ALL_SAMPLES, .handler = on_any},
};

static bool claim(const char *event, const char *period) {
    if (strcmp(event, "ADDRESSES")) return false;
    if (*period) events[0].period = strtoull(period, NULL, 10);
    return true;
}

static void process_start(bool forked) {
    static const struct cairn_metric metrics[] = {{"lowest", "", .combine = CAIRN_MIN},
                                                  {"highest", "", .combine = CAIRN_MAX},
                                                  {"observed", "", .combine = CAIRN_SUM}};
    (void)forked;
    group = cairn_declare("ADDRESSES", metrics, 3);
    for (int i = 0; i < 2; i++) {
        events[i].group = group;
        int failure = cairn_perf_register(&events[i]);
        if (failure) cairn_perf_explain(&events[i], failure);
    }
}

const struct cairn_source cairn_plugin = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EAGER_AFTER_FORK,
    .events = "ADDRESSES",
    .claim = claim,
    .process_start = process_start,
};
