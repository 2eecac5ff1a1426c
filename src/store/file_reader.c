#include "store/file_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/alloc.h"
#include "format/staging.h"
#include "store/image.h"
#include "store/link.h"
#include "store/packing.h"
#include "store/tables.h"
#include "store/writer.h"

#define HEADER_SIZE sizeof(struct profile_header)
/* A file system may compress a file, or be late to count its blocks. */
#define SPARSE_ALLOWANCE (UINT64_C(256) << 20)

static void read_blocks(const struct source *source, uint64_t offset, char *out, size_t size) {
    while (size) {
        const char *block = source->packed + source->blocks.items[offset / PACKED_BLOCK];
        size_t skipped = offset % PACKED_BLOCK;
        size_t part = PACKED_BLOCK - skipped < size ? PACKED_BLOCK - skipped : size;
        char plain[PACKED_BLOCK];
        packing_unpack(block, part == PACKED_BLOCK ? out : plain);
        if (part < PACKED_BLOCK) memcpy(out, plain + skipped, part);
        offset += part;
        out += part;
        size -= part;
    }
}

size_t source_read(const struct source *source, uint64_t offset, void *out, size_t size) {
    if (source->fd < 0) {
        if (offset >= source->size) return 0;
        if (size > source->size - offset) size = source->size - offset;
        if (source->packed)
            read_blocks(source, offset - HEADER_SIZE, out, size);
        else
            memcpy(out, source->bytes + offset, size);
        return size;
    }
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(source->fd, (char *)out + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) break;
        done += (size_t)got;
    }
    /* A live file's tables are read in an order that matters, which a system call does not keep. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return done;
}

void source_refresh(struct source *source) {
    struct profile_header now;
    struct stat status;
    if (!source->running || source_read(source, 0, &now, sizeof now) != sizeof now) return;
    source->header.used = now.used;
    if (fstat(source->fd, &status) == 0) source->size = (uint64_t)status.st_size;
}

static bool is_blank(const struct profile_header *header) {
    static const char zeros[sizeof header->magic];
    return memcmp(header->magic, zeros, sizeof zeros) == 0;
}

/* A process writes its magic before anything in its second page. */
static bool has_second_page(const struct source *source) {
    char page[PROFILE_PAGE] = {0};
    source_read(source, PROFILE_PAGE, page, sizeof page);
    return page[0] || memcmp(page, page + 1, sizeof page - 1) != 0;
}

static bool read_header(struct source *source, struct error *err) {
    struct profile_header *header = &source->header;
    size_t size = source_read(source, 0, header, HEADER_SIZE);
    if (is_blank(header) && has_second_page(source)) {
        size = source_read(source, 0, header, HEADER_SIZE); /* the process may just have begun */
        if (is_blank(header))
            return error_set(err, "%s has lost its first page, as in a power cut; record it again",
                             source->name);
    }
    if (is_blank(header) && header->flags & PROFILE_MAPPING_REFUSED)
        return error_set(err,
                         "%s is empty, as its file system refuses shared mappings and no local "
                         "directory could stand in; set " SETTING_LOCAL_DIR " to one",
                         source->name);
    if (is_blank(header))
        return error_set(err,
                         "%s is empty, as its process could not record; check the free disk "
                         "space, `ulimit -f` and `ulimit -v`, and run it again",
                         source->name);
    if (memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) != 0)
        return error_set(err, "%s is not a cairn profile; name a directory that `cairn run` wrote",
                         source->name);
    if (size < HEADER_SIZE || !header->version || header->used < HEADER_SIZE)
        return error_set(err, "%s has a damaged header; copy or record it again", source->name);
    if (header->version > PROFILE_VERSION)
        return error_set(err,
                         "%s has format version %u, and this cairn reads up to %d; upgrade cairn",
                         source->name, header->version, PROFILE_VERSION);
    return true;
}

/* Keeps what came out before any error, as that is the readable part. */
static void inflate_into(struct source *source, ZSTD_DCtx *unpacker, ZSTD_outBuffer *out) {
    char chunk[64 << 10];
    ZSTD_inBuffer in = {.src = chunk};
    for (uint64_t offset = HEADER_SIZE;;) {
        if (in.pos == in.size) {
            in = (ZSTD_inBuffer){chunk, source_read(source, offset, chunk, sizeof chunk), 0};
            offset += in.size;
        }
        size_t before = in.pos + out->pos;
        size_t left = ZSTD_decompressStream(unpacker, out, &in);
        if (left == 0) return;
        if (ZSTD_isError(left) || in.pos + out->pos == before) {
            source->corrupt = true;
            return;
        }
    }
}

static bool unpack(struct source *source, uint64_t stored, struct error *err) {
    uint64_t used = source->header.used;
    if (used > tables_unpack_limit(stored))
        return error_set(err,
                         "%s claims to unpack %ju bytes to %ju, which no profile does; "
                         "copy or record it again",
                         source->name, (uintmax_t)stored, (uintmax_t)used);
    source->unpacked = malloc(used);
    ZSTD_DCtx *unpacker = source->unpacked ? ZSTD_createDCtx() : NULL;
    if (!unpacker)
        return error_set(err, "%s needs %ju bytes of memory to unpack; raise `ulimit -v`",
                         source->name, (uintmax_t)used);
    memcpy(source->unpacked, &source->header, HEADER_SIZE);
    ZSTD_outBuffer out = {.dst = source->unpacked, .size = used, .pos = HEADER_SIZE};
    inflate_into(source, unpacker, &out);
    ZSTD_freeDCtx(unpacker);
    if (source->fd >= 0) close(source->fd);
    source->fd = -1;
    source->bytes = source->unpacked;
    source->budget = source->size = out.pos;
    return true;
}

