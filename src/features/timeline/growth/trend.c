#include "features/timeline/growth/trend.h"

#include "base/alloc.h"
#include "base/bytes.h"

enum {
    PARTS = 8,
    UNCONFIRMED = 2, /* the last readings: too little follows them to tell a floor from a spike */
    MIN_STEPS = 3,
    MANY_STEPS = 8, /* with fewer, half of them are too few to give a rate */
    SLOWDOWN = 4,   /* a rise that has slowed by more is levelling off */
};

struct floor {
    const struct readings *readings;
    int64_t *values;
    size_t last, middle;
};

static int64_t time_of(const struct floor *floor, size_t index) {
    return floor->readings->times_ns[index];
}

/* The last reading at or before the time, or else the first. */
static size_t index_at(const struct floor *floor, int64_t time_ns) {
    size_t index = 0;
    while (index < floor->last && time_of(floor, index + 1) <= time_ns) index++;
    return index;
}

static size_t part_start(const struct floor *floor, int64_t part) {
    int64_t span = time_of(floor, floor->last) - time_of(floor, 0);
    return part == PARTS ? floor->last : index_at(floor, time_of(floor, 0) + span / PARTS * part);
}

static double rate_between(const struct floor *floor, size_t from, size_t to) {
    if (from >= to) return 0;
    return (double)(floor->values[to] - floor->values[from]) * 1e9 /
           (double)(time_of(floor, to) - time_of(floor, from));
}

static int by_value(const void *left, const void *right) {
    return ORDER(*(const double *)left, *(const double *)right);
}

struct steps {
    size_t count, first;
    double gap_ns; /* between them, weighted by their heights */
};

static struct steps find_steps(const struct floor *floor) {
    struct steps steps = {0};
    double weights = 0;
    for (size_t i = 1, before = 0; i <= floor->last; i++) {
        double height = (double)(floor->values[i] - floor->values[i - 1]);
        if (height <= 0) continue;
        if (steps.count++) {
            steps.gap_ns += height * (double)(time_of(floor, i) - time_of(floor, before));
            weights += height;
        } else {
            steps.first = i;
        }
        before = i;
    }
    if (weights > 0) steps.gap_ns /= weights;
    return steps;
}

/* A leak that comes in steps, like an array that doubles, may be between two of them. */
static bool keeps_its_pace(const struct floor *floor, const struct steps *steps) {
    double rates[PARTS];
    for (int64_t part = 0; part < PARTS; part++)
        rates[part] = rate_between(floor, part_start(floor, part), part_start(floor, part + 1));
    qsort(rates, PARTS, sizeof *rates, by_value);
    size_t from = index_at(floor, time_of(floor, floor->last) - (int64_t)(3 * steps->gap_ns));
    if (from > part_start(floor, PARTS - 1)) from = part_start(floor, PARTS - 1);
    double recent = rate_between(floor, from, floor->last) * SLOWDOWN;
    return recent >= rates[PARTS / 2] && recent >= rate_between(floor, floor->middle, floor->last);
}

/* How far above the floor the later readings usually reach. */
static double noise_of(const struct floor *floor) {
    size_t count = floor->readings->count - floor->middle;
    double *heights = xcalloc(count, sizeof *heights);
    for (size_t i = 0; i < count; i++)
        heights[i] =
            (double)(floor->readings->values[floor->middle + i] - floor->values[floor->middle + i]);
    qsort(heights, count, sizeof *heights, by_value);
    double noise = heights[count * 9 / 10];
    free(heights);
    return noise;
}

static bool rises_in_every_part(const struct floor *floor) {
    for (int64_t part = 1; part < PARTS; part++)
        if (floor->values[part_start(floor, part + 1)] <= floor->values[part_start(floor, part)])
            return false;
    return true;
}

static bool rises_clearly(const struct floor *floor) {
    int64_t top = floor->values[floor->last];
    double late = (double)(top - floor->values[floor->middle]);
    double whole = (double)(top - (floor->readings->from_nothing ? 0 : floor->values[0]));
    if (late <= 0 || late < whole / 100) return false;
    double noise = noise_of(floor);
    return late > 2 * noise || (late > noise / 4 && rises_in_every_part(floor));
}

/* By least squares, which steps and noise do not bias as they do a line between two readings. */
static double slope_from(const struct floor *floor, size_t from) {
    const struct readings *readings = floor->readings;
    double count = (double)(readings->count - from);
    double mean_time = 0;
    for (size_t i = from; i < readings->count; i++) mean_time += (double)time_of(floor, i) / count;
    double products = 0;
    double squares = 0;
    for (size_t i = from; i < readings->count; i++) {
        double time = (double)time_of(floor, i) - mean_time;
        products += time * (double)(readings->values[i] - floor->values[from]);
        squares += time * time;
    }
    double slope = products / squares * 1e9;
    double floor_rate = rate_between(floor, from, floor->last);
    return slope > floor_rate / 2 && slope < floor_rate * 2 ? slope : floor_rate;
}

/* The caller frees its values. */
static struct floor floor_of(const struct readings *readings) {
    size_t count = readings->count;
    struct floor floor = {readings, xcalloc(count, sizeof(int64_t)), count - 1 - UNCONFIRMED, 0};
    int64_t least = INT64_MAX;
    for (size_t i = count; i--;) {
        if (readings->values[i] < least) least = readings->values[i];
        floor.values[i] = least;
    }
    floor.middle = part_start(&floor, PARTS / 2);
    return floor;
}

double trend_fall(const struct readings *readings) {
    int64_t *mirrored = xcalloc(readings->count, sizeof *mirrored);
    for (size_t i = 0; i < readings->count; i++) mirrored[i] = INT64_MAX / 2 - readings->values[i];
    struct readings mirror = {readings->times_ns, mirrored, readings->count, false};
    struct floor floor = floor_of(&mirror);
    bool falls = find_steps(&floor).count >= MIN_STEPS && rises_clearly(&floor);
    double rate = falls ? slope_from(&floor, floor.middle) : 0;
    free(floor.values);
    free(mirrored);
    return rate;
}

struct trend trend_of(const struct readings *readings) {
    struct floor floor = floor_of(readings);
    struct trend trend = {.held = floor.values[floor.last]};
    struct steps steps = find_steps(&floor);
    trend.is_growing =
        steps.count >= MIN_STEPS && rises_clearly(&floor) && keeps_its_pace(&floor, &steps);
    if (trend.is_growing) {
        size_t since = steps.first - 1;
        trend.since_ns = readings->times_ns[since];
        trend.bytes_per_second = slope_from(
            &floor, since > floor.middle || steps.count < MANY_STEPS ? since : floor.middle);
    }
    free(floor.values);
    return trend;
}

size_t trend_before_teardown(const struct readings *readings) {
    const int64_t *values = readings->values;
    size_t count = readings->count;
    if (!count) return 0;
    size_t kept = count;
    for (size_t i = count - 1; i && values[i] <= values[i - 1]; i--)
        if (values[i] < values[i - 1]) kept = i;
    int64_t end_ns = readings->times_ns[count - 1];
    bool is_short = end_ns - readings->times_ns[kept - 1] <= (end_ns - readings->times_ns[0]) / 4;
    return is_short ? kept : count;
}
