/* churn_advice.c: what would spare a place its short-lived blocks. That depends on what allocates
 * them, on which function frees them, and on how many are alive together. */
#include "base/text.h"
#include "features/churn/churn.h"

enum {
    LARGEST_ON_STACK = 4096,
    FEW_ALIVE = 2, /* a new one may be made before the last is freed */
};
static const double NEARLY_ALL = 0.9;

enum remedy {
    REMEDY_REUSE,  /* the container, cleared, keeps its block */
    REMEDY_APPEND, /* the same for a string that is put together */
    REMEDY_VIEW,
    REMEDY_REFERENCE,
    REMEDY_BLOCK,
    REMEDY_LOCAL,
    REMEDY_FORMAT,
    REMEDY_LINE,
    REMEDY_FUNCTION,
    /* The savings of the rest cannot be computed. */
    REMEDY_NODES,
    REMEDY_ELEMENTS,
    REMEDY_OWN_BLOCKS,
    REMEDY_LIBRARY,
    REMEDY_DESTRUCTOR,
    REMEDIES
};

/* The blocks at a place that one remedy suits. */
struct blocks {
    enum remedy remedy;
    struct operation operation; /* of the main path */
    uint32_t main_path;
    bool *paths;
    int64_t all_allocations;
    int64_t whole;     /* the short-lived blocks of all remedies */
    int64_t ended;     /* and those that are churn */
    uint32_t owner;    /* the node of a caller that frees them; 0 if it is the place's function */
    bool is_passed_on; /* no one function allocates and frees them */
    bool overlap, grow;
};

static enum remedy string_remedy(const struct operation *operation) {
    if (operation->action == ACTION_FORMAT) return REMEDY_FORMAT;
    if (operation->is_rust) return REMEDY_REUSE;
    return operation->action == ACTION_FILL ? REMEDY_APPEND : REMEDY_VIEW;
}

static enum remedy remedy_for(const struct operation *operation) {
    if (operation->action == ACTION_COPY) return REMEDY_REFERENCE;
    if (operation->action == ACTION_DESTROY) return REMEDY_DESTRUCTOR;
    switch (operation->container) {
    case CONTAINER_PLAIN: return REMEDY_BLOCK;
    case CONTAINER_VECTOR: return REMEDY_REUSE;
    case CONTAINER_STRING: return string_remedy(operation);
    case CONTAINER_HASH_TABLE: return operation->is_rust ? REMEDY_REUSE : REMEDY_NODES;
    case CONTAINER_NODES: return REMEDY_NODES;
    case CONTAINER_DEQUE:
    case CONTAINER_STREAM: return REMEDY_OWN_BLOCKS;
    case CONTAINER_BOX: return REMEDY_LOCAL;
    case CONTAINER_FUNCTION: return REMEDY_FUNCTION;
    case CONTAINER_C_STRING: return REMEDY_FORMAT;
    case CONTAINER_LINE: return REMEDY_LINE;
    case CONTAINER_ELEMENT: return REMEDY_ELEMENTS;
    default: return REMEDY_LIBRARY;
    }
}

/* Where the program asks for the block: its site, or the caller of its own copy constructor. */
static uint32_t request_of(const struct churn *churn, uint32_t path) {
    const struct allocations *allocations = &churn->allocations;
    uint32_t site = allocations->all->folding->sites[path];
    struct operation operation = operation_at(allocations->operations, path);
    bool is_own_copy = operation.action == ACTION_COPY && operation.call && operation.call <= site;
    return is_own_copy ? path_parent(allocations->profile, operation.call) : site;
}

static uint32_t request_place(const struct churn *churn, uint32_t path) {
    const struct profile *profile = churn->allocations.profile;
    return frame_place(profile, path_frame_id(profile, request_of(churn, path)));
}

/* A copy constructor of the program's own has a line for each member. There, the paths that count
 * are all those of the line that asks for the most copies. */
