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
#include "store/table_writer.h"
#include "store/writer.h"

#define HEADER_SIZE sizeof(struct profile_header)
/* A file system may compress a file, or be late to count its blocks. */
#define SPARSE_ALLOWANCE (UINT64_C(256) << 20)

static void read_blocks(const struct file_reader *file, uint64_t offset, char *out, size_t size) {
    while (size) {
        const char *block = file->packed + file->blocks.items[offset / PACKED_BLOCK];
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

size_t file_reader_read(const struct file_reader *file, uint64_t offset, void *out, size_t size) {
    if (file->fd < 0) {
        if (offset >= file->size) return 0;
        if (size > file->size - offset) size = file->size - offset;
        if (file->packed)
            read_blocks(file, offset - HEADER_SIZE, out, size);
        else
            memcpy(out, file->bytes + offset, size);
        return size;
    }
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(file->fd, (char *)out + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) break;
        done += (size_t)got;
    }
    /* A live file's tables are read in an order that matters, which a system call does not keep. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return done;
}

void file_reader_refresh(struct file_reader *file) {
    struct profile_header now;
    struct stat status;
    if (!file->running || file_reader_read(file, 0, &now, sizeof now) != sizeof now) return;
    file->header.used = now.used;
    if (fstat(file->fd, &status) == 0) file->size = (uint64_t)status.st_size;
}

static bool is_blank(const struct profile_header *header) {
    static const char zeros[sizeof header->magic];
    return memcmp(header->magic, zeros, sizeof zeros) == 0;
}

/* A process writes its magic before anything in its second page. */
static bool has_second_page(const struct file_reader *file) {
    char page[PROFILE_PAGE] = {0};
    file_reader_read(file, PROFILE_PAGE, page, sizeof page);
    return page[0] || memcmp(page, page + 1, sizeof page - 1) != 0;
}

static bool read_header(struct file_reader *file, struct error *err) {
    struct profile_header *header = &file->header;
    size_t size = file_reader_read(file, 0, header, HEADER_SIZE);
    if (is_blank(header) && has_second_page(file)) {
        size = file_reader_read(file, 0, header, HEADER_SIZE); /* the process may just have begun */
        if (is_blank(header))
            return error_set(err, "%s has lost its first page, as in a power cut; record it again",
                             file->name);
    }
    if (is_blank(header) && header->flags & PROFILE_MAPPING_REFUSED)
        return error_set(err,
                         "%s is empty, as its file system refuses shared mappings and no local "
                         "directory could stand in; set " SETTING_LOCAL_DIR " to one",
                         file->name);
    if (is_blank(header))
        return error_set(err,
                         "%s is empty, as its process could not record; check the free disk "
                         "space, `ulimit -f` and `ulimit -v`, and run it again",
                         file->name);
    if (memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) != 0)
        return error_set(err, "%s is not a cairn profile; name a directory that `cairn run` wrote",
                         file->name);
    if (size < HEADER_SIZE || !header->version || header->used < HEADER_SIZE)
        return error_set(err, "%s has a damaged header; copy or record it again", file->name);
    if (header->version > PROFILE_VERSION)
        return error_set(err,
                         "%s has format version %u, and this cairn reads up to %d; upgrade cairn",
                         file->name, header->version, PROFILE_VERSION);
    return true;
}

/* Keeps what came out before any error, as that is the readable part. */
static void decompress_into(struct file_reader *file, ZSTD_DCtx *unpacker, ZSTD_outBuffer *out) {
    char chunk[64 << 10];
    ZSTD_inBuffer in = {.src = chunk};
    for (uint64_t offset = HEADER_SIZE;;) {
        if (in.pos == in.size) {
            in = (ZSTD_inBuffer){chunk, file_reader_read(file, offset, chunk, sizeof chunk), 0};
            offset += in.size;
        }
        size_t before = in.pos + out->pos;
        size_t left = ZSTD_decompressStream(unpacker, out, &in);
        if (left == 0) return;
        if (ZSTD_isError(left) || in.pos + out->pos == before) {
            file->corrupt = true;
            return;
        }
    }
}

static bool unpack(struct file_reader *file, uint64_t stored, struct error *err) {
    uint64_t used = file->header.used;
    if (used > tables_unpack_limit(stored))
        return error_set(err,
                         "%s claims to unpack %ju bytes to %ju, which no profile does; "
                         "copy or record it again",
                         file->name, (uintmax_t)stored, (uintmax_t)used);
    file->unpacked = malloc(used);
    ZSTD_DCtx *unpacker = file->unpacked ? ZSTD_createDCtx() : NULL;
    if (!unpacker)
        return error_set(err, "%s needs %ju bytes of memory to unpack; raise `ulimit -v`",
                         file->name, (uintmax_t)used);
    memcpy(file->unpacked, &file->header, HEADER_SIZE);
    ZSTD_outBuffer out = {.dst = file->unpacked, .size = used, .pos = HEADER_SIZE};
    decompress_into(file, unpacker, &out);
    ZSTD_freeDCtx(unpacker);
    if (file->fd >= 0) close(file->fd);
    file->fd = -1;
    file->bytes = file->unpacked;
    file->budget = file->size = out.pos;
    return true;
}

/* Blocks are unpacked as they are read, so a table that is not wanted costs only its check. */
static bool index_blocks(struct file_reader *file, uint64_t stored, struct error *err) {
    char *packed = malloc(stored + PACKING_SLACK);
    if (!packed)
        return error_set(err, "%s needs %ju bytes of memory to unpack; raise `ulimit -v`",
                         file->name, (uintmax_t)stored);
    size_t size = file_reader_read(file, HEADER_SIZE, packed, stored);
    memset(packed + size, 0, PACKING_SLACK);
    for (size_t at = 0, step; (step = packing_check(packed + at, size - at)); at += step)
        VEC_PUSH(file->blocks, at);
    if (file->fd >= 0) close(file->fd);
    file->fd = -1;
    file->packed = packed;
    file->budget = file->size = HEADER_SIZE + (uint64_t)file->blocks.count * PACKED_BLOCK;
    file->corrupt = file->size < file->header.used;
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

bool file_reader_open(struct file_reader *file, const char *path, struct error *err) {
    *file = (struct file_reader){.name = path, .fd = image_file_open(path)};
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0) return explain_unopened(path, err);
    if (!S_ISREG(status.st_mode))
        return error_set(err, "%s is not a regular file; name a recorded profile", path);
    if (!read_header(file, err)) return false;

    if (file->header.flags & PROFILE_FINISHED) posix_fadvise(file->fd, 0, 0, POSIX_FADV_NORMAL);
    file->size = (uint64_t)status.st_size;
    file->budget = SPARSE_ALLOWANCE + tables_unpack_limit((uint64_t)status.st_blocks * 512);
    uint64_t stored = file->size < file->budget ? file->size : 0;
    if (file->header.flags & PROFILE_COMPRESSED) return unpack(file, stored, err);
    if (file->header.flags & PROFILE_PACKED) return index_blocks(file, stored, err);
    if (file->header.flags & PROFILE_FINISHED) return true;
    file->running = writer_state(file->fd) == WRITER_PRESENT;
    /* The writer may have added more, and ended, since the header was read. */
    return file->running || read_header(file, err);
}

bool file_reader_from_bytes(struct file_reader *file, const void *bytes, size_t size,
                            const char *name, struct error *err) {
    *file =
        (struct file_reader){.name = name, .fd = -1, .bytes = bytes, .size = size, .budget = size};
    if (!read_header(file, err)) return false;
    if (file->header.flags & PROFILE_COMPRESSED) return unpack(file, size, err);
    return !(file->header.flags & PROFILE_PACKED) || index_blocks(file, size, err);
}

void file_reader_close(struct file_reader *file) {
    if (file->fd >= 0) close(file->fd);
    free(file->unpacked);
    free(file->packed);
    VEC_FREE(file->blocks);
}

bool image_file_is_blank(const char *path) {
    struct profile_header header = {0};
    int fd = image_file_open(path);
    if (fd < 0) return false;
    bool blank = pread(fd, &header, sizeof header, 0) >= 0 && is_blank(&header) &&
                 !has_second_page(&(struct file_reader){.fd = fd});
    close(fd);
    return blank;
}

uint64_t image_file_size(const char *path) {
    struct file_reader file = {.name = path, .fd = image_file_open(path)};
    struct error ignored;
    uint64_t size = file.fd >= 0 && read_header(&file, &ignored) ? file.header.used : 0;
    file_reader_close(&file);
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
