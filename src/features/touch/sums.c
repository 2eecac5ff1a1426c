#include "features/touch/sums.h"

#include "base/bytes.h"
#include "model/labels.h"

/* Smaller objects fit a cache, so their placement matters little. */
enum { NOTABLE_OBJECT = 2 << 20, NEARLY_ALL_PERCENT = 90 };

#define ADD_IN_ORDER(set, value)                                                         \
    do {                                                                                 \
        size_t at = 0;                                                                   \
        while (at < (set).count && (set).items[at] < (value)) at++;                      \
        if (at < (set).count && (set).items[at] == (value)) break;                       \
        size_t last = VEC_PUSH(set, value);                                              \
        memmove((set).items + at + 1, (set).items + at, (last - at) * sizeof(uint32_t)); \
        (set).items[at] = (value);                                                       \
    } while (0)

static void add_touch(struct touch_sum *sum, const struct touch *touch) {
    if (touch->bytes > sum->largest) {
        sum->largest = touch->bytes;
        sum->path = touch->path;
    }
    sum->bytes += touch->bytes;
    if (touch->lowest_offset < sum->lowest_offset) sum->lowest_offset = touch->lowest_offset;
    if (touch->highest_offset > sum->highest_offset) sum->highest_offset = touch->highest_offset;
    ADD_IN_ORDER(sum->threads, touch->thread);
    ADD_IN_ORDER(sum->cpus, touch->cpu);
    ADD_IN_ORDER(sum->nodes, touch->numa_node);
}

static int larger_first(const void *left, const void *right) {
    const struct touch_sum *a = left;
    const struct touch_sum *b = right;
    if (a->bytes != b->bytes) return a->bytes < b->bytes ? 1 : -1;
    return ORDER(a->key, b->key);
}

uint32_t touch_place(const struct profile *profile, const uint32_t *sites, uint32_t path) {
    return frame_place(profile, path_frame_id(profile, sites[path]));
}

static uint32_t key_of(const struct profile *profile, const struct touch *touch, enum touch_key key,
                       const uint32_t *sites) {
    if (key == TOUCH_BY_PLACE) return touch_place(profile, sites, touch->path);
    return key == TOUCH_BY_THREAD ? touch->thread : touch->numa_node;
}

struct touch_sums touch_sums(const struct profile *profile, const struct touch_origin *origin,
                             enum touch_key key, const uint32_t *sites) {
    struct touch_sums sums = {0};
    struct idmap places = {0};
    VEC_EACH(touch, origin->touches) {
        uint32_t value = key_of(profile, touch, key, sites);
        uint32_t place = idmap_add(&places, value, sums.count);
        if (place >= sums.count)
            place = VEC_PUSH(sums, (struct touch_sum){.key = value, .lowest_offset = UINT64_MAX});
        add_touch(&sums.items[place], touch);
    }
    idmap_free(&places);
    VEC_SORT(sums, larger_first);
    return sums;
}

void touch_sums_free(struct touch_sums *sums) {
    VEC_EACH(sum, *sums) {
        VEC_FREE(sum->threads);
        VEC_FREE(sum->cpus);
        VEC_FREE(sum->nodes);
    }
    VEC_FREE(*sums);
}

uint64_t origin_thread_count(const struct profile *profile, const struct touch_origin *origin) {
    const struct process *process = &profile->processes.items[origin->process];
    uint64_t count = 0;
    for (uint32_t i = 0; i < process->thread_count; i++)
        count += profile->threads.items[process->first_thread + i].record.members;
    return count;
}

uint32_t origin_lone_toucher(const struct profile *profile, const struct touch_origin *origin) {
    if (!origin->count || origin->is_partial || origin->bytes / origin->count < NOTABLE_OBJECT ||
        origin->touched_bytes < origin->count * NOTABLE_OBJECT / 2 ||
        origin->touched_bytes < origin_resident(origin) / 2 ||
        origin_thread_count(profile, origin) < 2)
        return TOUCH_NO_THREAD;
    struct touch_sums sums = touch_sums(profile, origin, TOUCH_BY_THREAD, NULL);
    uint32_t thread = TOUCH_NO_THREAD;
    if (sums.count && sums.items[0].bytes >= origin->touched_bytes / 100 * NEARLY_ALL_PERCENT &&
        profile->threads.items[sums.items[0].key].record.members == 1)
        thread = sums.items[0].key;
    touch_sums_free(&sums);
    return thread;
}
