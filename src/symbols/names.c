#include "symbols/names.h"

#include "base/text.h"
#include "symbols/batch.h"
#include "symbols/names_internal.h"
#include <unistd.h>

struct names *names_new(void) {
    struct names *names = xcalloc(1, sizeof *names);
    names->effort = NAMES_EFFORT_ALL;
    names->program_fd = -1;
    intern(&names->identities, "");
    VEC_PUSH(names->binaries, (struct binary){.path = "", .quality = NAMES_FILE_GONE, .fd = -1});
    return names;
}

static void release_files(struct binary *binary) {
    object_close(binary->object);
    if (binary->fd >= 0) close(binary->fd);
    binary->object = NULL;
    binary->fd = -1;
}

void names_free(struct names *names) {
    if (!names) return;
    VEC_EACH(binary, names->binaries) {
        release_files(binary);
        VEC_FREE(binary->entries);
        VEC_FREE(binary->wanted);
        VEC_FREE(binary->copied_symbols);
        free(binary->copy);
        idmap_free(&binary->by_address);
    }
    VEC_FREE(names->binaries);
    VEC_FREE(names->frames);
    VEC_FREE(names->twins);
    interned_free(&names->identities);
    interned_free(&names->strings);
    if (names->program_fd >= 0) close(names->program_fd);
    free(names);
}

void names_set_effort(struct names *names, enum names_effort effort) { names->effort = effort; }

void names_freeze(struct names *names) { names->is_frozen = true; }

static uint32_t index_of(struct names *names, const char *identity) {
    if (!names->is_frozen) return intern(&names->identities, identity);
    uint32_t index = intern_find(&names->identities, identity);
    return index == IDMAP_NONE ? 0 : index;
}

static uint32_t identify(struct names *names, const char *path,
                         const struct module_record *module) {
    char hex[2 * sizeof module->build_id + 1] = "";
    for (size_t i = 0; i < 2 * (size_t)module->build_id_size; i++)
        hex[i] = "0123456789abcdef"[module->build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];
    /* A PE file's id may come from its headers alone, which another file can share. */
    if (*hex && !text_is_windows_path(path)) return index_of(names, hex);
    char *identity = text_format("%s %ju %ju %s", hex, (uintmax_t)module->file_size,
                                 (uintmax_t)module->file_mtime_ns, path);
    uint32_t index = index_of(names, identity);
    free(identity);
    return index;
}

uint32_t names_add_binary(struct names *names, const char *path,
                          const struct module_record *module) {
    if (!*path) return 0;
    struct binary added = {.module = *module, .quality = NAMES_FULL, .fd = -1};
    if (added.module.build_id_size > sizeof added.module.build_id)
        added.module.build_id_size = sizeof added.module.build_id;
    uint32_t index = identify(names, path, &added.module);
    if (index == names->binaries.count) {
        added.path = strings_keep(&names->strings, path);
        VEC_PUSH(names->binaries, added);
    }
    return index;
}

struct entry *names_add_entry(struct binary *binary, uint64_t address) {
    uint32_t index = idmap_add(&binary->by_address, address, (uint32_t)binary->entries.count);
    if (index == binary->entries.count)
        VEC_PUSH(binary->entries, (struct entry){.address = address});
    return &binary->entries.items[index];
}

static struct kept_answer keep_answer(struct names *names, const struct answer *answer) {
    struct kept_answer kept = {(uint32_t)names->frames.count, (uint32_t)answer->frames.count,
                               strings_keep(&names->strings, answer->callee)};
    VEC_EACH(frame, answer->frames) {
        struct source_frame copy = *frame;
        copy.function = strings_keep(&names->strings, frame->function);
        copy.file = strings_keep(&names->strings, frame->file);
        copy.linkage = strings_keep(&names->strings, frame->linkage);
        VEC_PUSH(names->frames, copy);
    }
    return kept;
}

static int detail_of(const struct source_frame *frames, size_t count) {
    return count ? (frames->function != NULL) + 2 * (frames->file != NULL) : 0;
}

/* Gives the entry copies of the query's answers, unless those that it has say more. */
static void answer_entry(struct names *names, struct entry *entry, const struct query *query) {
    if (entry->answer.frame_count &&
        detail_of(query->answer.frames.items, query->answer.frames.count) <
            detail_of(&names->frames.items[entry->answer.first_frame], 1))
        return;
    entry->answer = keep_answer(names, &query->answer);
    entry->is_system_call |= query->is_system_call;
    entry->first_twin = (uint32_t)names->twins.count;
    entry->twin_count = (uint32_t)query->twins.count;
    VEC_EACH(twin, query->twins) VEC_PUSH(names->twins, keep_answer(names, twin));
}

uint32_t names_binary(struct names *names, struct image *image, uint32_t module) {
    size_t count;
    const struct module_record *modules = IMAGE_RECORDS(image, TABLE_MODULES, &count);
    if (!module || module >= count) return 0;
    return names_add_binary(names, image_string(image, modules[module].path), &modules[module]);
}

