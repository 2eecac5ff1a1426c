/* paths.c: the nodes of an image, or the paths of a merged file, become the profile's paths. */
#include "model/load/steps.h"
#include "store/jit.h"

enum { MAX_PATHS = 1 << 26, LOOK_AHEAD = 16 };

/* Marks a label that is a known address, and not yet a frame. */
#define UNNAMED_LABEL (UINT32_C(1) << 31)
#define NO_BINARY UINT32_MAX
#define RUNTIME_BINARY (UINT32_MAX - 1)

/* The labels that one of the image's frames stands for, outermost first. */
struct expansion {
    uint32_t first; /* the label itself, if there is just one */
    uint8_t count;
    bool made : 1, is_code : 1, has_no_rule : 1, partial : 1, scanned : 1;
    bool needs_caller : 1; /* for loader_extend_path */
};

struct translation {
    struct loader *loader;
    struct image *image;
    uint32_t *binaries; /* for each of the image's modules */
    size_t module_count;
    const struct frame_record *frames;
    uint32_t *addresses; /* for each of the image's frames: its known address plus one, or 0 */
    bool *leads_to_site; /* for each of them too */
    struct idmap twins;  /* from a node to the address that was chosen for it */
};

static void add_modules(struct translation *translation) {
    struct loader *loader = translation->loader;
    struct image *image = translation->image;
    const struct module_record *records =
        IMAGE_RECORDS(image, TABLE_MODULES, &translation->module_count);
    translation->binaries = xcalloc(translation->module_count + 1, sizeof *translation->binaries);
    for (uint32_t i = 1; i < translation->module_count; i++) {
        translation->binaries[i] = NO_BINARY;
        if (!records[i].path) continue;
        uint32_t binary = names_binary(loader->names, image, i);
        uint32_t module =
            loader_module(loader, image_string(image, records[i].path), records[i].flags,
                          loader->names_later ? NAMES_FULL : names_quality(loader->names, binary));
        uint32_t known = loader_binary(loader, module, binary);
        translation->binaries[i] = records[i].flags & MODULE_RUNTIME ? RUNTIME_BINARY : known;
    }
}

static uint32_t binary_of(const struct translation *translation,
                          const struct frame_record *record) {
    return record->module && record->module < translation->module_count
               ? translation->binaries[record->module]
               : NO_BINARY;
}

/* Frames are first used in about their order. Two steps fetch what later ones will look up. */
__attribute__((always_inline)) static inline void
prefetch_addresses(const struct translation *translation, const struct frame_record *later) {
    const struct loader *loader = translation->loader;
    const struct frame_record *sooner = later - LOOK_AHEAD / 2;
    uint32_t binary = binary_of(translation, later);
    if (binary < RUNTIME_BINARY)
        idmap_prefetch(&loader->binaries.items[binary].addresses, later->address);
    binary = binary_of(translation, sooner);
    if (binary >= RUNTIME_BINARY) return;
    uint32_t id = idmap_find(&loader->binaries.items[binary].addresses, sooner->address);
    if (id != IDMAP_NONE) __builtin_prefetch(&loader->addresses.items[id]);
}

static void expand_address(struct translation *translation, const struct frame_record *record,
                           struct expansion *expansion) {
    struct loader *loader = translation->loader;
    uint32_t binary = binary_of(translation, record);
    bool leads_to_site = translation->leads_to_site[record - translation->frames];
    if (binary == RUNTIME_BINARY) {
        expansion->count = 0;
    } else if (binary == NO_BINARY) {
        const char *name = record->module ? NULL : jit_name(translation->image, record->address);
        struct source_frame source = {
            .function = name ? intern_text(&loader->profile->strings, name) : NULL};
        expansion->first = loader_source_frame(loader, 0, record, &source, false);
        if (leads_to_site && record->flags & FRAME_RETURN)
            loader_note_call(loader, expansion->first, (uint32_t)record->address);
    } else if (loader->names_later) {
        uint32_t id = loader_address(loader, binary, record);
        if (leads_to_site) loader_note_way_to_site(loader, id);
        translation->addresses[record - translation->frames] = id + 1;
        expansion->first = UNNAMED_LABEL | id;
    } else {
        uint32_t id = loader_address(loader, binary, record);
        if (leads_to_site) loader_note_way_to_site(loader, id);
        const struct known_address *address = loader_name_address(loader, id);
        translation->addresses[record - translation->frames] = id + 1;
        expansion->needs_caller =
            address->twin_count || address->is_system_call || address->is_operator_new;
        expansion->count = address->frame_count;
        expansion->first = address->frame_count > 1
                               ? address->first_frame
                               : loader->address_frames.items[address->first_frame];
    }
}

