#include "model/labels.h"

#include "base/text.h"
#include "format/hash.h"
#include "model/attribution/readable.h"
#include "model/sums.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"

enum { WIDEST_ARGUMENTS = 120 };

/* Puts `item` on the ring of those with its key. */
static void ring_join(struct idmap *firsts, uint64_t key, uint32_t *next, uint32_t item) {
    uint32_t first = idmap_add(firsts, key, item);
    next[item] = first == item ? item : next[first];
    next[first] = item;
}

void label_index_free(struct label_index *index) {
    for (size_t i = 0; i < index->function_count; i++) free(index->labels[i]);
    free((void *)index->labels);
    free(index->namesakes);
    free(index->places);
    free(index->lookalikes);
    *index = (struct label_index){0};
}

static void index_functions(const struct profile *profile, struct label_index *index) {
    index->function_count = profile->functions.count;
    index->labels = (char **)xcalloc(index->function_count, sizeof *index->labels);
    index->namesakes = xcalloc(index->function_count, sizeof *index->namesakes);
    struct idmap firsts = {0};
    for (uint32_t i = 0; i < index->function_count; i++) {
        char *name = readable_name(profile->functions.items[i].name, 0);
        ring_join(&firsts, bytes_hash(HASH_START, name, strlen(name)), index->namesakes, i);
        free(name);
    }
    idmap_free(&firsts);
}

/* Overloads differ by their lines, if they have any. */
static bool is_same_place(const struct frame *left, const struct frame *right) {
    return left->function == right->function &&
           (left->line ? left->file == right->file : left->overload == right->overload);
}

static void index_frames(const struct profile *profile, struct label_index *index) {
    const struct frame *frames = profile->frames.items;
    index->frame_count = profile->frames.count;
    index->places = xcalloc(index->frame_count, sizeof *index->places);
    index->lookalikes = xcalloc(index->frame_count, sizeof *index->lookalikes);
    struct idmap firsts = {0};
    for (uint32_t i = 1; i < index->frame_count; i++) {
        uint32_t name = profile->functions.items[frames[i].function].name_id;
        ring_join(&firsts, idmap_pair(name, frames[i].line), index->lookalikes, i);
        index->places[i] = i;
        for (uint32_t other = index->lookalikes[i]; other != i; other = index->lookalikes[other])
            if (is_same_place(&frames[i], &frames[other])) index->places[i] = index->places[other];
    }
    idmap_free(&firsts);
}

static struct label_index *index_of(const struct profile *profile) {
    struct label_index *index = profile->label_index;
    if (index->function_count == profile->functions.count &&
        index->frame_count == profile->frames.count)
        return index;
    label_index_free(index);
    index_functions(profile, index);
    index_frames(profile, index);
    return index;
}

/* Labels the functions of a ring that differ from the rest with arguments of this width. */
static void label_with_arguments(const struct profile *profile, const struct ranking *ring,
                                 size_t width, char **labels) {
    struct interned texts = {0};
    uint32_t *ids = xcalloc(ring->count, sizeof *ids);
    uint32_t *names = xcalloc(ring->count, sizeof *names); /* for each text; 0 if it has several */
    for (size_t i = 0; i < ring->count; i++) {
        const struct function *function = &profile->functions.items[ring->items[i].row];
        char *text = readable_name(function->name, width);
        size_t known = texts.texts.count;
        ids[i] = intern(&texts, text);
        names[ids[i]] =
            ids[i] == known || names[ids[i]] == function->name_id ? function->name_id : 0;
        free(text);
    }
    for (size_t i = 0; i < ring->count; i++)
        if (names[ids[i]] && !labels[ring->items[i].row])
            labels[ring->items[i].row] = xstrdup(texts.texts.items[ids[i]]);
    free(names);
    free(ids);
    interned_free(&texts);
}

