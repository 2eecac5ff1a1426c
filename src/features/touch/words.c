/* words.c: what the terminal and the page both say of an origin's first touches. */
#include "base/text.h"
#include "features/touch/feature.h"
#include "model/attribution/library_call.h"

struct path_labels touch_labels(struct report *report) {
    return (struct path_labels){.profile = report->profile,
                                .folding = report_library_folding(report)};
}

struct figure touch_how_much(uint64_t part, uint64_t whole) {
    struct figure words = {"all of"};
    /* An object's first and last pages can be a neighbour's doing. */
    if (part < whole - whole / 200)
        snprintf(words.text, sizeof words.text, "%.30s of",
                 units_share((int64_t)part, (int64_t)whole).text);
    return words;
}

/* 0-3,8 */
static char *number_list(const uint32_t *numbers, size_t count) {
    char *text = NULL;
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1) last++;
        text_append(&text, "%s%u", first ? "," : "", numbers[first]);
        if (last > first) text_append(&text, "-%u", numbers[last]);
    }
    return text;
}

char *touch_cpu_list(const struct touch_sum *sum) {
    return number_list(sum->cpus.items, sum->cpus.count);
}

/* The unknown node sorts last. */
char *touch_node_list(const struct touch_sum *sum) {
    const uint32_t *nodes = sum->nodes.items;
    size_t count = sum->nodes.count;
    bool has_unknown = count && nodes[count - 1] == NUMA_NODE_UNKNOWN;
    char *list = count > has_unknown ? number_list(nodes, count - has_unknown) : xstrdup("");
    if (has_unknown) text_append(&list, count > 1 ? ",?" : "?");
    return list;
}

char *touch_object_words(const struct touch_origin *origin) {
    static const char *const nouns[OBJECT_KINDS] = {
        [OBJECT_HEAP] = "large block", [OBJECT_MAPPING] = "mapping"};
    if (!nouns[origin->kind]) return xstrdup("of static data");
    return text_format("in %s %s%s", units_exact((int64_t)origin->count).text, nouns[origin->kind],
                       units_plural((int64_t)origin->count));
}

const char *touch_node_words(const struct touches *touches) {
    if (touches->shows_nodes) return "";
    return touches->has_unknown_node ? ", on unknown NUMA nodes" : ", all on NUMA node 0";
}

char *touch_who_words(struct report *report, const struct touches *touches,
                      const struct touch_origin *origin) {
    if (!origin->faults) return NULL;
    char *words = NULL;
    uint64_t watched = origin->is_partial ? origin->touched_bytes : origin->watched_bytes;
    const struct profile *profile = report->profile;
    const uint32_t *sites = report_library_folding(report)->sites;
    struct touch_sums threads = touch_sums(profile, origin, TOUCH_BY_THREAD, sites);
    struct touch_sums places = touch_sums(profile, origin, TOUCH_BY_PLACE, sites);
    struct touch_sums nodes = touch_sums(profile, origin, TOUCH_BY_NODE, sites);
    uint64_t all_threads = origin_thread_count(profile, origin);
    if (origin_lone_toucher(profile, origin) != TOUCH_NO_THREAD)
        text_append(&words, "One thread of %s first touched %s it",
                    units_exact((int64_t)all_threads).text,
                    touch_how_much(threads.items[0].bytes, origin->bytes).text);
    else if (all_threads > 1)
        text_append(&words, "%zu of %s threads first touched %s it", threads.count,
                    units_exact((int64_t)all_threads).text,
                    touch_how_much(watched, origin->bytes).text);
    else
        text_append(&words, "The program first touched %s it",
                    touch_how_much(watched, origin->bytes).text);
    char *place = frame_label(profile, places.items[0].key);
    chain_add_call(
        &place, library_call_label(profile, report_library_folding(report), places.items[0].path));
    uint64_t main_part = places.items[0].bytes;
    text_append(&words, ", %sin %s",
                main_part >= origin->touched_bytes - origin->touched_bytes / 200 ? ""
                : main_part > origin->touched_bytes / 2                          ? "mostly "
                                                                                 : "partly ",
                place);
    for (size_t i = 0; touches->shows_nodes && i < nodes.count; i++) {
        text_append(
            &words, "%s %s on ", i ? "," : ", which put",
            units_share((int64_t)nodes.items[i].bytes, (int64_t)origin->touched_bytes).text);
        if (nodes.items[i].key == NUMA_NODE_UNKNOWN)
            text_append(&words, "an unknown node");
        else
            text_append(&words, "node %u", nodes.items[i].key);
    }
    text_append(&words, ".");
    free(place);
    touch_sums_free(&threads);
    touch_sums_free(&places);
    touch_sums_free(&nodes);
    return words;
}

char *touch_residency_words(struct screen *screen, const struct touches *touches,
                            const struct touch_origin *origin) {
    char *words = NULL;
    uint64_t notable = origin->bytes / 50 + 1;
    uint64_t resident = origin_resident(origin);
    uint64_t explained = origin->inherited_bytes + origin->watched_bytes;
    if (origin->untouched_bytes >= notable)
        text_append(&words, "%s (%s) was never touched. ",
                    screen_figure(screen, &(struct metric){.unit = UNIT_BYTES},
                                  (int64_t)origin->untouched_bytes, origin->untouched_marks)
                        .text,
                    units_share((int64_t)origin->untouched_bytes, (int64_t)origin->bytes).text);
    if (origin->inherited_bytes >= notable)
        text_append(&words, "%s was resident from the start: reused, or filled as it was made. ",
                    units_bytes((int64_t)origin->inherited_bytes).text);
    if (resident >= explained + notable && !touches->marks)
        text_append(&words, "%s became resident with no touch by the program, as in a read(). ",
                    units_bytes((int64_t)(resident - explained)).text);
    else if (resident >= explained + notable && !origin->faults)
        text_append(&words, "%s became resident. ",
                    units_bytes((int64_t)(resident - explained)).text);
    if (words) words[strlen(words) - 1] = '\0';
    return words;
}