static struct ranking paths_at(const struct churn *churn, uint32_t place) {
    struct ranking paths = allocations_around(&churn->allocations, place);
    uint32_t main_path = 0;
    VEC_EACH(path, paths)
        if (churn->ended[path->row] > churn->ended[main_path]) main_path = path->row;
    uint32_t request = request_place(churn, main_path);
    if (request == allocations_place(&churn->allocations, main_path)) return paths;
    paths.count = 0;
    VEC_EACH(path, churn->allocations.all->paths)
        if (request_place(churn, path->row) == request) VEC_PUSH(paths, *path);
    return paths;
}

static struct blocks blocks_at(const struct churn *churn, uint32_t place, bool *covered) {
    const struct allocations *allocations = &churn->allocations;
    struct ranking paths = paths_at(churn, place);
    struct blocks blocks = {.paths = xcalloc(allocations->profile->paths.nodes.count, 1)};
    enum remedy *remedies = xcalloc(paths.count, sizeof *remedies);
    int64_t weights[REMEDIES] = {0};
    uint32_t main_paths[REMEDIES] = {0};
    for (size_t i = 0; i < paths.count; i++) {
        uint32_t path = paths.items[i].row;
        struct operation operation = operation_at(allocations->operations, path);
        enum remedy remedy = remedies[i] = remedy_for(&operation);
        weights[remedy] += churn->ended[path];
        if (churn->ended[path] > churn->ended[main_paths[remedy]]) main_paths[remedy] = path;
        if (weights[remedy] > weights[blocks.remedy]) blocks.remedy = remedy;
        blocks.all_allocations += paths.items[i].value;
        blocks.whole += churn->short_lived[path];
        blocks.ended += churn->ended[path];
        covered[allocations_place(allocations, path)] = true;
    }
    /* A view will not do for a string that is then added to, and appending does for its parts. A
     * copy that is not made is not destroyed either. */
    if (blocks.remedy == REMEDY_VIEW && weights[REMEDY_APPEND]) blocks.remedy = REMEDY_APPEND;
    for (size_t i = 0; i < paths.count; i++)
        blocks.paths[paths.items[i].row] =
            remedies[i] == blocks.remedy ||
            (remedies[i] == REMEDY_VIEW && blocks.remedy == REMEDY_APPEND) ||
            (remedies[i] == REMEDY_DESTRUCTOR && blocks.remedy == REMEDY_REFERENCE);
    blocks.main_path = main_paths[blocks.remedy];
    blocks.operation = operation_at(allocations->operations, blocks.main_path);
    free(remedies);
    VEC_FREE(paths);
    return blocks;
}

/* The node of the innermost call that both paths are within, as it is on `path`; or 0. A function
 * that ends by jumping to free has no frame, and the free seems to be its caller's call of it. */
static uint32_t common_call(const struct profile *profile, uint32_t path, uint32_t freed_at) {
    while (freed_at && text_starts(path_function(profile, freed_at)->name, "operator delete"))
        freed_at = path_parent(profile, freed_at);
    uint32_t leaf = freed_at;
    uint32_t below[2] = {0};
    while (path != freed_at) { /* a node's id is above its parent's */
        uint32_t *deeper = path > freed_at ? &path : &freed_at;
        below[deeper == &freed_at] = *deeper;
        *deeper = path_parent(profile, *deeper);
    }
    bool is_same_call =
        below[0] && below[1] &&
        path_frame(profile, below[0])->function == path_frame(profile, below[1])->function;
    return below[0] && (is_same_call || path == leaf) ? below[0] : path;
}

