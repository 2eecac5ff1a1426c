/* frames.c: modules, functions and frames, and the frames that an address stands for. */
#include <inttypes.h>

#include "base/text.h"
#include "format/hash.h"
#include "model/attribution/folding.h"
#include "model/load/steps.h"
#include "symbols/demangle.h"
#include "symbols/source_version.h"
#include "symbols/system_calls.h"

enum { MAX_INLINED = 255 };

uint32_t loader_function(struct loader *loader, struct function function) {
    struct profile *profile = loader->profile;
    function.name = profile->strings.texts.items[function.name_id];
    uint64_t key = idmap_pair(function.name_id, function.module << 3 | function.kind);
    uint32_t id = idmap_add(&loader->functions, key, profile->functions.count);
    if (id == profile->functions.count) VEC_PUSH(profile->functions, function);
    return id;
}

uint32_t loader_frame(struct loader *loader, uint32_t function, uint32_t file, uint32_t line,
                      bool inlined, uint32_t overload) {
    struct profile *profile = loader->profile;
    uint32_t place = idmap_add(&loader->places, idmap_pair(file, line), loader->places.count);
    if (overload) /* no file has so high an id */
        place = idmap_add(&loader->places, idmap_pair(~place, overload), loader->places.count);
    uint64_t key = idmap_pair(function, place << 1 | inlined);
    uint32_t id = idmap_add(&loader->frames, key, profile->frames.count);
    const char *path = file ? profile->strings.texts.items[file] : NULL;
    if (id == profile->frames.count)
        VEC_PUSH(profile->frames, (struct frame){.function = function,
                                                 .line = path ? line : 0,
                                                 .file = path,
                                                 .inlined = inlined,
                                                 .overload = overload});
    return id;
}

void loader_note_version(struct loader *loader, uint32_t frame, uint64_t version) {
    uint64_t *known = &loader->profile->frames.items[frame].version;
    *known = source_version_join(*known, version);
}

void loader_note_linkage(struct loader *loader, uint32_t frame, uint32_t text) {
    struct profile *profile = loader->profile;
    struct linkage linkage = {profile->strings.texts.items[text],
                              profile->frames.items[frame].linkage};
    uint32_t id = profile->linkages.count;
    if (text && idmap_add(&loader->linkages, idmap_pair(frame, text), id) == id)
        profile->frames.items[frame].linkage = VEC_PUSH(profile->linkages, linkage);
}

uint32_t loader_synthetic_path(struct loader *loader, const char *name) {
    struct function function = {.name_id = intern(&loader->profile->strings, name),
                                .kind = FRAME_SYNTHETIC};
    uint32_t frame = loader_frame(loader, loader_function(loader, function), 0, 0, false, 0);
    return tree_child(&loader->profile->paths, 0, frame);
}

/* Saves hashing the same long name again for each frame of each process. */
static uint32_t name_id(struct loader *loader, const char *text) {
    if (!text) return 0;
    uint32_t id = idmap_find(&loader->name_ids, (uintptr_t)text);
    if (id != IDMAP_NONE) return id;
    return idmap_add(&loader->name_ids, (uintptr_t)text, intern(&loader->profile->strings, text));
}

uint32_t loader_module(struct loader *loader, const char *path, uint32_t flags,
                       enum names_quality quality) {
    struct profile *profile = loader->profile;
    const char *name = intern_text(&profile->strings, text_basename(path));
    uint32_t id = idmap_add(&loader->modules, (uintptr_t)name, profile->modules.count);
    if (id == profile->modules.count) VEC_PUSH(profile->modules, (struct module){.name = name});
    struct module *module = &profile->modules.items[id];
    /* Of several paths, one that does not depend on which came first. */
    if (!module->path || strcmp(path, module->path) < 0)
        module->path = intern_text(&profile->strings, path);
    module->flags |= flags;
    if (quality > module->quality) module->quality = quality;
    return id;
}

static uint32_t offset_name(struct profile *profile, uint32_t module, uint64_t address) {
    char name[320];
    snprintf(name, sizeof name, "%.280s+0x%" PRIx64,
             module ? profile->modules.items[module].name : "<no file>", address);
    return intern(&profile->strings, name);
}