/* Blocks are unpacked as they are read, so a table that is not wanted costs only its check. */
static bool index_blocks(struct source *source, uint64_t stored, struct error *err) {
    char *packed = malloc(stored + PACKING_SLACK);
    if (!packed)
        return error_set(err, "%s needs %ju bytes of memory to unpack; raise `ulimit -v`",
                         source->name, (uintmax_t)stored);
    size_t size = source_read(source, HEADER_SIZE, packed, stored);
    memset(packed + size, 0, PACKING_SLACK);
    for (size_t at = 0, step; (step = packing_check(packed + at, size - at)); at += step)
        VEC_PUSH(source->blocks, at);
    if (source->fd >= 0) close(source->fd);
    source->fd = -1;
    source->packed = packed;
    source->budget = source->size = HEADER_SIZE + (uint64_t)source->blocks.count * PACKED_BLOCK;
    source->corrupt = source->size < source->header.used;
    return true;
}

/* O_NONBLOCK, or a FIFO would hang us. Reading ahead would fill the page cache with the zeros of an
 * unfinished file's hole. */
static int open_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0) posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    return fd;
}

/* A process that ends may move its staged file home while we follow the link. */
int image_file_open(const char *path) {
    int fd = open_file(path);
    if (fd < 0 && errno == ENOENT) fd = open_file(path);
    char magic[sizeof LINK_MAGIC] = "";
    if (fd < 0 || pread(fd, magic, sizeof magic - 1, 0) < 0 || strcmp(magic, LINK_MAGIC) != 0)
        return fd;
    close(fd);
    char *staged = link_staged_file(path);
    fd = open_file(staged ? staged : path);
    free(staged);
    return fd;
}

static bool explain_unopened(const char *path, struct error *err) {
    int cause = errno;
    char *staged = cause == ENOENT ? link_staged_file(path) : NULL;
    if (!staged)
        return error_set(err, "cannot open %s: %s; check the path and its permissions", path,
                         strerror(cause));
    error_set(err,
              "%s stands for %s where its process runs or ran, which is not here; read it there, "
              "or put that file in the link's place",
              path, staged);
    free(staged);
    return false;
}

bool source_open(struct source *source, const char *path, struct error *err) {
    *source = (struct source){.name = path, .fd = image_file_open(path)};
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0) return explain_unopened(path, err);
    if (!S_ISREG(status.st_mode))
        return error_set(err, "%s is not a regular file; name a recorded profile", path);
    if (!read_header(source, err)) return false;

    if (source->header.flags & PROFILE_FINISHED) posix_fadvise(source->fd, 0, 0, POSIX_FADV_NORMAL);
    source->size = (uint64_t)status.st_size;
    source->budget = SPARSE_ALLOWANCE + tables_unpack_limit((uint64_t)status.st_blocks * 512);
    uint64_t stored = source->size < source->budget ? source->size : 0;
    if (source->header.flags & PROFILE_COMPRESSED) return unpack(source, stored, err);
    if (source->header.flags & PROFILE_PACKED) return index_blocks(source, stored, err);
    if (source->header.flags & PROFILE_FINISHED) return true;
    source->running = writer_state(source->fd) == WRITER_PRESENT;
    /* The writer may have added more, and ended, since the header was read. */
    return source->running || read_header(source, err);
}

bool source_from_bytes(struct source *source, const void *bytes, size_t size, const char *name,
                       struct error *err) {
    *source = (struct source){.name = name, .fd = -1, .bytes = bytes, .size = size, .budget = size};
    if (!read_header(source, err)) return false;
    if (source->header.flags & PROFILE_COMPRESSED) return unpack(source, size, err);
    return !(source->header.flags & PROFILE_PACKED) || index_blocks(source, size, err);
}

void source_close(struct source *source) {
    if (source->fd >= 0) close(source->fd);
    free(source->unpacked);
    free(source->packed);
    VEC_FREE(source->blocks);
}

bool image_file_is_blank(const char *path) {
    struct profile_header header = {0};
    int fd = image_file_open(path);
    if (fd < 0) return false;
    bool blank = pread(fd, &header, sizeof header, 0) >= 0 && is_blank(&header) &&
                 !has_second_page(&(struct source){.fd = fd});
    close(fd);
    return blank;
}

uint64_t image_file_size(const char *path) {
    struct source source = {.name = path, .fd = image_file_open(path)};
    struct error ignored;
    uint64_t size = source.fd >= 0 && read_header(&source, &ignored) ? source.header.used : 0;
    source_close(&source);
    return size;
}

bool image_file_is_running(const char *path) {
    struct profile_header header = {0};
    int fd = image_file_open(path);
    if (fd < 0) return false;
    bool running = pread(fd, &header, sizeof header, 0) > 0 && !is_blank(&header) &&
                   !(header.flags & PROFILE_FINISHED) && writer_state(fd) != WRITER_GONE;
    close(fd);
    return running;
}
