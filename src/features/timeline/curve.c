/* curve.c: amounts that change in steps, summed over processes. */
#include "base/bytes.h"
#include "features/timeline/builder.h"

void curve_set(struct curve *curve, const struct member *member, int64_t time_ns, int64_t bytes) {
    VEC_PUSH(*curve, (struct change){member->offset_ns + time_ns, bytes, member->index, false});
}

int timeline_by_time(const void *left, const void *right) {
    return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

void curve_sum(struct curve *curve, size_t member_count) {
    VEC_SORT(*curve, timeline_by_time);
    int64_t *own = xcalloc(member_count, sizeof *own);
    int64_t sum = 0;
    size_t kept = 0;
    for (size_t i = 0; i < curve->count; i++) {
        struct change change = curve->items[i];
        sum = history_add(sum, change.bytes - own[change.member]);
        own[change.member] = change.bytes;
        change.bytes = sum;
        if (kept && curve->items[kept - 1].time_ns == change.time_ns)
            change.is_peak |= curve->items[--kept].is_peak;
        curve->items[kept++] = change;
    }
    curve->count = kept;
    free(own);
}

static size_t count_until(const struct curve *curve, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = curve->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (curve->items[middle].time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t curve_at(const struct curve *curve, int64_t time_ns) {
    size_t count = count_until(curve, time_ns);
    return count ? curve->items[count - 1].bytes : 0;
}

const struct change *curve_spike(const struct curve *curve, int64_t from_ns, int64_t to_ns) {
    int64_t highest = curve_at(curve, from_ns);
    if (curve_at(curve, to_ns) > highest) highest = curve_at(curve, to_ns);
    const struct change *spike = NULL;
    for (size_t i = count_until(curve, from_ns);
         i < curve->count && curve->items[i].time_ns < to_ns; i++) {
        if (curve->items[i].bytes <= highest) continue;
        spike = &curve->items[i];
        highest = spike->bytes;
    }
    return spike;
}
