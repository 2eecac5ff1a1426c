#include "runtime/sources/heap/sampling.h"

#include "runtime/base/settings.h"
#include "runtime/core/random.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

__extension__ typedef unsigned __int128 wide;

#define ONE_Q62 ((uint64_t)1 << 62)
#define ONE_Q32 ((uint64_t)1 << 32)
#define LN_2_Q32 UINT64_C(2977044472)

struct sampling sampling = {.watched_callers = {0, UINTPTR_MAX}};
__thread uint64_t sampling_countdown;

/* A decimal such as 0.25, in units of 2^-32; 0 unless it is above 0 and at most 1. */
static uint64_t parse_probability(const char *at) {
    wide value = (wide)text_read_number(&at, 10) << 62;
    if (*at == '.')
        for (uint64_t unit = ONE_Q62 / 10; *++at >= '0' && *at <= '9'; unit /= 10)
            value += (wide)unit * (uint64_t)(*at - '0');
    return *at || value > ONE_Q62 ? 0 : (uint64_t)((value + (1 << 29)) >> 30);
}

/* -ln(u) for a uniform u, in units of 2^-32. Each squaring yields one bit of a logarithm. */
static uint64_t random_exponential(void) {
    uint64_t uniform = random_word() | 1;
    unsigned zeros = (unsigned)__builtin_clzll(uniform);
    uint64_t mantissa = uniform << zeros >> 1; /* 1 to 2, in units of 2^-62 */
    uint64_t minus_log2 = (uint64_t)(zeros + 1) << 32;
    for (uint64_t bit = ONE_Q32 / 2; bit >= 1 << 12; bit /= 2) {
        mantissa = (uint64_t)((wide)mantissa * mantissa >> 62);
        uint64_t overflows = mantissa >> 63;
        mantissa >>= overflows;
        minus_log2 -= bit * overflows;
    }
    return (uint64_t)((wide)minus_log2 * LN_2_Q32 >> 32);
}

static void draw_countdown(void) {
    sampling_countdown = (uint64_t)((wide)random_exponential() * sampling.period >> 32) + 1;
}

/* Or all of a thread's children would take their first sample after the same number of bytes. */
static void redraw_countdown(void) {
    if (sampling.period && sampling_countdown) draw_countdown();
}

void sampling_start(uint64_t period, bool forked) {
    sampling.period = period;
    const char *given = period ? NULL : setting(SETTING_MEMLEAK_PROBABILITY);
    uint64_t probability = given ? parse_probability(given) : ONE_Q32;
    if (probability < 2)
        storage_note(NOTE_WARNING, SETTING_MEMLEAK_PROBABILITY
                     " was ignored; set it to a decimal above 0 and up to 1, such as 0.25");
    sampling.probability = probability < 2 ? 0 : probability % ONE_Q32;
    if (sampling_is_on()) random_start(forked, redraw_countdown);
}

bool sampling_chooses(uint64_t size) {
    if (!sampling.period) return random_word() >> 32 < sampling.probability;
    if (!sampling_countdown) draw_countdown(); /* the thread's first allocation */
    if (sampling_skips(size)) return false;
    draw_countdown();
    return true;
}

/* 1 - exp(-x) in units of 2^-62: a series for x / 32, then five doublings. */
static uint64_t chance_of(uint64_t size) {
    if (size / sampling.period >= 30) return ONE_Q62;
    uint64_t part = (uint64_t)(((wide)(size + 1) << 57) / sampling.period);
    uint64_t chance = 0;
    for (uint64_t n = 12; n > 0; n--)
        chance = (uint64_t)((wide)(ONE_Q62 - chance) * part >> 62) / n;
    for (int doubling = 0; doubling < 5; doubling++)
        chance = (uint64_t)((wide)chance * (2 * ONE_Q62 - chance) >> 62);
    return chance;
}

uint32_t sampling_draw_count(uint64_t size) {
    uint64_t chance = sampling.period ? chance_of(size) : sampling.probability << 30;
    return (uint32_t)smaller((ONE_Q62 + random_word() % chance) / chance, INT32_MAX / 2);
}

uint64_t sampling_bytes(uint64_t size, uint32_t count) {
    return sampling.period ? (uint64_t)(((wide)size << 62) / chance_of(size)) : size * count;
}