static void read_lifetimes(const struct churn *churn, struct blocks *blocks) {
    const struct profile *profile = churn->allocations.profile;
    const struct folding *folding = churn->allocations.all->folding;
    int64_t *by_owner = xcalloc(profile->functions.count, sizeof *by_owner);
    double all = 0;
    double local = 0;
    double grown = 0;
    VEC_EACH(row, churn->allocations.lifetimes) {
        if (!blocks->paths[row->path] || row->lifetime >= SHORT_LIFETIME_CLASSES) continue;
        blocks->overlap |= row->alive > FEW_ALIVE && churn->ended[row->path] >= blocks->whole / 20;
        bool is_outgrown = allocations_were_outgrown(&churn->allocations, row);
        if (is_outgrown) grown += (double)row->count;
        if (is_outgrown || !row->freed_at) continue;
        all += (double)row->count;
        uint32_t request = request_of(churn, row->path);
        uint32_t owner = common_call(profile, row->path, row->freed_at);
        if (owner >= request) {
            local += (double)row->count;
        } else if (owner && folding->roles[path_frame_id(profile, owner)] == ROLE_OWN) {
            int64_t *count = &by_owner[path_frame(profile, owner)->function];
            *count += row->count;
            if (*count >= by_owner[path_frame(profile, blocks->owner)->function])
                blocks->owner = owner;
        }
    }
    double by_callers = 0;
    for (size_t i = 0; i < profile->functions.count; i++) by_callers += (double)by_owner[i];
    blocks->grow = grown > (1 - NEARLY_ALL) * all;
    blocks->is_passed_on = local + by_callers < NEARLY_ALL * all;
    if (local >= NEARLY_ALL * all || blocks->is_passed_on) blocks->owner = 0;
    free(by_owner);
}

/* With temp_count alone, only what allocated them tells whether they may be steps of growth. */
static bool may_grow(const struct profile *profile, const struct blocks *blocks) {
    const uint32_t resizing =
        ALLOCATOR_BIT(ALLOCATOR_REALLOC) | ALLOCATOR_BIT(ALLOCATOR_REALLOCARRAY);
    if (blocks->remedy == REMEDY_BLOCK)
        return path_frame(profile, blocks->main_path)->allocators & resizing;
    return blocks->remedy == REMEDY_APPEND || blocks->remedy == REMEDY_LINE ||
           (blocks->remedy == REMEDY_REUSE && blocks->operation.action != ACTION_CREATE);
}

/* The upper end of their largest size class. */
static uint64_t largest_size(const struct churn *churn, const struct blocks *blocks) {
    struct selection selection = *churn->allocations.report->selection;
    selection.paths = blocks->paths;
    const struct metric *metric = sums_metric(churn->allocations.all->by_path, 0);
    struct sums *sums = sums_gather(&selection, &metric, 1, BY_SIZE_CLASS);
    size_t top = SIZE_CLASSES - 1;
    while (top && sums_is_empty(sums, top)) top--;
    sums_free(sums);
    return UINT64_C(8) << top;
}

/* The advice changes every allocation that a call makes, so it saves a known number only for the
 * calls whose blocks are nearly all short-lived. 0 unless those are nearly all of them. */
static int64_t saved_count(const struct churn *churn, const struct blocks *blocks) {
    const struct sites *all = churn->allocations.all;
    struct idmap ids = {0};
    struct counts {
        double made, short_lived, local;
    } *calls = xcalloc(all->paths.count, sizeof *calls);
    VEC_EACH(path, all->paths) {
        if (!blocks->paths[path->row]) continue;
        struct counts *call = &calls[idmap_add(&ids, all->folding->sites[path->row], ids.count)];
        call->made += (double)path->value;
        call->short_lived += (double)churn->short_lived[path->row];
    }
    /* A large copy outlasts the limit of a short life, and a reference saves all of it. */
    VEC_EACH(row, churn->allocations.lifetimes) {
        uint32_t id = idmap_find(&ids, all->folding->sites[row->path]);
        if (blocks->remedy == REMEDY_REFERENCE && blocks->overlap && blocks->paths[row->path] &&
            id != IDMAP_NONE && calls[id].short_lived && row->lifetime >= SHORT_LIFETIME_CLASSES &&
            row->freed_at &&
            common_call(churn->allocations.profile, row->path, row->freed_at) >=
                request_of(churn, row->path))
            calls[id].local += (double)row->count;
    }
    double saved = 0;
    double short_lived = 0;
    for (const struct counts *call = calls; call < calls + ids.count; call++) {
        short_lived += call->short_lived;
        if (call->short_lived + call->local >= NEARLY_ALL * call->made)
            saved += call->short_lived + call->local;
    }
    free(calls);
    idmap_free(&ids);
    return saved >= NEARLY_ALL * short_lived && saved < 0x1p62 ? (int64_t)saved : 0;
}

