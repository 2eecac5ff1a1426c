#include "features/leaks/leaks.h"

#include "base/bytes.h"
#include "model/sums.h"

struct losses leaks_read_losses(const struct selection *selection) {
    struct losses losses = losses_read(selection);
    const struct metric *metrics[] = {selection_metric(selection, "lost_bytes"),
                                      selection_metric(selection, "lost_count")};
    if (!metrics[0] || !metrics[1]) return losses;
    struct sums *sums = sums_gather(selection, metrics, COUNT_OF(metrics), BY_PATH);
    bool *has_owner = xcalloc(sums_rows(sums), sizeof *has_owner);
    VEC_EACH(loss, losses) has_owner[loss->path] = true;
    for (uint32_t path = 1; path < sums_rows(sums); path++)
        if (!has_owner[path] && !sums_is_empty(sums, path))
            VEC_PUSH(losses, (struct loss){.path = path,
                                           .owner = path,
                                           .bytes = sums_value(sums, path, 0),
                                           .count = sums_value(sums, path, 1)});
    free(has_owner);
    sums_free(sums);
    return losses;
}

static int by_part_size(const void *left, const void *right) {
    const struct leak_part *a = left;
    const struct leak_part *b = right;
    if (a->bytes != b->bytes) return ORDER(b->bytes, a->bytes);
    return a->count != b->count ? ORDER(b->count, a->count) : ORDER(a->place, b->place);
}

static int by_leak_size(const void *left, const void *right) {
    const struct leak *a = left;
    const struct leak *b = right;
    if (a->bytes != b->bytes) return ORDER(b->bytes, a->bytes);
    return a->count != b->count ? ORDER(b->count, a->count) : ORDER(a->owner, b->owner);
}

/* Unsigned, since a damaged profile may hold any figure. */
static void add_loss(int64_t *bytes, int64_t *count, const struct loss *loss) {
    *bytes = (int64_t)((uint64_t)*bytes + (uint64_t)loss->bytes);
    *count = (int64_t)((uint64_t)*count + (uint64_t)loss->count);
}

struct leaks leaks_group(const struct losses *losses, const uint32_t *places) {
    struct leaks leaks = {0};
    struct idmap by_owner = {0};
    struct idmap by_part = {0};
    VEC_EACH(loss, *losses) {
        uint32_t owner = loss->owner ? loss->owner : loss->path;
        uint32_t place = loss->path;
        if (places) {
            owner = places[owner];
            place = places[place];
        }
        uint32_t index = idmap_add(&by_owner, owner, (uint32_t)leaks.count);
        if (index >= leaks.count) index = VEC_PUSH(leaks, (struct leak){.owner = owner});
        struct leak *leak = &leaks.items[index];
        add_loss(&leak->bytes, &leak->count, loss);
        if (!loss->is_indirect) {
            add_loss(&leak->direct_bytes, &leak->direct_count, loss);
            continue;
        }
        uint32_t part = idmap_add(&by_part, idmap_pair(owner, place), (uint32_t)leak->parts.count);
        if (part >= leak->parts.count)
            part = VEC_PUSH(leak->parts, (struct leak_part){.place = place});
        add_loss(&leak->parts.items[part].bytes, &leak->parts.items[part].count, loss);
    }
    idmap_free(&by_part);
    idmap_free(&by_owner);
    VEC_EACH(leak, leaks) VEC_SORT(leak->parts, by_part_size);
    VEC_SORT(leaks, by_leak_size);
    return leaks;
}

void leak_add(struct leak *sum, const struct leak *leak) {
    add_loss(&sum->bytes, &sum->count, &(struct loss){.bytes = leak->bytes, .count = leak->count});
    add_loss(&sum->direct_bytes, &sum->direct_count,
             &(struct loss){.bytes = leak->direct_bytes, .count = leak->direct_count});
    VEC_EACH(part, leak->parts) VEC_PUSH(sum->parts, *part);
}

void leaks_free(struct leaks *leaks) {
    VEC_EACH(leak, *leaks) VEC_FREE(leak->parts);
    VEC_FREE(*leaks);
}
