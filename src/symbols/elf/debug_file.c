#include "symbols/elf/debug_file.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/dwarf/cursor.h"

/* What a candidate must have: the build id if there is one, or else the checksum. */
struct expected {
    const void *id;
    size_t id_size;
    uint32_t crc;
    const struct stat *not_this;
};

/* From .debug_sup (DWARF 5, section 7.3.6), which a supplementary file and its users all have. */
static struct cursor supplement_checksum(const struct elf_file *file, bool is_supplement,
                                         const char **name) {
    struct cursor link = elf_file_contents(file, ".debug_sup");
    if (read_fixed(&link, 2) != 5 || read_fixed(&link, 1) != is_supplement)
        return (struct cursor){0};
    *name = read_string(&link);
    return take(&link, read_leb128(&link, false));
}

static bool has_id(const struct elf_file *file, const void *id, size_t size) {
    const char *name;
    struct cursor checksum = supplement_checksum(file, true, &name);
    return elf_file_has_build_id(file, id, size) ||
           (checksum.at && checksum.end - checksum.at == (ptrdiff_t)size &&
            memcmp(checksum.at, id, size) == 0);
}

static bool satisfies(const struct elf_file *file, const struct expected *expected) {
    if (expected->not_this && expected->not_this->st_ino == file->status.st_ino &&
        expected->not_this->st_dev == file->status.st_dev)
        return false;
    if (expected->id_size) return has_id(file, expected->id, expected->id_size);
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == expected->crc;
}

/* Frees `path`. */
static struct elf_file *try_path(char *path, const struct expected *expected) {
    struct elf_file *file = elf_file_open(path);
    free(path);
    if (!file || satisfies(file, expected)) return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *try_under_roots(const char *relative, const struct expected *expected) {
    const char *setting = getenv(SETTING_DEBUG_PATH);
    char *roots = concat(setting ? setting : "", ":/usr/lib/debug", NULL);
    struct elf_file *file = NULL;
    for (char *rest = roots, *root; !file && (root = strsep(&rest, ":"));)
        if (*root) file = try_path(concat(root, "/", relative, NULL), expected);
    free(roots);
    return file;
}

struct elf_file *debug_file_by_build_id(const uint8_t *id, size_t size) {
    if (size < 2) return NULL;
    char *relative = text_format(".build-id/%02x/", id[0]);
    for (size_t i = 1; i < size; i++) text_append(&relative, "%02x", id[i]);
    text_append(&relative, ".debug");
    struct elf_file *file =
        try_under_roots(relative, &(struct expected){.id = id, .id_size = size});
    free(relative);
    return file;
}

/* With its final slash, and with symlinks followed if the file is still there. */
static char *folder_of(const struct elf_file *file) {
    char *path = realpath(file->path, NULL);
    if (!path) path = xstrdup(file->path);
    path[text_basename(path) - path] = '\0';
    return path;
}

struct elf_file *debug_file_by_link(const struct elf_file *binary) {
    struct expected expected = {.not_this = &binary->status};
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &expected.crc);
    if (!name) return NULL;
    ssize_t id_size = dwelf_elf_gnu_build_id(binary->elf, &expected.id);
    expected.id_size = id_size > 0 ? (size_t)id_size : 0;

    char *folder = folder_of(binary);
    char *beside = concat(folder, name, NULL);
    struct elf_file *file = try_path(xstrdup(beside), &expected);
    if (!file) file = try_path(concat(folder, ".debug/", name, NULL), &expected);
    if (!file) file = try_under_roots(beside, &expected);
    if (!file) file = try_under_roots(name, &expected);
    free(beside);
    free(folder);
    return file;
}

/* dwz's own link is a name and a build id; DWARF 5's has a header, and a checksum for the id. */
static const char *read_shared_link(const struct elf_file *debug, struct expected *expected) {
    struct cursor link = elf_file_contents(debug, ".gnu_debugaltlink");
    const char *name = read_string(&link);
    if (!name) link = supplement_checksum(debug, false, &name);
    *expected = (struct expected){.id = link.at, .id_size = (size_t)(link.end - link.at)};
    return expected->id_size ? name : NULL;
}