enum names_quality names_quality(const struct names *names, uint32_t binary) {
    return binary < names->binaries.count ? names->binaries.items[binary].quality : NAMES_FILE_GONE;
}

static const struct entry *find_entry(const struct names *names, uint32_t binary,
                                      uint64_t address) {
    if (binary >= names->binaries.count) return NULL;
    const struct binary *known = &names->binaries.items[binary];
    uint32_t index = idmap_find(&known->by_address, address);
    return index == IDMAP_NONE ? NULL : &known->entries.items[index];
}

static struct address_names show(const struct names *names, const struct kept_answer *answer) {
    return (struct address_names){
        .frames = answer->frame_count ? &names->frames.items[answer->first_frame] : NULL,
        .frame_count = answer->frame_count,
        .callee = answer->callee};
}

struct address_names names_at(const struct names *names, uint32_t binary, uint64_t address) {
    const struct entry *entry = find_entry(names, binary, address);
    if (!entry) return (struct address_names){0};
    struct address_names found = show(names, &entry->answer);
    found.twin_count = entry->twin_count;
    found.is_system_call = entry->is_system_call;
    return found;
}

struct address_names names_of_twin(const struct names *names, uint32_t binary, uint64_t address,
                                   size_t twin) {
    const struct entry *entry = find_entry(names, binary, address);
    if (!entry || twin >= entry->twin_count) return (struct address_names){0};
    return show(names, &names->twins.items[entry->first_twin + twin]);
}

void names_keep_files_open(struct names *names, const char *program) {
    names->keeps_files_open = true;
    names->program_fd = binary_fd_open(program);
}

void names_release_unused(struct names *names) {
    VEC_EACH(binary, names->binaries) {
        if (!binary->is_in_use) release_files(binary);
        binary->is_in_use = false;
    }
}

static void copy_symbols(struct names *names, struct binary *binary, struct image *image,
                         uint32_t module) {
    size_t count;
    const struct module_symbol_record *records = IMAGE_RECORDS(image, TABLE_MODULE_SYMBOLS, &count);
    size_t known = binary->copied_symbols.count; /* a live file may have shown only a part */
    for (size_t i = 0, seen = 0; i < count; i++) {
        if (records[i].module != module || !records[i].name || seen++ < known) continue;
        const char *name = strings_keep(&names->strings, image_string(image, records[i].name));
        VEC_PUSH(
            binary->copied_symbols,
            (struct symbol){.name = name, .address = records[i].address, .size = records[i].size});
    }
}

struct image *names_open_image(const char *path) {
    struct error ignored;
    struct image *image = image_open_tables(path, NAMES_TABLES, &ignored);
    size_t count = 0;
    const struct module_record *modules =
        image ? IMAGE_RECORDS(image, TABLE_MODULES, &count) : NULL;
    for (size_t i = 0; i < count && !image_is_finished(image); i++) {
        if (!module_is_unlinked(&modules[i])) continue;
        image_close(image);
        return image_open(path, &ignored);
    }
    return image;
}

static void copy_file(struct binary *binary, struct image *image, uint32_t module) {
    size_t count;
    const struct file_piece_record *pieces = IMAGE_RECORDS(image, TABLE_FILE_PIECES, &count);
    uint64_t size = binary->module.file_size, done = 0;
    if (binary->copy || !module_is_unlinked(&binary->module) || size > count * FILE_PIECE_SIZE)
        return;
    char *copy = xmalloc(size);
    for (const struct file_piece_record *piece = pieces; piece < pieces + count; piece++) {
        if (piece->module != module || piece->offset != done || piece->size > FILE_PIECE_SIZE ||
            piece->size > size - done)
            continue;
        memcpy(copy + done, piece->bytes, piece->size);
        done += piece->size;
    }
    if (done == size)
        binary->copy = copy;
    else
        free(copy);
}

static uint32_t note_module(struct names *names, struct image *image, uint32_t module,
                            const struct module_record *record) {
    uint32_t index = names_binary(names, image, module);
    if (!index) return 0;
    struct binary *binary = &names->binaries.items[index];
    binary->path = strings_keep(&names->strings, image_string(image, record->path));
    binary->module.flags |= record->flags;
    binary->is_in_use = true;
    copy_symbols(names, binary, image, module);
    copy_file(binary, image, module);
    if (names->keeps_files_open && binary->fd < 0 && !binary->copy)
        binary->fd = binary_fd_find(binary->path, &binary->module, names->program_fd, image);
    return index;
}

static void want_frame(struct binary *binary, const struct frame_record *frame) {
    struct entry *entry = names_add_entry(binary, frame->address);
    if (entry->is_wanted || entry->state == ENTRY_SETTLED) return;
    if (entry->state == ENTRY_STORED && binary->quality == NAMES_FULL) return;
    entry->is_wanted = true;
    entry->is_data = frame->kind == FRAME_DATA;
    if (!(frame->flags & FRAME_NO_RULE)) entry->entry_start = frame->address - frame->into_function;
    VEC_PUSH(binary->wanted, (uint32_t)(entry - binary->entries.items));
}