static void expand_name(struct translation *translation, const struct frame_record *record,
                        struct expansion *expansion) {
    struct loader *loader = translation->loader;
    struct interned *strings = &loader->profile->strings;
    const char *name = image_string(translation->image, record->name);
    struct function function = {.name_id = intern(strings, *name ? name : "<unnamed>"),
                                .kind = record->kind == FRAME_LOGICAL ? FRAME_LOGICAL
                                                                      : FRAME_SYNTHETIC};
    uint32_t file = intern(strings, image_string(translation->image, record->file));
    expansion->first =
        loader_frame(loader, loader_function(loader, function), file, record->line, false, 0);
    expansion->partial = strcmp(name, FRAME_NAME_PARTIAL) == 0;
    expansion->scanned = strcmp(name, FRAME_NAME_SCANNED) == 0;
}

static struct expansion expand(struct translation *translation, const struct frame_record *record) {
    struct expansion expansion = {.count = 1,
                                  .made = true,
                                  .is_code = record->kind == FRAME_CODE,
                                  .has_no_rule = record->flags & FRAME_NO_RULE};
    bool is_address = record->kind == FRAME_CODE || record->kind == FRAME_DATA;
    (is_address ? expand_address : expand_name)(translation, record, &expansion);
    return expansion;
}

static inline struct stack_shape shape_within(struct stack_shape shape, struct expansion expansion,
                                              uint32_t address) {
    if (expansion.count || expansion.needs_caller) shape.address = address;
    if (expansion.has_no_rule || expansion.scanned || expansion.partial) {
        shape.recovered += shape.depth && expansion.has_no_rule && shape.recovered < UINT16_MAX;
        shape.scanned += expansion.scanned && shape.scanned < UINT16_MAX;
        shape.partial |= expansion.partial;
    }
    shape.depth += expansion.is_code;
    return shape;
}

static uint32_t extend_by_caller(struct translation *translation, const struct node_record *nodes,
                                 uint32_t node, uint32_t path) {
    uint32_t parent = nodes[node].parent;
    uint32_t caller = idmap_find(&translation->twins, parent);
    if (parent && caller == IDMAP_NONE) caller = translation->addresses[nodes[parent].frame] - 1;
    uint32_t address = translation->addresses[nodes[node].frame] - 1;
    path = loader_extend_path(translation->loader, path, caller, &address);
    idmap_add(&translation->twins, node, address);
    return path;
}

/* For each of the image's frames. The caller frees the result. */
static bool *find_ways_to_sites(struct image *image, size_t frame_count) {
    size_t count;
    size_t block_count;
    const struct node_record *nodes = IMAGE_RECORDS(image, TABLE_NODES, &count);
    const struct site_block_record *blocks = IMAGE_RECORDS(image, TABLE_SITES, &block_count);
    bool *has_site = xcalloc(count, sizeof *has_site);
    bool *frames = xcalloc(frame_count, sizeof *frames);
    for (size_t i = 0; i < block_count * SITES_PER_BLOCK; i++) {
        uint32_t node = blocks[i / SITES_PER_BLOCK].sites[i % SITES_PER_BLOCK].node;
        if (node < count) has_site[node] = true;
    }
    for (size_t id = count; id-- > 1;) {
        if (!has_site[id] || nodes[id].parent >= id || nodes[id].frame >= frame_count) continue;
        has_site[nodes[id].parent] = frames[nodes[id].frame] = true;
    }
    free(has_site);
    return frames;
}

struct stack_shape *loader_add_paths(struct loader *loader, struct process *process) {
    struct translation translation = {.loader = loader, .image = process->image};
    add_modules(&translation);
    size_t frame_count;
    size_t count;
    const struct frame_record *frames = IMAGE_RECORDS(process->image, TABLE_FRAMES, &frame_count);
    const struct node_record *nodes = IMAGE_RECORDS(process->image, TABLE_NODES, &count);
    translation.frames = frames;
    translation.leads_to_site = find_ways_to_sites(process->image, frame_count);
    translation.addresses = xcalloc(frame_count, sizeof *translation.addresses);
    struct expansion *expansions = xcalloc(frame_count, sizeof *expansions);
    struct stack_shape *shapes = xcalloc(count + 1, sizeof *shapes);
    uint32_t *paths = process->paths = xcalloc(count + 1, sizeof *paths);
    process->node_count = count;
    struct labelled_tree *tree = &loader->profile->paths;
    VEC_RESERVE(tree->nodes, count);

