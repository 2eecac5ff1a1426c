#include "runtime/unwind/saved_names.h"

#include <string.h>

#include "format/hash.h"
#include "format/names.h"
#include "runtime/profile/storage.h"

/* A file that merely may be deleted usually is not, so little is spent on it. One that is unlinked
 * has no other source. */
enum { MAX_FILES = 32, MAX_BYTES = 128 << 10, MAX_UNLINKED_BYTES = 8 << 20 };

static struct table symbols = TABLE(TABLE_MODULE_SYMBOLS, 64);
static struct table pieces = TABLE(TABLE_FILE_PIECES, 8);

/* This is kept across fork, as one profile's copy serves the whole run. */
static struct {
    uint64_t files[MAX_FILES];
    size_t count, bytes, unlinked_symbol_bytes, unlinked_file_bytes;
} saved;

static void copy_symbol(void *module, const char *name, uint64_t address, uint64_t size) {
    uint32_t id = 0;
    struct module_symbol_record *record = table_append(&symbols, &id);
    if (!record) return;
    *record = (struct module_symbol_record){
        .module = *(const uint32_t *)module, .address = address, .size = size};
    STORE_RELEASE(record->name, storage_string(name));
}

static bool copy_piece(void *module, uint64_t offset, const void *bytes, size_t size) {
    uint32_t id = 0;
    struct file_piece_record *record = table_append(&pieces, &id);
    if (!record) return false;
    record->size = (uint32_t)size;
    record->offset = offset;
    memcpy(record->bytes, bytes, size);
    STORE_RELEASE(record->module, *(const uint32_t *)module);
    return true;
}

static uint64_t identity_of(const struct os_module_facts *facts) {
    const struct module_record *record = &facts->record;
    uint64_t hash = bytes_hash(HASH_START, facts->path, strlen(facts->path));
    hash = bytes_hash(hash, record->build_id, record->build_id_size);
    return hash_word(hash ^ record->file_mtime_ns) ^ record->file_size;
}

void save_names(uint32_t module, os_module loaded_as, const struct os_module_facts *facts) {
    if (facts->record.flags & MODULE_NO_FILE)
        os_module_each_function(loaded_as, copy_symbol, &module);
    if (!facts->is_perishable && !facts->unlinked.inode) return;
    uint64_t identity = identity_of(facts);
    for (size_t i = 0; i < saved.count; i++)
        if (saved.files[i] == identity) return;
    bool has_room = saved.count < MAX_FILES;
    if (has_room) saved.files[saved.count++] = identity;
    if (facts->unlinked.inode) {
        saved.unlinked_symbol_bytes += os_file_each_function(
            facts, MAX_UNLINKED_BYTES - saved.unlinked_symbol_bytes, copy_symbol, &module);
        saved.unlinked_file_bytes += os_file_each_piece(
            facts, MAX_UNLINKED_BYTES - saved.unlinked_file_bytes, copy_piece, &module);
    } else if (has_room) {
        saved.bytes += os_file_each_function(facts, MAX_BYTES - saved.bytes, copy_symbol, &module);
    }
}
