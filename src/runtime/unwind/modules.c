#include "runtime/unwind/modules.h"

#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/base/epoch.h"
#include "runtime/base/lock.h"
#include "runtime/base/state.h"
#include "runtime/profile/storage.h"
#include "runtime/unwind/saved_names.h"

enum { BUCKET_BITS = 8, MIN_FRAME_BITS = 6, MAX_FRAME_BITS = 14, CODE_PER_TREE = 4096 };

enum { UNKNOWN_CODE_SIZE = 4 << 20 };

static struct table records = TABLE(TABLE_MODULES, 8);

static struct {
    struct module *buckets[1 << BUCKET_BITS];
    struct module *all, *none;
    bool saw_code_in_no_module;
} modules;

static struct module *new_module(size_t code_size, size_t path_size) {
    unsigned bits = MIN_FRAME_BITS;
    while (bits < MAX_FRAME_BITS && code_size >> bits > CODE_PER_TREE) bits++;
    struct code_frame **frames = arena_allocate(sizeof(void *) << bits);
    struct module *module = frames ? arena_allocate(sizeof *module + path_size) : NULL;
    if (module) *module = (struct module){.frames = frames, .frame_bits = bits};
    return module;
}

void modules_start(void) {
    memset(&modules, 0, sizeof modules);
    modules.none = new_module(UNKNOWN_CODE_SIZE, 0);
}

static struct module **bucket_of(os_module loaded_as) {
    return &modules.buckets[hash_word((uintptr_t)loaded_as) >> (64 - BUCKET_BITS)];
}

static struct module *find_loaded(os_module loaded_as) {
    struct module *module = LOAD_ACQUIRE(*bucket_of(loaded_as));
    while (module && LOAD_ACQUIRE(module->loaded_as) != loaded_as)
        module = LOAD_ACQUIRE(module->next_in_bucket);
    return module;
}

static struct module *find_unloaded_copy(const struct os_module_facts *facts) {
    const struct module_record *wanted = &facts->record;
    if (wanted->flags & MODULE_NO_FILE && !wanted->build_id_size) return NULL;
    for (struct module *module = modules.all; module; module = module->next) {
        const struct module_record *record = module->record;
        if (!module->loaded_as && record->file_size == wanted->file_size &&
            record->file_mtime_ns == wanted->file_mtime_ns &&
            memcmp(record->build_id, wanted->build_id, sizeof record->build_id) == 0 &&
            strcmp(module->path, facts->path) == 0)
            return module;
    }
    return NULL;
}

static struct module *add_module(os_module loaded_as, const struct os_module_facts *facts) {
    uint32_t id = 0;
    uint32_t path = storage_string(facts->path);
    struct module_record *record = path ? table_append(&records, &id) : NULL;
    size_t path_size = strlen(facts->path) + 1;
    struct module *module = record ? new_module(facts->extent.size, path_size) : NULL;
    if (!module) return NULL;
    *record = facts->record;
    module->id = id;
    module->record = record;
    memcpy(module->path, facts->path, path_size);
    save_names(id, loaded_as, facts);
    STORE_RELEASE(record->path, path);
    module->next = modules.all;
    STORE_RELEASE(modules.all, module);
    return module;
}

static struct cfi_bytes bytes_of(struct address_range range) {
    return (struct cfi_bytes){(const uint8_t *)range.start,
                              (const uint8_t *)(range.start + range.size)};
}

struct lookup {
    os_module loaded_as;
    uintptr_t address;
    struct module *module;
};

static void find_or_add(void *argument) {
    struct lookup *lookup = argument;
    if ((lookup->module = find_loaded(lookup->loaded_as))) return;
    struct os_module_facts facts;
    facts.unwind_table = (struct address_range){0};
    facts.unlinked.inode = 0;
    os_module_describe(lookup->loaded_as, lookup->address, arena_allocate, &facts);
    struct module *module = find_unloaded_copy(&facts);
    if (!module && !(module = add_module(lookup->loaded_as, &facts))) return;
    module->bias = facts.record.bias;
    module->entry_point = facts.entry_point;
    module->extent = facts.extent;
    module->tables =
        (struct cfi_tables){bytes_of(facts.unwind_range), (const uint8_t *)facts.unwind_index,
                            bytes_of(facts.unwind_table)};
    struct module **bucket = bucket_of(lookup->loaded_as);
    STORE_RELEASE(module->next_in_bucket, *bucket);
    STORE_RELEASE(module->loaded_as, lookup->loaded_as);
    STORE_RELEASE(*bucket, module);
    lookup->module = module;
    /* It may lie where a walk found no module, as happens while it is being relocated. */
    if (__atomic_exchange_n(&modules.saw_code_in_no_module, false, __ATOMIC_RELAXED))
        fast_path_code_changed();
}

struct module *module_at(uintptr_t address) {
    struct lookup lookup = {.loaded_as = os_module_at(address), .address = address};
    if (!lookup.loaded_as) {
        if (!LOAD_RELAXED(modules.saw_code_in_no_module))
            STORE_RELAXED(modules.saw_code_in_no_module, true);
        return modules.none;
    }
    lookup.module = find_loaded(lookup.loaded_as);
    if (!lookup.module) run_locked(find_or_add, &lookup);
    return lookup.module;
}

static void forget(void *loaded_as) {
    struct module **link = bucket_of(loaded_as);
    while (*link && (*link)->loaded_as != loaded_as) link = &(*link)->next_in_bucket;
    if (!*link) return;
    STORE_RELEASE((*link)->loaded_as, NULL);
    STORE_RELEASE(*link, (*link)->next_in_bucket);
    fast_path_code_changed();
}

void modules_notice_free(const void *block) {
    if (LOAD_ACQUIRE(fork_page.phase) == PHASE_RECORDING && find_loaded(block))
        run_locked(forget, (void *)block);
}

void modules_notice_unloads(void) {
    if (LOAD_ACQUIRE(fork_page.phase) != PHASE_RECORDING) return;
    for (struct module *module = LOAD_ACQUIRE(modules.all); module; module = module->next) {
        os_module loaded_as = LOAD_ACQUIRE(module->loaded_as);
        if (loaded_as && module->extent.size && os_module_at(module->extent.start) != loaded_as)
            run_locked(forget, (void *)loaded_as);
    }
}
