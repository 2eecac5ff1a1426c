#include "features/churn/churn_advice.h"

#include "base/text.h"

enum { LARGEST_ON_STACK = 4096 };

#define OVERWRITE "each one replaces the last; overwrite that one, so that it keeps its block"

struct advice {
    char *text;
    bool removes_all; /* of the blocks */
};
#define CERTAIN(...) ((struct advice){text_format(__VA_ARGS__), true})
#define UNCERTAIN(...) ((struct advice){text_format(__VA_ARGS__), false})

static struct advice copy_advice(const struct churn *churn, const struct blocks *blocks) {
    const struct operation *operation = &blocks->operation;
    bool is_stored = blocks->is_passed_on || (blocks->owner && blocks->overlap);
    if (operation->container == CONTAINER_C_STRING && !blocks->linger)
        return is_stored ? UNCERTAIN("hand over or share the string instead of copying it")
                         : CERTAIN("use the string in place, or copy it into a reused buffer");
    if (blocks->use == COPY_UNUSED_KEY)
        return CERTAIN("look the key up by reference first, and copy it only to insert it");
    if (blocks->use == COPY_MEMBER)
        return UNCERTAIN("the copies become members of an object; move them in, or store %s",
                         operation->is_rust ? "references" : "views or references");
    if (is_stored) return UNCERTAIN("move or share it instead of copying it");
    if (blocks->linger) return UNCERTAIN(OVERWRITE);
    struct advice advice = operation->is_rust
                               ? CERTAIN("borrow it with & instead of cloning it")
                               : CERTAIN("%s it by const reference instead of copying it",
                                         blocks->owner ? "return" : "pass or bind");
    const struct profile *profile = churn->allocations.profile;
    uint32_t request = blocks_request(churn, blocks->main_path);
    if (request != churn->allocations.all->folding->sites[blocks->main_path]) {
        char *label = frame_label(profile, path_frame_id(profile, request));
        text_append(&advice.text, ", in %s", label);
        free(label);
    }
    text_append(&advice.text, ", if it is only read");
    return advice;
}

/* `owner` names the caller that frees them, or is NULL. */
static struct advice block_advice(const struct churn *churn, const struct blocks *blocks,
                                  const char *owner) {
    const struct profile *profile = churn->allocations.profile;
    uint32_t site = churn->allocations.all->folding->sites[blocks->main_path];
    enum language language = path_language(profile, blocks->main_path, site);
    uint64_t size = blocks_largest_size(churn, blocks);
    /* Without lines, this may be any container's code, inlined. */
    bool is_known =
        path_frame(profile, site)->line && (language == LANGUAGE_C || language == LANGUAGE_CPP);
    bool fits = size <= LARGEST_ON_STACK && !blocks->grow;
    if (blocks->remedy == REMEDY_LOCAL || (is_known && language == LANGUAGE_CPP && fits)) {
        if (!fits) return CERTAIN("make one outside the loop, and reuse it");
        if (owner) return CERTAIN("return it by value, or have %s keep it on its stack", owner);
        return CERTAIN("make it a local variable, on the stack");
    }
    if (!is_known) return (struct advice){0};
    if (fits && owner)
        return CERTAIN("have %s pass in a buffer of %ju bytes on its stack", owner,
                       (uintmax_t)size);
    if (fits) return CERTAIN("use a buffer of %ju bytes on the stack", (uintmax_t)size);
    if (owner) return CERTAIN("have %s keep one buffer, and pass it in to be reused", owner);
    return CERTAIN("allocate one buffer outside the loop, and reuse it");
}

static struct advice reuse_advice(const struct blocks *blocks, const char *owner) {
    const char *noun = blocks->operation.noun;
    const char *use = blocks->remedy == REMEDY_APPEND              ? "append to"
                      : blocks->operation.action == ACTION_COLLECT ? "extend"
                                                                   : "refill";
    if (owner)
        return CERTAIN("have %s keep one %s, and pass it in to clear() and %s", owner, noun, use);
    return CERTAIN("keep one %s outside the loop, and clear() and %s it", noun, use);
}

static struct advice format_advice(const struct churn *churn, const struct blocks *blocks) {
    if (blocks->operation.is_rust)
        return CERTAIN("write! into one String that you clear() and reuse");
    if (blocks->operation.container == CONTAINER_FORMATTED)
        return CERTAIN("call format_to, with one string that you clear() and reuse");
    if (blocks->operation.container == CONTAINER_STRING)
        return CERTAIN("format with std::to_chars, into a buffer on the stack");
    uint64_t size = blocks_largest_size(churn, blocks);
    if (size > LARGEST_ON_STACK)
        return CERTAIN("format with snprintf, into a buffer that is reused");
    return CERTAIN("format with snprintf, into a buffer of %ju bytes on the stack",
                   (uintmax_t)size);
}