void names_want(struct names *names, struct image *image) {
    size_t module_count, frame_count;
    const struct module_record *modules = IMAGE_RECORDS(image, TABLE_MODULES, &module_count);
    const struct frame_record *frames = IMAGE_RECORDS(image, TABLE_FRAMES, &frame_count);
    uint32_t *binaries = xcalloc(module_count + 1, sizeof *binaries);
    for (uint32_t i = 1; i < module_count; i++)
        if (!(modules[i].flags & MODULE_RUNTIME))
            binaries[i] = note_module(names, image, i, &modules[i]);
    for (size_t i = 1; i < frame_count; i++) {
        enum { LOOK_AHEAD = 16 };
        const struct frame_record *frame = &frames[i];
        const struct frame_record *later =
            i + LOOK_AHEAD < frame_count ? frame + LOOK_AHEAD : frame;
        if (later->module < module_count)
            idmap_prefetch(&names->binaries.items[binaries[later->module]].by_address,
                           later->address);
        if ((frame->kind == FRAME_CODE || frame->kind == FRAME_DATA) &&
            frame->module < module_count && binaries[frame->module])
            want_frame(&names->binaries.items[binaries[frame->module]], frame);
    }
    free(binaries);
    image_take_table(image, TABLE_FILE_PIECES, sizeof(struct file_piece_record), 0, NULL);
}

static void add_lookup(struct names_batch *batch, struct binary *binary, uint32_t index) {
    struct lookup lookup = {.binary = index, .quality = binary->quality, .only_if_better = true};
    VEC_EACH(wanted, binary->wanted) {
        const struct entry *entry = &binary->entries.items[*wanted];
        if (entry->state == ENTRY_PROVISIONAL && batch->effort == NAMES_EFFORT_QUICK) continue;
        if (entry->state != ENTRY_STORED) lookup.only_if_better = false;
        VEC_PUSH(lookup.queries, (struct query){.address = entry->address,
                                                .entry_start = entry->entry_start,
                                                .is_data = entry->is_data});
    }
    if (!lookup.queries.count) return;
    lookup.path = xstrdup(binary->path);
    lookup.module = binary->module;
    lookup.open_fd = binary->copy ? binary_fd_from_bytes(binary->copy, binary->module.file_size)
                                  : binary_fd_duplicate(binary->fd);
    lookup.object = binary->object;
    binary->object = NULL;
    VEC_EACH(symbol, binary->copied_symbols) VEC_PUSH(lookup.copied_symbols, *symbol);
    VEC_PUSH(batch->lookups, lookup);
}

/* A running process's copy of a file is not read, so its addresses wait for the end of that. */
static bool awaits_copy(const struct binary *binary) {
    return module_is_unlinked(&binary->module) && !binary->copy && binary->fd < 0;
}

static struct names_batch *take_batch(struct names *names, enum names_effort effort, bool is_last) {
    /* Each lookup has a few files open, and a process may have only 1024. */
    enum { MAX_LOOKUPS = 128 };
    struct names_batch *batch = xcalloc(1, sizeof *batch);
    batch->effort = effort;
    for (uint32_t i = 1; i < names->binaries.count && batch->lookups.count < MAX_LOOKUPS; i++)
        if (is_last || !awaits_copy(&names->binaries.items[i]))
            add_lookup(batch, &names->binaries.items[i], i);
    if (batch->lookups.count) return batch;
    free(batch);
    return NULL;
}

struct names_batch *names_batch_take(struct names *names, enum names_effort effort) {
    return take_batch(names, effort, false);
}

static void merge_lookup(struct names *names, struct lookup *lookup) {
    struct binary *binary = &names->binaries.items[lookup->binary];
    bool is_news = false;
    VEC_EACH(query, lookup->queries) {
        struct entry *entry = names_add_entry(binary, query->address);
        is_news |= entry->state == ENTRY_UNKNOWN;
        if (lookup->is_answered) answer_entry(names, entry, query);
        entry->state = lookup->is_provisional ? ENTRY_PROVISIONAL : ENTRY_SETTLED;
        entry->is_wanted = lookup->is_provisional;
    }
    if (is_news || lookup->quality < binary->quality) binary->quality = lookup->quality;

    size_t kept = 0;
    VEC_EACH(wanted, binary->wanted) {
        if (binary->entries.items[*wanted].is_wanted) binary->wanted.items[kept++] = *wanted;
    }
    binary->wanted.count = kept;
    if (binary->fd < 0 || binary->object) return;
    binary->object = lookup->object;
    lookup->object = NULL;
}

void names_batch_merge(struct names *names, struct names_batch *batch) {
    VEC_EACH(lookup, batch->lookups) merge_lookup(names, lookup);
    names_batch_free(batch);
}

void names_resolve(struct names *names) {
    for (struct names_batch *batch; (batch = take_batch(names, names->effort, true));) {
        names_batch_run(batch, true);
        names_batch_merge(names, batch);
    }
}