void loader_note_call(struct loader *loader, uint32_t frame, uint32_t address) {
    uint64_t call = idmap_pair(frame, address);
    if (idmap_add(&loader->calls, call, loader->call_list.count) < loader->call_list.count) return;
    VEC_PUSH(loader->call_list, call);
    loader->profile->frames.items[frame].call_count++;
}

uint32_t loader_binary(struct loader *loader, uint32_t module, uint32_t binary) {
    uint32_t id =
        idmap_add(&loader->binary_ids, idmap_pair(module, binary), loader->binaries.count);
    if (id == loader->binaries.count)
        VEC_PUSH(loader->binaries, (struct known_binary){.module = module, .binary = binary});
    return id;
}

uint32_t loader_address(struct loader *loader, uint32_t binary, const struct frame_record *record) {
    struct idmap *known = &loader->binaries.items[binary].addresses;
    for (uint64_t key = record->address;; key += UINT64_C(1) << 48 | 1) {
        uint32_t id = idmap_add(known, key, loader->addresses.count);
        if (id == loader->addresses.count)
            return VEC_PUSH(loader->addresses,
                            (struct known_address){.record = *record, .binary = binary});
        const struct frame_record *other = &loader->addresses.items[id].record;
        if (other->address == record->address && other->kind == record->kind &&
            other->flags == record->flags && other->into_function == record->into_function)
            return id;
    }
}

/* A hash of a C++ symbol, which its clones share, and so do a constructor's or destructor's
 * variants: C1, C2, D0 and so on. */
static uint32_t overload_of(struct loader *loader, uint32_t linkage) {
    const char *symbol = loader->profile->strings.texts.items[linkage];
    if (!text_starts(symbol, "_Z")) return 0;
    uint32_t known = idmap_find(&loader->overloads, linkage);
    if (known != IDMAP_NONE) return known;
    char *bare = xstrndup(symbol, strcspn(symbol, ".@\n"));
    for (char *at = bare; (at = strpbrk(at, "CD")); at++)
        if (at[1] >= '0' && at[1] <= '5' && at[2] && strchr("BEI", at[2])) at[1] = '0';
    uint64_t hash = demangle_rust_hash(symbol) ? 0 : bytes_hash(HASH_START, bare, strlen(bare));
    free(bare);
    return idmap_add(&loader->overloads, linkage, (uint32_t)(hash ^ hash >> 32) >> 1);
}

uint32_t loader_source_frame(struct loader *loader, uint32_t module,
                             const struct frame_record *record, const struct source_frame *source,
                             bool inlined) {
    struct function function = {
        .name_id = name_id(loader, source->function), .module = module, .kind = record->kind};
    if (!function.name_id) {
        uint64_t start = record->address - record->into_function;
        function.name_id = offset_name(loader->profile, module, start);
        function.unnamed = true;
    }
    uint32_t linkage = name_id(loader, source->linkage);
    /* Rust gives one name to all instances of a generic function. */
    uint32_t overload = (inlined ? 0 : overload_of(loader, linkage)) ^ source->element_size;
    uint32_t frame = loader_frame(loader, loader_function(loader, function),
                                  name_id(loader, source->file), source->line, inlined, overload);
    loader->profile->frames.items[frame].element_size = source->element_size;
    loader_note_linkage(loader, frame, linkage);
    loader_note_version(loader, frame, source->version);
    return frame;
}

static void note_calls(struct loader *loader, const struct known_address *address) {
    if (!address->leads_to_site || !(address->record.flags & FRAME_RETURN)) return;
    for (size_t i = 0; i < address->frame_count; i++) {
        uint32_t frame = loader->address_frames.items[address->first_frame + i];
        if (!loader->profile->frames.items[frame].line)
            loader_note_call(loader, frame, (uint32_t)address->record.address);
    }
}

void loader_note_way_to_site(struct loader *loader, uint32_t id) {
    struct known_address *address = &loader->addresses.items[id];
    if (address->leads_to_site) return;
    address->leads_to_site = true;
    note_calls(loader, address);
}