/* For blocks that no one buffer can stand in for. */
static struct advice many_advice(const struct blocks *blocks) {
    if (blocks->remedy == REMEDY_BLOCK || blocks->remedy == REMEDY_LOCAL)
        return blocks->is_passed_on
                   ? UNCERTAIN("hand the blocks back for reuse, in place of freeing them")
                   : UNCERTAIN("take them from one array or pool that is reused");
    return UNCERTAIN("keep the %ss for the next round, or hold their contents in one",
                     blocks->operation.noun);
}

static struct advice advice_for(const struct churn *churn, const struct blocks *blocks,
                                const char *owner) {
    const struct operation *operation = &blocks->operation;
    char *without_lines = allocations_advise_lines(&churn->allocations, blocks->main_path);
    if (without_lines) return (struct advice){without_lines, false};
    switch (blocks->remedy) {
    case REMEDY_REFERENCE: return copy_advice(churn, blocks);
    case REMEDY_FUNCTION:
        return (struct advice){xstrdup("pass the callable by std::ref, or as a template parameter"),
                               !blocks->owner && !blocks->is_passed_on && !blocks->overlap};
    case REMEDY_NODES:
        return operation->is_rust
                   ? UNCERTAIN(
                         "entries have blocks of their own; use a Vec or HashMap, and reuse it")
                   : UNCERTAIN(
                         "each entry is a block; use a reused vector, or a std::pmr container");
    case REMEDY_ELEMENTS:
        return UNCERTAIN("the elements have blocks of their own; move them in, or store %s",
                         operation->is_rust ? "references" : "views or pointers");
    case REMEDY_OWN_BLOCKS:
        return UNCERTAIN("use a %s that is kept outside the loop in place of the %s",
                         operation->container == CONTAINER_STREAM ? "string" : "vector",
                         operation->noun);
    case REMEDY_DESTRUCTOR:
    case REMEDY_LIBRARY:
        return UNCERTAIN("the library allocates these; call it less often, or reuse its result");
    default: break;
    }
    if (blocks->grow && !churn->has_lifetimes)
        return UNCERTAIN("reserve its final size, or keep one outside the loop and reuse it");
    if (blocks->overlap && blocks->replace)
        return UNCERTAIN(
            "each one replaces an older one; overwrite that in place, so that it keeps its block");
    if (blocks->overlap || blocks->is_passed_on) return many_advice(blocks);
    if (blocks->linger && blocks->remedy != REMEDY_REUSE && blocks->remedy != REMEDY_APPEND &&
        !blocks->grow)
        return UNCERTAIN(OVERWRITE);
    /* The sum outlives the next, so it was assigned to a string, often one of its own terms. */
    if (blocks->linger && operation->action == ACTION_CONCATENATE)
        return CERTAIN("build the string in place with +=, instead of assigning a sum to it");
    switch (blocks->remedy) {
    case REMEDY_VIEW:
        return operation->action == ACTION_SUBSTRING
                   ? CERTAIN("take the part as a std::string_view")
                   : CERTAIN("use a std::string_view, or reuse one string kept outside the loop");
    case REMEDY_FORMAT: return format_advice(churn, blocks);
    case REMEDY_LINE:
        return operation->is_rust
                   ? CERTAIN("call read_line with one String that you clear(), in place of lines()")
                   : CERTAIN("keep getline's buffer between calls, and free it once");
    case REMEDY_BLOCK:
    case REMEDY_LOCAL: return block_advice(churn, blocks, owner);
    default: return reuse_advice(blocks, owner);
    }
}

void churn_advise(const struct churn *churn, const struct blocks *blocks, struct finding *finding) {
    const struct profile *profile = churn->allocations.profile;
    char *owner = blocks->owner
                      ? function_label(profile, path_frame(profile, blocks->owner)->function)
                      : NULL;
    struct advice advice = advice_for(churn, blocks, owner);
    /* Of a sampled heap, only the few blocks that happened to be sampled are known. */
    uint32_t marks = sums_marks(churn->allocations.all->by_path, 0);
    if (!churn->has_lifetimes && marks & METRIC_ESTIMATED) advice.removes_all = false;
    finding->advice = advice.text;
    finding->saving =
        (struct saving){.unit = UNIT_COUNT,
                        .amount = advice.removes_all ? blocks_saved_count(churn, blocks) : 0,
                        .of = blocks->all_allocations,
                        .marks = sums_marks(finding->sites->by_frame, 0)};
    free(owner);
}
