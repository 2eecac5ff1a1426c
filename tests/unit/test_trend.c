#include <math.h>

#include "base/alloc.h"
#include "features/timeline/growth/trend.h"
#include "test.h"

enum { SECONDS = 100, MIB = 1 << 20, SEEDS = 200 };

/* Bytes at a time in seconds. `noise` is random in [0, 1), and `walk` wanders about 0. */
struct moment {
    double time, noise, walk;
};

static double leak(struct moment at) { return 1000 * at.time; }
static double leak_in_steps(struct moment at) { return 9000 * floor(at.time / 9); }
static double leak_in_few_steps(struct moment at) { return 27000 * ceil(at.time / 27); }
static double leak_under_churn(struct moment at) { return 1000 * at.time + 15000 * at.noise; }
static double late_leak(struct moment at) { return at.time < 70 ? 0 : 1000 * (at.time - 70); }
static double doubling_array(struct moment at) { return 1000 * exp2(ceil(log2(at.time + 1))); }
static double leak_freed_at_exit(struct moment at) { return at.time < 95 ? 1000 * at.time : 0; }
static double churn(struct moment at) { return MIB * at.noise; }
static double rare_spikes(struct moment at) { return at.noise > 0.9 ? MIB * at.noise : 0; }
static double sawtooth(struct moment at) { return MIB * fmod(at.time, 13); }
static double instant_cache(struct moment at) { return 100.0 * MIB + 50000 * at.walk; }
static double slow_cache(struct moment at) { return MIB * fmin(at.time, 75) + 50000 * at.walk; }
static double saturating_cache(struct moment at) { return 100.0 * MIB * (1 - exp(-at.time / 15)); }
static double one_late_block(struct moment at) { return at.time < 90 ? 0 : MIB; }

static double cache_filled_midway(struct moment at) {
    return MIB * (1 + fmin(fmax(at.time - 40, 0), 20)) + 5000 * at.walk;
}

static struct trend judge(double (*shape)(struct moment), size_t count, unsigned seed) {
    int64_t times[256];
    int64_t values[256];
    struct moment at = {0};
    for (size_t i = 0; i < count; i++) {
        at.time = SECONDS * ((double)i + 1 - rand_r(&seed) / (2.0 * RAND_MAX)) / (double)count;
        at.noise = rand_r(&seed) / (RAND_MAX + 1.0);
        at.walk = 0.95 * at.walk + rand_r(&seed) / (double)RAND_MAX - 0.5;
        times[i] = (int64_t)(at.time * 1e9);
        values[i] = (int64_t)shape(at);
    }
    struct readings readings = {times, values, count, true};
    readings.count = trend_before_teardown(&readings);
    return trend_of(&readings);
}

static void leaks_are_told_from_caches_and_churn(void **state) {
    (void)state;
#define ROW(shape, rate, tolerance) \
    { #shape, shape, rate, tolerance }
    static const struct {
        const char *name;
        double (*shape)(struct moment);
        double rate, tolerance;
    } rows[] = {
        ROW(leak, 1000, 1),
        ROW(leak_in_steps, 1000, 150),
        ROW(leak_in_few_steps, 1000, 350),
        ROW(leak_under_churn, 1000, 250),
        ROW(late_leak, 1000, 50),
        ROW(doubling_array, 1000, 900),
        ROW(leak_freed_at_exit, 1000, 1),
        ROW(churn, 0, 0),
        ROW(rare_spikes, 0, 0),
        ROW(sawtooth, 0, 0),
        ROW(instant_cache, 0, 0),
        ROW(slow_cache, 0, 0),
        ROW(saturating_cache, 0, 0),
        ROW(one_late_block, 0, 0),
        ROW(cache_filled_midway, 0, 0),
    };
    size_t failures = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            struct trend trend = judge(rows[i].shape, 56 + seed, seed);
            if (trend.is_growing == (rows[i].rate > 0) &&
                fabs(trend.bytes_per_second - rows[i].rate) <= rows[i].tolerance)
                continue;
            print_error("%s, seed %u: %g B/s\n", rows[i].name, seed, trend.bytes_per_second);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(leaks_are_told_from_caches_and_churn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