static void add_frames(struct loader *loader, struct known_address *address,
                       struct address_names names) {
    static const struct source_frame unknown;
    const struct source_frame *source = names.frame_count ? names.frames : &unknown;
    size_t count = names.frame_count;
    address->first_frame = loader->address_frames.count;
    address->frame_count = !count ? 1 : count < MAX_INLINED ? count : MAX_INLINED;
    address->function = source->function;
    address->callee = names.callee;
    address->is_system_call = names.is_system_call && !(address->record.flags & FRAME_RETURN);
    uint32_t module = loader->binaries.items[address->binary].module;
    for (size_t i = 0; i < address->frame_count; i++) {
        uint32_t frame = loader_source_frame(loader, module, &address->record, &source[i], i > 0);
        VEC_PUSH(loader->address_frames, frame);
        if (!i)
            address->is_operator_new =
                frame_is_operator_new(loader->profile, &loader->profile->frames.items[frame]);
    }
    address->allocator = source[address->frame_count - 1].allocator;
    note_calls(loader, address);
}

static void add_allocators(struct profile *profile, uint32_t path, uint32_t bits) {
    profile->frames.items[profile->paths.nodes.items[path].label].allocators |= bits;
}

void loader_note_allocation(struct loader *loader, uint32_t path, uint32_t id) {
    struct known_address *address = &loader->addresses.items[id];
    address->is_allocation = true;
    if (!loader->names_later)
        add_allocators(loader->profile, path, ALLOCATOR_BIT(address->allocator));
}

/* A call of any other function may have ended in a jump to any form of operator new. */
static void add_call_of_new(struct loader *loader, uint32_t path, uint32_t caller) {
    uint32_t form = ALLOCATOR_BIT(loader->addresses.items[caller].allocator) & ANY_NEW;
    add_allocators(loader->profile, path, (form ? form : ANY_NEW) << ALLOCATOR_NEW_FRAME_SHIFT);
}

static uint32_t names_binary_of(const struct loader *loader, const struct known_address *address) {
    return loader->binaries.items[address->binary].binary;
}

const struct known_address *loader_name_address(struct loader *loader, uint32_t id) {
    struct known_address address = loader->addresses.items[id];
    if (address.frame_count) return &loader->addresses.items[id];
    uint32_t binary = names_binary_of(loader, &address);
    struct address_names names = names_at(loader->names, binary, address.record.address);
    /* Twins get their frames only when they are chosen. */
    address.first_twin = loader->addresses.count;
    address.twin_count = names.twin_count;
    for (size_t i = 0; i < names.twin_count; i++) {
        struct address_names twin = names_of_twin(loader->names, binary, address.record.address, i);
        VEC_PUSH(loader->addresses, (struct known_address){.record = address.record,
                                                           .binary = address.binary,
                                                           .function = twin.frames->function});
    }
    add_frames(loader, &address, names);
    loader->addresses.items[id] = address;
    return &loader->addresses.items[id];
}

static uint32_t choose_twin(struct loader *loader, uint32_t id, const char *callee) {
    const struct known_address *shared = &loader->addresses.items[id];
    for (uint32_t i = 0; callee && i < shared->twin_count; i++) {
        struct known_address *twin = &loader->addresses.items[shared->first_twin + i];
        if (twin->function != callee) continue;
        if (!twin->frame_count)
            add_frames(loader, twin,
                       names_of_twin(loader->names, names_binary_of(loader, twin),
                                     twin->record.address, i));
        if (shared->leads_to_site) loader_note_way_to_site(loader, shared->first_twin + i);
        return shared->first_twin + i;
    }
    return id;
}

/* The nearest caller that is not one of the library's helpers or nameless functions, if any is. */
static uint32_t maker_of_system_call(const struct profile *profile, uint32_t leaf) {
    uint32_t library = path_function(profile, leaf)->module;
    for (uint32_t path = leaf; path; path = path_parent(profile, path)) {
        const struct function *function = path_function(profile, path);
        if (function->kind == FRAME_SYNTHETIC) break;
        if (function->module != library ||
            !(function->unnamed || is_system_call_function(function->name)))
            return path;
    }
    return leaf;
}

uint32_t loader_extend_path(struct loader *loader, uint32_t path, uint32_t caller, uint32_t *id) {
    if (caller != IDMAP_NONE)
        *id = choose_twin(loader, *id, loader->addresses.items[caller].callee);
    const struct known_address *address = &loader->addresses.items[*id];
    if (address->is_operator_new && caller != IDMAP_NONE) add_call_of_new(loader, path, caller);
    for (size_t i = 0; i < address->frame_count; i++)
        path = tree_child(&loader->profile->paths, path,
                          loader->address_frames.items[address->first_frame + i]);
    return address->is_system_call ? maker_of_system_call(loader->profile, path) : path;
}
