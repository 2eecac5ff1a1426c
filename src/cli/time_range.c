#include "cli/time_range.h"

#include "base/units.h"
#include "features/timeline/timeline.h"

const struct option_spec time_range_options[] = {
    {"from", 0, "TIME", "start growth and the timeline here: 30s, 5min, 25%, or a phase or marker",
     false, NULL},
    {"to", 0, "TIME", "end them here; a phase is kept to its end", false, NULL},
    {0},
};

static bool read_number(const char *text, const struct timeline *timeline, int64_t *time_ns) {
    double share;
    if (!units_parse_percentage(text, &share)) return units_parse_duration(text, time_ns);
    double ns = share * (double)timeline->end_ns;
    *time_ns = ns < 0x1p62 ? (int64_t)ns : INT64_MAX;
    return true;
}

/* A name that is used many times stands for its first start, or its last end. */
static bool read_name(const char *text, const struct timeline *timeline, bool is_end,
                      int64_t *time_ns) {
    bool found = false;
    VEC_EACH(event, timeline->events) {
        if (timeline_is_span(event) || strcmp(event->name, text) != 0) continue;
        if (is_end || !found) *time_ns = is_end ? event->end_ns : event->start_ns;
        found = true;
    }
    return found;
}

static bool read_time(const struct arguments *arguments, const char *option,
                      const struct timeline *timeline, int64_t *time_ns, struct error *err) {
    const char *text = arguments_value(arguments, option);
    return !text || read_number(text, timeline, time_ns) ||
           read_name(text, timeline, strcmp(option, "to") == 0, time_ns) ||
           error_set(err,
                     "--%s cannot be '%.200s'; give a time such as 30s, 5min or 25%%, or a phase "
                     "or marker that --view timeline lists",
                     option, text);
}

bool time_range_read(const struct arguments *arguments, const struct selection *selection,
                     struct time_range *range, struct error *err) {
    if (!arguments_has(arguments, "from") && !arguments_has(arguments, "to")) return true;
    struct timeline *timeline = timeline_new(selection, NULL);
    int64_t end_ns = timeline->end_ns;
    bool read = read_time(arguments, "from", timeline, &range->from_ns, err) &&
                read_time(arguments, "to", timeline, &range->to_ns, err);
    timeline_free(timeline);
    if (!read) return false;
    if (range->from_ns >= end_ns)
        return error_set(err,
                         "--from is past the end of the run, which took %s; give an earlier time",
                         units_duration(end_ns).text);
    return range->from_ns < range->to_ns ||
           error_set(err, "--to must come after --from, which is at %s; give a later time",
                     units_duration(range->from_ns).text);
}