struct advice {
    char *text;
    bool removes_all; /* of the blocks */
};
#define CERTAIN(...) ((struct advice){text_format(__VA_ARGS__), true})
#define UNCERTAIN(...) ((struct advice){text_format(__VA_ARGS__), false})

static struct advice copy_advice(const struct churn *churn, const struct blocks *blocks) {
    const struct operation *operation = &blocks->operation;
    bool is_stored = blocks->is_passed_on || (blocks->owner && blocks->overlap);
    if (operation->container == CONTAINER_C_STRING)
        return is_stored ? UNCERTAIN("hand over or share the string instead of copying it")
                         : CERTAIN("use the string in place, or copy it into a reused buffer");
    if (is_stored) return UNCERTAIN("move or share it instead of copying it");
    struct advice advice = operation->is_rust
                               ? CERTAIN("borrow it with & instead of cloning it")
                               : CERTAIN("%s it by const reference instead of copying it",
                                         blocks->owner ? "return" : "pass or bind");
    const struct profile *profile = churn->allocations.profile;
    uint32_t request = request_of(churn, blocks->main_path);
    if (request != churn->allocations.all->folding->sites[blocks->main_path]) {
        char *label = frame_label(profile, path_frame_id(profile, request));
        text_append(&advice.text, ", in %s", label);
        free(label);
    }
    return advice;
}

/* `owner` names the caller that frees them, or is NULL. */
static struct advice block_advice(const struct churn *churn, const struct blocks *blocks,
                                  const char *owner) {
    const struct profile *profile = churn->allocations.profile;
    uint32_t site = churn->allocations.all->folding->sites[blocks->main_path];
    enum language language = path_language(profile, blocks->main_path, site);
    uint64_t size = largest_size(churn, blocks);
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
    if (blocks->operation.container == CONTAINER_STRING)
        return CERTAIN("format with std::to_chars, into a buffer on the stack");
    uint64_t size = largest_size(churn, blocks);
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
    if (blocks->overlap || blocks->is_passed_on) return many_advice(blocks);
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

void churn_advise(const struct churn *churn, struct finding *finding, bool *covered) {
    const struct profile *profile = churn->allocations.profile;
    struct blocks blocks = blocks_at(churn, finding->frame, covered);
    finding->value = blocks.whole;
    finding->stake = stake_of(UNIT_COUNT, blocks.ended);
    if (churn->has_lifetimes)
        read_lifetimes(churn, &blocks);
    else
        blocks.grow = may_grow(profile, &blocks);
    char *owner =
        blocks.owner ? function_label(profile, path_frame(profile, blocks.owner)->function) : NULL;
    struct advice advice = advice_for(churn, &blocks, owner);
    finding->advice = advice.text;
    int64_t saved = advice.removes_all ? saved_count(churn, &blocks) : 0;
    /* Without lines, the same statement may have made others of the function's blocks. */
    if (!profile->frames.items[finding->frame].line &&
        (double)saved < NEARLY_ALL * (double)blocks.whole)
        saved = 0;
    finding->saving = (struct saving){.unit = UNIT_COUNT,
                                      .amount = saved,
                                      .of = blocks.all_allocations,
                                      .marks = sums_marks(finding->sites->by_frame, 0)};
    free(owner);
    free(blocks.paths);
}