static void label_namesakes(const struct profile *profile, struct label_index *index,
                            uint32_t function) {
    static const size_t widths[] = {0, READABLE_ARGUMENTS, WIDEST_ARGUMENTS};
    struct ranking ring = {0};
    do {
        function = index->namesakes[function];
        VEC_PUSH(ring, (struct ranked){function, -(int64_t)function});
    } while (index->namesakes[function] != ring.items[0].row);
    ranking_sort(&ring);
    for (size_t i = 0; i < (ring.count > 1 ? COUNT_OF(widths) : 1); i++)
        label_with_arguments(profile, &ring, widths[i], index->labels);
    struct idmap numbers = {0};
    VEC_EACH(member, ring) {
        if (index->labels[member->row]) continue;
        const struct function *rest = &profile->functions.items[member->row];
        index->labels[member->row] = readable_name(rest->name, READABLE_ARGUMENTS);
        text_append(&index->labels[member->row], " #%u",
                    idmap_add(&numbers, rest->name_id, numbers.count) + 1);
    }
    idmap_free(&numbers);
    VEC_FREE(ring);
}

char *function_label(const struct profile *profile, uint32_t function) {
    struct label_index *index = index_of(profile);
    if (!index->labels[function]) label_namesakes(profile, index, function);
    return xstrdup(index->labels[function]);
}

static void add_module(const struct profile *profile, char **label, uint32_t function) {
    const struct function *named = &profile->functions.items[function];
    if (named->module && !named->unnamed)
        text_append(label, " (%s)", profile->modules.items[named->module].name);
}

char *function_row_label(const struct profile *profile, uint32_t function) {
    const struct function *functions = profile->functions.items;
    const uint32_t *next = index_of(profile)->namesakes;
    char *label = function_label(profile, function);
    uint32_t other = next[function];
    while (other != function && functions[other].name_id != functions[function].name_id)
        other = next[other];
    if (other != function) add_module(profile, &label, function);
    return label;
}

uint32_t frame_place(const struct profile *profile, uint32_t frame) {
    return index_of(profile)->places[frame];
}

const char *file_distinct_end(const char *file, const char *end, const char *other) {
    while (end > file && text_ends(other, end)) {
        size_t before = strlen(other) - strlen(end);
        if (before && !strchr("/\\", other[before - 1])) break;
        for (end--; end > file && !strchr("/\\", end[-1]);) end--;
    }
    return end;
}

const char *frame_file_label(const struct profile *profile, uint32_t frame) {
    const struct frame *frames = profile->frames.items;
    const char *file = frames[frame].file;
    if (!file) return NULL;
    const uint32_t *next = index_of(profile)->lookalikes;
    const char *end = text_basename(file);
    for (uint32_t other = next[frame]; other != frame; other = next[other])
        if (frames[other].file && frames[other].file != file)
            end = file_distinct_end(file, end, frames[other].file);
    return end;
}

/* "(int, char const*) const", from the first symbol of an overload that has no line. */
static void add_parameters(const struct profile *profile, char **label, const struct frame *frame) {
    const char *linkage = profile->linkages.items[frame->linkage].text;
    char *symbol = linkage ? linkage_next(&linkage) : NULL;
    char *signature = symbol ? demangle_signature(symbol) : NULL;
    const char *open = signature ? strrchr(signature, ')') : NULL;
    for (size_t depth = 1; open && depth && open > signature;) {
        open--;
        depth += (size_t)(*open == ')') - (size_t)(*open == '(');
    }
    char *parameters = open ? readable_name(open, READABLE_ARGUMENTS) : NULL;
    if (parameters) text_append(label, "%s", parameters);
    free(parameters);
    free(signature);
    free(symbol);
}

char *frame_label(const struct profile *profile, uint32_t frame) {
    const struct frame *place = &profile->frames.items[frame];
    const struct module *module =
        &profile->modules.items[profile->functions.items[place->function].module];
    const uint32_t *next = index_of(profile)->lookalikes;
    bool needs_module = !place->line && !(module->flags & MODULE_EXECUTABLE);
    bool is_overloaded = false;
    for (uint32_t other = next[frame]; other != frame; other = next[other]) {
        const struct frame *rival = &profile->frames.items[other];
        if (rival->function != place->function)
            needs_module |= !place->line || rival->file == place->file;
        else
            is_overloaded |= !place->line && rival->overload != place->overload;
    }
    char *label = function_label(profile, place->function);
    if (is_overloaded) add_parameters(profile, &label, place);
    if (place->line) text_append(&label, " %s:%u", frame_file_label(profile, frame), place->line);
    if (needs_module) add_module(profile, &label, place->function);
    return label;
}