struct elf_file *debug_file_shared(const struct elf_file *debug, bool may_download) {
    struct expected expected;
    const char *name = read_shared_link(debug, &expected);
    if (!name) return NULL;
    char *folder = folder_of(debug);
    struct elf_file *file = try_path(concat(*name == '/' ? "" : folder, name, NULL), &expected);
    /* A build that was moved as a whole. */
    if (!file) file = try_path(concat(folder, text_basename(name), NULL), &expected);
    free(folder);
    if (!file) file = debug_file_by_build_id(expected.id, expected.id_size);
    if (!file && may_download) file = debug_file_download(expected.id, expected.id_size);
    return file;
}

/* libdw has usually brought in liblzma, and nothing else here needs it. */
struct elf_file *debug_file_embedded(const struct elf_file *binary) {
    enum { LZMA_OK = 0, LZMA_BUF_ERROR = 10, USUAL_RATIO = 16, MAX_SIZE = 1 << 30 };
    struct cursor packed = elf_file_contents(binary, ".gnu_debugdata");
    void *library = packed.at ? dlopen("liblzma.so.5", RTLD_NOW) : NULL;
    int (*decode)(uint64_t *, uint32_t, const void *, const uint8_t *, size_t *, size_t, void *,
                  size_t *, size_t) = library ? dlsym(library, "lzma_stream_buffer_decode") : NULL;
    size_t packed_size = (size_t)(packed.end - packed.at);
    struct elf_file *file = NULL;
    int status = LZMA_BUF_ERROR;
    for (size_t room = USUAL_RATIO * packed_size;
         decode && status == LZMA_BUF_ERROR && room <= MAX_SIZE; room *= 4) {
        void *bytes = malloc(room);
        size_t used = 0, size = 0;
        if (!bytes) break;
        status = decode(&(uint64_t){MAX_SIZE}, 0, NULL, packed.at, &used, packed_size, bytes, &size,
                        room);
        if (status == LZMA_OK) file = elf_file_from_bytes(bytes, size, binary->path);
        free(bytes);
    }
    return file;
}

/* Frees `path`. */
static struct elf_file *open_unverified(char *path) {
    struct elf_file *file = elf_file_open(path);
    free(path);
    return file;
}

struct elf_file *debug_file_package(const struct elf_file *binary, const struct elf_file *debug) {
    struct elf_file *file = binary ? open_unverified(concat(binary->path, ".dwp", NULL)) : NULL;
    return file || debug == binary ? file : open_unverified(concat(debug->path, ".dwp", NULL));
}

struct elf_file *debug_file_split(const struct elf_file *debug, const char *folder,
                                  const char *name) {
    struct elf_file *file = *name == '/' ? elf_file_open(name)
                            : folder     ? open_unverified(concat(folder, "/", name, NULL))
                                         : NULL;
    char *beside = folder_of(debug);
    if (!file) file = open_unverified(concat(beside, name, NULL));
    if (!file) file = open_unverified(concat(beside, text_basename(name), NULL));
    free(beside);
    return file;
}

/* The library is loaded only now, as it brings in libcurl, which would slow every start. */
struct elf_file *debug_file_download(const uint8_t *id, size_t size) {
    const char *urls = getenv("DEBUGINFOD_URLS");
    bool has_server = urls && urls[strspn(urls, " ")];
    void *library = size && has_server ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
    if (!library) return NULL;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const uint8_t *, int, char **) =
        dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client) return NULL;
    char *path = NULL;
    int fd = find(client, id, (int)size, &path);
    end(client);
    if (fd < 0) return NULL;
    close(fd);
    return try_path(path, &(struct expected){.id = id, .id_size = size});
}
