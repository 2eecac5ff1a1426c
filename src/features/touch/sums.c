#include "features/touch/sums.h"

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

static void add_touch(struct touch_share *share, const struct touch *touch) {
    if (touch->bytes > share->largest) {
        share->largest = touch->bytes;
        share->path = touch->path;
    }
    share->bytes += touch->bytes;
    if (touch->lowest_offset < share->lowest_offset) share->lowest_offset = touch->lowest_offset;
    if (touch->highest_offset > share->highest_offset)
        share->highest_offset = touch->highest_offset;
    ADD_IN_ORDER(share->threads, touch->thread);
    ADD_IN_ORDER(share->cpus, touch->cpu);
    ADD_IN_ORDER(share->nodes, touch->numa_node);
}

static int larger_first(const void *left, const void *right) {
    const struct touch_share *a = left;
    const struct touch_share *b = right;
    if (a->bytes != b->bytes) return a->bytes < b->bytes ? 1 : -1;
    return (a->key > b->key) - (a->key < b->key);
}

static uint32_t key_of(const struct profile *profile, const struct touch *touch, enum share_key key,
                       const uint32_t *sites) {
    if (key == SHARE_BY_PLACE) return profile->paths.nodes.items[sites[touch->path]].label;
    return key == SHARE_BY_THREAD ? touch->thread : touch->numa_node;
}

struct touch_shares touch_shares(const struct profile *profile, const struct touch_origin *origin,
                                 enum share_key key, const uint32_t *sites) {
    struct touch_shares shares = {0};
    struct idmap places = {0};
    VEC_EACH(touch, origin->touches) {
        uint32_t value = key_of(profile, touch, key, sites);
        uint32_t place = idmap_add(&places, value, shares.count);
        if (place >= shares.count)
            place =
                VEC_PUSH(shares, (struct touch_share){.key = value, .lowest_offset = UINT64_MAX});
        add_touch(&shares.items[place], touch);
    }
    idmap_free(&places);
    if (shares.count) qsort(shares.items, shares.count, sizeof *shares.items, larger_first);
    return shares;
}

void touch_shares_free(struct touch_shares *shares) {
    VEC_EACH(share, *shares) {
        VEC_FREE(share->threads);
        VEC_FREE(share->cpus);
        VEC_FREE(share->nodes);
    }
    VEC_FREE(*shares);
}

uint64_t origin_thread_count(const struct profile *profile, const struct touch_origin *origin) {
    const struct process *process = &profile->processes.items[origin->process];
    uint64_t count = 0;
    for (uint32_t i = 0; i < process->thread_count; i++)
        count += profile->threads.items[process->first_thread + i].record.members;
    return count;
}

uint32_t origin_lone_toucher(const struct profile *profile, const struct touch_origin *origin) {
    if (!origin->count || origin->bytes / origin->count < NOTABLE_OBJECT ||
        origin->touched_bytes < origin->count * NOTABLE_OBJECT / 2 ||
        origin->touched_bytes < origin_resident(origin) / 2 ||
        origin_thread_count(profile, origin) < 2)
        return TOUCH_NO_THREAD;
    struct touch_shares shares = touch_shares(profile, origin, SHARE_BY_THREAD, NULL);
    uint32_t thread = TOUCH_NO_THREAD;
    if (shares.count && shares.items[0].bytes >= origin->touched_bytes / 100 * NEARLY_ALL_PERCENT &&
        profile->threads.items[shares.items[0].key].record.members == 1)
        thread = shares.items[0].key;
    touch_shares_free(&shares);
    return thread;
}
