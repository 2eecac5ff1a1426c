#include "features/lifetimes/places.h"

#include "base/text.h"
#include "model/labels.h"

static uint32_t place_of(const struct profile *profile, const struct folding *folding,
                         uint32_t path) {
    return frame_place(profile, path_frame_id(profile, folding->sites[path]));
}

/* A damaged file's figures may overflow. */
static void add(int64_t *sum, int64_t value) { *sum = (int64_t)((uint64_t)*sum + (uint64_t)value); }

/* For each frame. The caller frees the result. */
static int64_t *sum_by_place(const struct selection *selection, const struct folding *folding,
                             const char *metric) {
    const struct profile *profile = selection->profile;
    int64_t *by_path = sums_by_path(selection, selection_measured(selection, metric));
    int64_t *sums = xcalloc(profile->frames.count, sizeof *sums);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
        if (by_path[path]) add(&sums[place_of(profile, folding, path)], by_path[path]);
    free(by_path);
    return sums;
}

static void add_to_ranking(struct ranking *ranking, struct idmap *ids, uint32_t owner, uint32_t row,
                           int64_t value) {
    uint32_t id = idmap_add(ids, idmap_pair(owner, row), ranking->count);
    if (id == ranking->count) VEC_PUSH(*ranking, (struct ranked){row, 0});
    add(&ranking->items[id].value, value);
}

static void add_lifetimes(struct lifetime_places *places, const struct selection *selection,
                          const struct folding *folding) {
    const struct profile *profile = selection->profile;
    struct idmap indexes = {0};
    struct idmap frees = {0};
    struct idmap freers = {0};
    VEC_EACH(place, *places) idmap_add(&indexes, place->frame, place - places->items);
    struct lifetimes lifetimes = lifetimes_read(selection);
    VEC_EACH(row, lifetimes) {
        uint32_t index = idmap_find(&indexes, place_of(profile, folding, row->path));
        if (index == IDMAP_NONE) continue;
        struct lifetime_place *place = &places->items[index];
        add(&place->counts[row->lifetime], row->count);
        add(&place->untimed, -row->count);
        add_to_ranking(&place->frees, &frees, index, row->freed_at, row->count);
        add_to_ranking(&place->freers, &freers, index, place_of(profile, folding, row->freed_at),
                       row->count);
    }
    VEC_EACH(place, *places) {
        ranking_sort(&place->frees);
        ranking_sort(&place->freers);
    }
    VEC_FREE(lifetimes);
    idmap_free(&indexes);
    idmap_free(&frees);
    idmap_free(&freers);
}

struct lifetime_places lifetime_places_of(const struct selection *selection,
                                          const struct folding *folding, size_t most, size_t *all) {
    int64_t *freed = sum_by_place(selection, folding, "freed_count");
    int64_t *short_lived = sum_by_place(selection, folding, "short_lived_count");
    int64_t *not_freed = sum_by_place(selection, folding, "leaked_count");
    struct ranking ranking = {0};
    for (uint32_t frame = 0; frame < selection->profile->frames.count; frame++)
        if (freed[frame] > 0) VEC_PUSH(ranking, (struct ranked){frame, freed[frame]});
    ranking_sort(&ranking);
    *all = ranking.count;
    size_t count = ranking.count < most ? ranking.count : most;
    struct lifetime_places places = {xcalloc(count, sizeof *places.items), count, count};
    for (size_t i = 0; i < count; i++) {
        uint32_t frame = ranking.items[i].row;
        places.items[i] = (struct lifetime_place){.frame = frame,
                                                  .freed = freed[frame],
                                                  .short_lived = short_lived[frame],
                                                  .not_freed = not_freed[frame],
                                                  .untimed = freed[frame]};
    }
    add_lifetimes(&places, selection, folding);
    VEC_FREE(ranking);
    free(freed);
    free(short_lived);
    free(not_freed);
    return places;
}

void lifetime_places_free(struct lifetime_places *places) {
    VEC_EACH(place, *places) {
        VEC_FREE(place->frees);
        VEC_FREE(place->freers);
    }
    VEC_FREE(*places);
}

uint64_t lifetime_class_limit(size_t number) {
    uint64_t limit = number != 0;
    while (number--) limit *= 10;
    return limit;
}

char *lifetime_class_label(size_t number) {
    if (!number) return xstrdup("0");
    int64_t below = (int64_t)lifetime_class_limit(number - 1);
    if (number == LIFETIME_CLASSES - 1) return text_format("over %s", units_exact(below).text);
    return text_format("%s to %s", units_exact(below + 1).text,
                       units_exact((int64_t)lifetime_class_limit(number)).text);
}
