#include "runtime/sources/heap/heap_metrics.h"

#define STORED(index) \
    { .kind = METRIC_STORED, .column = (index) }
#define AT_PEAK(index, plus, minus)                                            \
    {                                                                          \
        .kind = METRIC_AT_PEAK, .column = (index), .stamp_column = PEAK_STAMP, \
        .plus_column = (plus), .minus_column = (minus)                         \
    }

static const struct {
    struct cairn_metric metric;
    struct metric_record layout;
} metrics[] = {
    {{"alloc_bytes", "bytes allocated", .unit = CAIRN_BYTES}, STORED(ALLOC_BYTES)},
    {{"alloc_count", "blocks allocated", .flags = CAIRN_COUNTS_SAMPLES}, STORED(ALLOC_COUNT)},
    {{"freed_bytes", "bytes freed", .unit = CAIRN_BYTES}, STORED(FREED_BYTES)},
    {{"freed_count", "blocks freed", .unit = CAIRN_COUNT}, STORED(FREED_COUNT)},
    {{"leaked_bytes", "bytes not freed", .unit = CAIRN_BYTES,
      .formula = "alloc_bytes - freed_bytes"},
     {0}},
    {{"leaked_count", "blocks not freed", .formula = "alloc_count - freed_count"}, {0}},
    {{"peak_bytes", "bytes held when the heap was largest", .unit = CAIRN_BYTES},
     AT_PEAK(PEAK_BYTES, ALLOC_BYTES, FREED_BYTES)},
    {{"peak_count", "blocks held when the heap was largest", .unit = CAIRN_COUNT},
     AT_PEAK(PEAK_COUNT, ALLOC_COUNT, FREED_COUNT)},
    {{"temp_count", "blocks freed before their thread allocated again", .unit = CAIRN_COUNT},
     STORED(TEMP_COUNT)},
};

cairn_group heap_metrics_declare(const char *event, const char *heap, struct gauge *gauge) {
    cairn_group group = group_declare(event, heap, TAG_SIZE_CLASS, SIZE_CLASSES);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (!group_add_metric(group, &metrics[i].metric, metrics[i].layout)) return 0;
    gauge_start(gauge, group);
    return group;
}

void heap_metrics_mark_sampled(cairn_group group, uint64_t period) {
    group_mark(group, METRIC_COUNTS_SAMPLES, false);
    group_mark(group, METRIC_ESTIMATED, true);
    for (uint32_t i = 0; i < group_at(group)->metric_count; i++) {
        struct metric_record *metric = group_at(group)->metrics[i];
        if (metric->unit == UNIT_BYTES) metric->period = period;
    }
}
