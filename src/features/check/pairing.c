#include "features/check/pairing.h"

#include "base/text.h"

enum likeness { SAME_COMMAND, SAME_RANK, SAME_PROGRAM };

struct side {
    const struct profile *profile;
    const struct ranking *peaks;
    uint32_t *classes; /* for each of `peaks` */
    bool *is_matched;
    struct interned forking; /* the programs that have forked copies */
};

/* The processes that are alike. */
struct class {
    uint32_t largest;        /* of all the old ones, or IDMAP_NONE */
    VEC(uint32_t) unmatched; /* the old ones, largest first */
    size_t wanted, taken;    /* by the new ones */
    bool is_forked;
};

struct classes {
    struct interned keys;
    VEC(struct class) list;
};

static const struct process *process_at(const struct side *side, size_t index) {
    return &side->profile->processes.items[side->peaks->items[index].row];
}

static void classify(struct classes *classes, struct side *side, const struct side *other,
                     enum likeness likeness) {
    for (size_t i = 0; i < side->peaks->count; i++) {
        const struct process *process = process_at(side, i);
        /* Where a program forks in one run only, its copies' work is its own in the other. */
        bool is_forked = process->record.flags & PROCESS_FORKED &&
                         intern_find(&other->forking, process->program) != IDMAP_NONE;
        char *key = text_format("%d%s", is_forked, process->program);
        if (likeness != SAME_PROGRAM) text_append(&key, "/%d", process->record.rank);
        /* The command's first word is left out, as each build may be in a folder of its own. */
        if (likeness == SAME_COMMAND)
            text_append(&key, "%s", process->command + strcspn(process->command, " "));
        side->classes[i] = intern(&classes->keys, key);
        if (side->classes[i] == classes->list.count)
            VEC_PUSH(classes->list, (struct class){.largest = IDMAP_NONE, .is_forked = is_forked});
        free(key);
    }
}

static void match(struct side *older, struct side *newer, enum likeness likeness, uint32_t *found) {
    struct classes classes = {0};
    classify(&classes, older, newer, likeness);
    classify(&classes, newer, older, likeness);
    for (uint32_t i = 0; i < older->peaks->count; i++) {
        struct class *class = &classes.list.items[older->classes[i]];
        if (class->largest == IDMAP_NONE) class->largest = i;
        if (!older->is_matched[i]) VEC_PUSH(class->unmatched, i);
    }
    for (size_t i = 0; i < newer->peaks->count; i++)
        classes.list.items[newer->classes[i]].wanted += !newer->is_matched[i];
    for (size_t i = 0; i < newer->peaks->count; i++) {
        struct class *class = &classes.list.items[newer->classes[i]];
        if (newer->is_matched[i] || class->largest == IDMAP_NONE) continue;
        bool are_paired = class->wanted == class->unmatched.count && !class->is_forked;
        found[i] = are_paired ? class->unmatched.items[class->taken++] : class->largest;
        newer->is_matched[i] = true;
    }
    for (size_t i = 0; i < older->peaks->count; i++)
        older->is_matched[i] |= classes.list.items[older->classes[i]].wanted > 0;
    VEC_EACH(class, classes.list) VEC_FREE(class->unmatched);
    VEC_FREE(classes.list);
    interned_free(&classes.keys);
}

uint32_t *pairing_find(const struct profile *old_profile, const struct ranking *older,
                       const struct profile *new_profile, const struct ranking *newer) {
    struct side sides[] = {{.profile = old_profile, .peaks = older},
                           {.profile = new_profile, .peaks = newer}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        sides[i].classes = xcalloc(sides[i].peaks->count, sizeof(uint32_t));
        sides[i].is_matched = xcalloc(sides[i].peaks->count, sizeof(bool));
        for (size_t n = 0; n < sides[i].peaks->count; n++)
            if (process_at(&sides[i], n)->record.flags & PROCESS_FORKED)
                intern(&sides[i].forking, process_at(&sides[i], n)->program);
    }
    uint32_t *found = xcalloc(newer->count, sizeof *found); /* a new program gets the largest */
    for (enum likeness likeness = SAME_COMMAND; likeness <= SAME_PROGRAM; likeness++)
        match(&sides[0], &sides[1], likeness, found);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        free(sides[i].classes);
        free(sides[i].is_matched);
        interned_free(&sides[i].forking);
    }
    return found;
}