    uint32_t place = 0;
    for (uint32_t id = 1; id < count; id++) {
        struct node_record node = nodes[id];
        struct node_record later = nodes[id + LOOK_AHEAD < count ? id + LOOK_AHEAD : id];
        if (later.parent < id && later.frame < frame_count)
            tree_prefetch(tree, paths[later.parent], expansions[later.frame].first);
        paths[id] = IDMAP_NONE;
        if (!node.frame || node.frame >= frame_count || node.parent >= id ||
            paths[node.parent] == IDMAP_NONE || tree->nodes.count > MAX_PATHS)
            continue;
        if (!expansions[node.frame].made) {
            if (!frames[node.frame].kind) continue;
            if (node.frame + LOOK_AHEAD < frame_count)
                prefetch_addresses(&translation, &frames[node.frame + LOOK_AHEAD]);
            expansions[node.frame] = expand(&translation, &frames[node.frame]);
        }
        struct expansion expansion = expansions[node.frame];
        uint32_t path = paths[node.parent];
        if (expansion.needs_caller) {
            path = extend_by_caller(&translation, nodes, id, path);
            expansion.count = 0;
        }
        if (expansion.count == 1) path = tree_child_in_order(tree, path, expansion.first, &place);
        for (size_t i = 0; expansion.count > 1 && i < expansion.count; i++)
            path = tree_child_in_order(tree, path,
                                       loader->address_frames.items[expansion.first + i], &place);
        paths[id] = path;
        shapes[id] =
            shape_within(shapes[node.parent], expansion, translation.addresses[node.frame]);
    }
    free(expansions);
    free(translation.binaries);
    free(translation.addresses);
    free(translation.leads_to_site);
    idmap_free(&translation.twins);
    return shapes;
}

uint32_t *loader_name_paths(struct loader *loader) {
    struct profile *profile = loader->profile;
    loader->names_later = false;
    VEC_EACH(binary, loader->binaries)
        loader_module(loader, profile->modules.items[binary->module].path, 0,
                      names_quality(loader->names, binary->binary));
    struct labelled_tree unnamed = profile->paths;
    idmap_free(&unnamed.later_children);
    tree_init(&profile->paths);
    uint32_t *paths = xcalloc(unnamed.nodes.count, sizeof *paths);
    uint32_t *addresses = xcalloc(unnamed.nodes.count, sizeof *addresses);
    addresses[0] = IDMAP_NONE;
    for (size_t id = 1; id < unnamed.nodes.count; id++) {
        const struct tree_node *node = &unnamed.nodes.items[id];
        if (node->label & UNNAMED_LABEL) {
            addresses[id] = node->label & ~UNNAMED_LABEL;
            bool is_allocation = loader_name_address(loader, addresses[id])->is_allocation;
            paths[id] = loader_extend_path(loader, paths[node->parent], addresses[node->parent],
                                           &addresses[id]);
            if (is_allocation) loader_note_allocation(loader, paths[id], addresses[id]);
        } else {
            addresses[id] = IDMAP_NONE;
            paths[id] = tree_child(&profile->paths, paths[node->parent], node->label);
        }
    }
    free(addresses);
    tree_free(&unnamed);
    return paths;
}

/* Returns the profile's id for each frame. */
static uint32_t *add_merged_frames(struct loader *loader, const struct merged *merged) {
    struct interned *strings = &loader->profile->strings;
    uint32_t *modules = xcalloc(merged->modules.count, sizeof *modules);
    uint32_t *functions = xcalloc(merged->functions.count, sizeof *functions);
    uint32_t *frames = xcalloc(merged->frames.count, sizeof *frames);
    for (size_t id = 1; id < merged->modules.count; id++) {
        const struct merged_module_record *module = &merged->modules.items[id];
        modules[id] = loader_module(loader, merged_string(merged, module->path), module->flags,
                                    module->quality);
    }
    for (size_t id = 1; id < merged->functions.count; id++) {
        const struct merged_function_record *record = &merged->functions.items[id];
        struct function function = {.name_id = intern(strings, merged_string(merged, record->name)),
                                    .module = modules[record->module],
                                    .kind = record->kind,
                                    .unnamed = record->unnamed};
        functions[id] = loader_function(loader, function);
    }
    for (size_t id = 1; id < merged->frames.count; id++) {
        const struct merged_frame_record *frame = &merged->frames.items[id];
        frames[id] = loader_frame(loader, functions[frame->function],
                                  intern(strings, merged_string(merged, frame->file)), frame->line,
                                  frame->inlined, frame->overload);
        loader_note_version(loader, frames[id], frame->version);
        loader->profile->frames.items[frames[id]].allocators |= frame->allocators;
        loader->profile->frames.items[frames[id]].element_size = frame->element_size;
    }
    VEC_EACH(linkage, merged->linkages)
        loader_note_linkage(loader, frames[linkage->frame],
                            intern(strings, merged_string(merged, linkage->text)));
    free(modules);
    free(functions);
    return frames;
}

uint32_t *loader_add_merged_paths(struct loader *loader, const struct merged *merged) {
    uint32_t *frames = add_merged_frames(loader, merged);
    VEC_EACH(call, merged->calls) loader_note_call(loader, frames[call->frame], call->address);
    uint32_t *paths = xcalloc(merged->paths.count, sizeof *paths);
    for (size_t id = 1; id < merged->paths.count; id++) {
        struct node_record path = merged->paths.items[id];
        paths[id] = tree_child(&loader->profile->paths, paths[path.parent], frames[path.frame]);
    }
    free(frames);
    return paths;
}
