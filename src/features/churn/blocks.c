#include "features/churn/blocks.h"

#include "base/text.h"

enum { FEW_ALIVE = 2 }; /* a new one may be made before the last is freed */
static const double NEARLY_ALL = 0.9;

static enum remedy string_remedy(const struct operation *operation) {
    if (operation->action == ACTION_FORMAT) return REMEDY_FORMAT;
    if (operation->is_rust) return REMEDY_REUSE;
    bool appends = operation->action == ACTION_FILL || operation->action == ACTION_CONCATENATE;
    return appends ? REMEDY_APPEND : REMEDY_VIEW;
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
    case CONTAINER_FORMATTED:
    case CONTAINER_C_STRING: return REMEDY_FORMAT;
    case CONTAINER_LINE: return REMEDY_LINE;
    case CONTAINER_ELEMENT: return REMEDY_ELEMENTS;
    default: return REMEDY_LIBRARY;
    }
}

uint32_t blocks_request(const struct churn *churn, uint32_t path) {
    const struct allocations *allocations = &churn->allocations;
    uint32_t site = allocations->all->folding->sites[path];
    struct operation operation = operation_at(allocations->operations, path);
    bool is_own_copy = operation.action == ACTION_COPY && operation.call && operation.call <= site;
    return is_own_copy ? path_parent(allocations->profile, operation.call) : site;
}

