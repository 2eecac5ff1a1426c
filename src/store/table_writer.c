#include "store/table_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/profile.h"
#include "store/packing.h"

enum {
    COMPRESSION_LEVEL = -1,
    LEVEL_IN_MEMORY = 1,
    BUFFER_SIZE = 128 << 10,
    QUICK_TO_COMPRESS = 48 << 10
};

struct output {
    int fd;
    struct bytes *memory; /* if set, it is written to and not the file */
    int error;
    ZSTD_CCtx *packer; /* NULL to store blocks */
    char block[PACKED_BLOCK];
    size_t block_filled;
    ZSTD_outBuffer buffer;
    uint64_t written;
};

static void write_all(struct output *out, const char *bytes, size_t size) {
    if (out->memory) {
        out->memory->count = out->written;
        out->written = bytes_add(out->memory, bytes, size) + size;
        return;
    }
    while (size && !out->error) {
        ssize_t done = pwrite(out->fd, bytes, size, (off_t)out->written);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) {
            out->error = done ? errno : EIO;
            return;
        }
        bytes += done;
        size -= (size_t)done;
        out->written += (size_t)done;
    }
}

static void flush(struct output *out) {
    write_all(out, out->buffer.dst, out->buffer.pos);
    out->buffer.pos = 0;
}

static void put_block(struct output *out, const char *block) {
    if (out->buffer.size - out->buffer.pos < PACKING_ROOM) flush(out);
    out->buffer.pos += packing_pack(block, (char *)out->buffer.dst + out->buffer.pos);
    out->block_filled = 0;
}

static void put_in_blocks(struct output *out, const char *bytes, size_t size, bool is_last) {
    for (size_t part; size; bytes += part, size -= part) {
        part = PACKED_BLOCK - out->block_filled < size ? PACKED_BLOCK - out->block_filled : size;
        if (part < PACKED_BLOCK) memcpy(out->block + out->block_filled, bytes, part);
        out->block_filled += part;
        if (out->block_filled == PACKED_BLOCK)
            put_block(out, part < PACKED_BLOCK ? out->block : bytes);
    }
    if (!is_last) return;
    memset(out->block + out->block_filled, 0, PACKED_BLOCK - out->block_filled);
    if (out->block_filled) put_block(out, out->block);
    flush(out);
}

static void put(struct output *out, const void *bytes, size_t size, ZSTD_EndDirective mode) {
    if (!out->packer) {
        put_in_blocks(out, bytes, size, mode == ZSTD_e_end);
        return;
    }
    ZSTD_inBuffer in = {.src = bytes, .size = size};
    for (bool more = true; more && !out->error;) {
        size_t left = ZSTD_compressStream2(out->packer, &out->buffer, &in, mode);
        if (ZSTD_isError(left)) out->error = ENOMEM;
        more = mode == ZSTD_e_end ? left != 0 : in.pos < in.size;
        if (out->buffer.pos == out->buffer.size || mode == ZSTD_e_end) flush(out);
    }
}

static size_t padding_after(const struct stored_table *table) {
    return -(table->count * table->record_size) % PROFILE_ALIGNMENT;
}

static void put_file(struct output *out, const struct stored_table *tables, size_t count,
                     uint64_t used) {
    static const char zeros[PROFILE_ALIGNMENT];
    struct profile_header header = {
        .version = PROFILE_VERSION,
        .flags = PROFILE_FINISHED | (out->packer ? PROFILE_COMPRESSED : PROFILE_PACKED),
        .used = used,
    };
    memcpy(header.magic, PROFILE_MAGIC, sizeof header.magic);
    write_all(out, (const char *)&header, sizeof header);
    for (size_t i = 0; i < count; i++) {
        const struct stored_table *table = &tables[i];
        if (!table->count) continue;
        if (table->count > UINT32_MAX) out->error = EOVERFLOW;
        struct profile_section section = {.type = table->type,
                                          .record_size = table->record_size,
                                          .capacity = (uint32_t)table->count,
                                          .claimed = (uint32_t)table->count};
        put(out, &section, sizeof section, ZSTD_e_continue);
        put(out, table->records, table->count * table->record_size, ZSTD_e_continue);
        put(out, zeros, padding_after(table), ZSTD_e_continue);
    }
    put(out, zeros, 0, ZSTD_e_end);
}

/* Returns 0 or an errno. */
static int fill(int fd, struct bytes *memory, const struct stored_table *tables, size_t count,
                uint64_t compress_up_to) {
    uint64_t used = sizeof(struct profile_header);
    for (size_t i = 0; i < count; i++)
        if (tables[i].count)
            used += sizeof(struct profile_section) + tables[i].count * tables[i].record_size +
                    padding_after(&tables[i]);

    struct output out = {.fd = fd,
                         .memory = memory,
                         .packer = used <= compress_up_to ? ZSTD_createCCtx() : NULL,
                         .buffer = {.dst = xmalloc(BUFFER_SIZE), .size = BUFFER_SIZE}};
    if (out.packer) {
        ZSTD_CCtx_setParameter(out.packer, ZSTD_c_compressionLevel,
                               memory ? LEVEL_IN_MEMORY : COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(out.packer, ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setPledgedSrcSize(out.packer, used - sizeof(struct profile_header));
    }
    put_file(&out, tables, count, used);
    ZSTD_freeCCtx(out.packer);
    if (!out.error && used > tables_unpack_limit(out.written)) {
        /* It shrank so much that a reader would take it for a bomb. */
        out = (struct output){.fd = fd, .memory = memory, .buffer = out.buffer};
        put_file(&out, tables, count, used);
    }
    free(out.buffer.dst);
    return out.error;
}

static bool replace_file(const char *path, const struct stored_table *tables, size_t count,
                         uint64_t compress_up_to, struct error *err) {
    char *temporary = text_format("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    int error = fd < 0 ? errno : fill(fd, NULL, tables, count, compress_up_to);
    if (fd >= 0 && close(fd) != 0 && !error) error = errno;
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error && fd >= 0) unlink(temporary);
    free(temporary);
    if (!error) return true;
    return error_set(err, "cannot write %s: %s; %s", path, strerror(error),
                     error == EFBIG ? "raise `ulimit -f`"
                     : error == ENOSPC || error == EDQUOT
                         ? "free some disk space"
                         : "choose a directory that you can write to");
}

bool tables_write(const char *path, const struct stored_table *tables, size_t count,
                  struct error *err) {
    return replace_file(path, tables, count, UINT64_MAX, err);
}

bool tables_write_quickly(const char *path, const struct stored_table *tables, size_t count,
                          struct error *err) {
    return replace_file(path, tables, count, QUICK_TO_COMPRESS, err);
}

struct bytes tables_pack(const struct stored_table *tables, size_t count) {
    struct bytes bytes = {0};
    if (fill(-1, &bytes, tables, count, UINT64_MAX) != 0) xmalloc_failed(bytes.capacity);
    return bytes;
}