static uint32_t request_place(const struct churn *churn, uint32_t path) {
    const struct profile *profile = churn->allocations.profile;
    return frame_place(profile, path_frame_id(profile, blocks_request(churn, path)));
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

struct common_call {
    uint32_t node;    /* on the path of the allocation; 0 if there is none */
    bool frees_first; /* it frees on an earlier line than it allocates */
};

/* The innermost call that both paths are within. A function that ends by jumping to free has no
 * frame, and the free seems to be its caller's call of it. */
static struct common_call common_call(const struct profile *profile, const struct lifetime *row) {
    uint32_t path = row->path;
    uint32_t freed_at = row->freed_at;
    while (freed_at && text_starts(path_function(profile, freed_at)->name, "operator delete"))
        freed_at = path_parent(profile, freed_at);
    uint32_t leaf = freed_at;
    uint32_t below[2] = {0};
    while (path != freed_at) { /* a node's id is above its parent's */
        uint32_t *deeper = path > freed_at ? &path : &freed_at;
        below[deeper == &freed_at] = *deeper;
        *deeper = path_parent(profile, *deeper);
    }
    const struct frame *made = path_frame(profile, below[0]);
    const struct frame *freed = path_frame(profile, below[1]);
    if (below[0] && below[1] && made->function == freed->function)
        return (struct common_call){below[0], made->file == freed->file && freed->line &&
                                                  freed->line < made->line};
    return (struct common_call){below[0] && path == leaf ? below[0] : path, false};
}

static void read_lifetimes(const struct churn *churn, struct blocks *blocks) {
    const struct profile *profile = churn->allocations.profile;
    const struct folding *folding = churn->allocations.all->folding;
    int64_t *by_owner = xcalloc(profile->functions.count, sizeof *by_owner);
    double all = 0;
    double local = 0;
    double grown = 0;
    double lingering = 0;
    double on_same_line = 0;
    double uses[COPY_USES] = {0};
    uint32_t alive = 0;
    VEC_EACH(row, churn->allocations.lifetimes) {
        if (!blocks->paths[row->path] || row->lifetime >= SHORT_LIFETIME_CLASSES) continue;
        if (row->alive > alive && churn->ended[row->path] >= blocks->whole / 20) alive = row->alive;
        bool is_outgrown = allocations_were_outgrown(&churn->allocations, row);
        if (is_outgrown) grown += (double)row->count;
        if (is_outgrown || !row->freed_at) continue;
        all += (double)row->count;
        if (blocks->remedy == REMEDY_REFERENCE)
            uses[operation_copy_use(churn->allocations.operations, row->path, row->freed_at)] +=
                (double)row->count;
        uint32_t request = blocks_request(churn, row->path);
        struct common_call call = common_call(profile, row);
        uint32_t owner = call.node;
        if (allocations_place(&churn->allocations, row->freed_at) ==
            allocations_place(&churn->allocations, row->path))
            on_same_line += (double)row->count;
        if (call.frees_first) lingering += (double)row->count;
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
    blocks->overlap = alive > FEW_ALIVE;
    /* A destructor may be given its statement's first line, and one copy may have two blocks. */
    bool is_freed_by_hand = blocks->operation.container == CONTAINER_PLAIN ||
                            blocks->operation.container == CONTAINER_C_STRING;
    blocks->linger = (is_freed_by_hand && 2 * lingering > all) ||
                     (alive == FEW_ALIVE && blocks->remedy != REMEDY_REFERENCE);
    blocks->replace = 2 * on_same_line > all && 2 * blocks->whole < blocks->all_allocations;
    blocks->grow = grown > (1 - NEARLY_ALL) * all;
    if (uses[COPY_MEMBER] > (1 - NEARLY_ALL) * all) blocks->use = COPY_MEMBER;
    if (uses[COPY_UNUSED_KEY] > NEARLY_ALL * all) blocks->use = COPY_UNUSED_KEY;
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

uint64_t blocks_largest_size(const struct churn *churn, const struct blocks *blocks) {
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
int64_t blocks_saved_count(const struct churn *churn, const struct blocks *blocks) {
    const struct sites *all = churn->allocations.all;
    struct idmap ids = {0};
    struct counts {
        double made, short_lived, local;
        uint32_t freed_in; /* the site that frees most of the short-lived ones */
        int64_t most_freed;
    } *calls = xcalloc(all->paths.count, sizeof *calls);
    VEC_EACH(path, all->paths) {
        if (!blocks->paths[path->row]) continue;
        struct counts *call = &calls[idmap_add(&ids, all->folding->sites[path->row], ids.count)];
        call->made += (double)path->value;
        call->short_lived += (double)churn->short_lived[path->row];
    }
    VEC_EACH(row, churn->allocations.lifetimes) {
        if (!blocks->paths[row->path] || row->lifetime >= SHORT_LIFETIME_CLASSES) continue;
        uint32_t id = idmap_find(&ids, all->folding->sites[row->path]);
        if (id == IDMAP_NONE || row->count <= calls[id].most_freed) continue;
        calls[id].most_freed = row->count;
        calls[id].freed_in = all->folding->sites[row->freed_at];
    }
    /* A large copy outlasts the limit of a short life, and a reference saves all of it. Blocks that
     * are freed elsewhere were kept on purpose. */
    VEC_EACH(row, churn->allocations.lifetimes) {
        uint32_t id = idmap_find(&ids, all->folding->sites[row->path]);
        if (blocks->remedy == REMEDY_REFERENCE && blocks->overlap && blocks->paths[row->path] &&
            id != IDMAP_NONE && calls[id].short_lived && row->lifetime >= SHORT_LIFETIME_CLASSES &&
            row->freed_at && all->folding->sites[row->freed_at] == calls[id].freed_in &&
            common_call(churn->allocations.profile, row).node >= blocks_request(churn, row->path))
            calls[id].local += (double)row->count;
    }
    double saved = 0;
    double short_lived = 0;
    for (const struct counts *call = calls; call < calls + ids.count; call++) {
        short_lived += call->short_lived;
        if (blocks->use == COPY_UNUSED_KEY)
            saved += call->short_lived;
        else if (call->short_lived + call->local >= NEARLY_ALL * call->made)
            saved += call->short_lived + call->local;
    }
    free(calls);
    idmap_free(&ids);
    /* Without lines, the same statement may have made others of the function's blocks. */
    uint32_t place = allocations_place(&churn->allocations, blocks->main_path);
    if (!churn->allocations.profile->frames.items[place].line) short_lived = (double)blocks->whole;
    return saved >= NEARLY_ALL * short_lived && saved < 0x1p62 ? (int64_t)saved : 0;
}

struct blocks blocks_read(const struct churn *churn, uint32_t place, bool *covered) {
    struct blocks blocks = blocks_at(churn, place, covered);
    if (churn->has_lifetimes)
        read_lifetimes(churn, &blocks);
    else
        blocks.grow = may_grow(churn->allocations.profile, &blocks);
    return blocks;
}
