#include "model/attribution/provenance.h"

#include "base/idmap.h"
#include "base/text.h"
#include "model/attribution/known_paths.h"
#include "model/attribution/library_names.h"
#include "model/attribution/own_prefix.h"

/* A source file or a binary. */
struct file {
    char *path; /* normalized */
    enum path_kind kind;
    bool is_standard; /* by its path alone */
    bool is_claimed;  /* --own names it */
};

struct binary {
    struct file file;
    bool has_main_source;                  /* it has main, and the debug information for it */
    bool has_local_main, has_local_source; /* compiled here, and not by a distribution */
};

struct search {
    const struct profile *profile;
    VEC(struct file) sources; /* the first stands for none */
    uint32_t *source_of;      /* for each frame */
    struct binary *binaries;  /* for each module */
    bool is_list_complete;    /* --own names all of the user's libraries */
};

static uint32_t module_of(const struct search *search, size_t frame) {
    const struct profile *profile = search->profile;
    return profile->functions.items[profile->frames.items[frame].function].module;
}

static bool is_executable(const struct search *search, size_t module) {
    return search->profile->modules.items[module].flags & MODULE_EXECUTABLE;
}

static struct file *source_of(const struct search *search, size_t frame) {
    uint32_t source = search->source_of[frame];
    return source ? &search->sources.items[source] : NULL;
}

static struct file file_at(const char *path) {
    char *normal = known_path_normalize(path ? path : "");
    enum path_kind kind = known_path_kind(normal, 0);
    return (struct file){normal, kind, kind == PATH_STANDARD, false};
}

static void list_files(struct search *search) {
    const struct profile *profile = search->profile;
    for (size_t i = 0; i < profile->modules.count; i++)
        search->binaries[i].file = file_at(profile->modules.items[i].path);
    struct idmap ids = {0};
    VEC_PUSH(search->sources, file_at(NULL));
    for (size_t i = 1; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (!frame->file) continue;
        search->source_of[i] = idmap_add(&ids, (uintptr_t)frame->file, search->sources.count);
        if (search->source_of[i] == search->sources.count)
            VEC_PUSH(search->sources, file_at(frame->file));
        /* This library's single header is copied anywhere, and its name alone is too common. */
        struct file *source = source_of(search, i);
        if (source->kind == PATH_UNKNOWN && text_ends(source->path, "/json.hpp") &&
            text_starts(profile->functions.items[frame->function].name, "nlohmann::json_abi"))
            source->kind = PATH_VENDORED;
    }
    idmap_free(&ids);
}

static bool is_main(const char *name) {
    static const char *const names[] = {"main", "wmain", "WinMain", "wWinMain", "main.main"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    const char *scope = strchr(name, ':');
    return scope && strcmp(scope, "::main") == 0; /* of a Rust crate */
}

/* Frameworks for tests and benchmarks bring a main of their own. */
static bool is_frameworks_main(const char *path) {
    static const char *const files[] = {
        "gtest_main.", "gmock_main.",        "catch_main.", "benchmark_main.",
        "FuzzerMain.", "catch_amalgamated.", NULL};
    return known_path_is_header(path) || text_starts_any(text_basename(path), files);
}

static void adopt_file(struct file *file, const char *path, size_t length) {
    if (strncmp(file->path, path, length) == 0 &&
        (!file->path[length] || file->path[length] == '/'))
        file->kind = known_path_kind(file->path, length);
}

/* The package that holds a program is that program's own, wherever it is kept. */
static void adopt_package(struct search *search, const char *path) {
    size_t length = known_path_package(path);
    VEC_EACH(source, search->sources) adopt_file(source, path, length);
    for (size_t i = 1; i < search->profile->modules.count; i++)
        adopt_file(&search->binaries[i].file, path, length);
}

static bool is_third_party(const struct file *file) {
    return file->kind == PATH_VENDORED || file->kind == PATH_PACKAGED;
}

static void find_programs(struct search *search) {
    const struct profile *profile = search->profile;
    for (size_t i = 1; i < profile->frames.count; i++) {
        const struct file *source = source_of(search, i);
        if (!source) continue;
        uint32_t module = module_of(search, i);
        struct binary *binary = &search->binaries[module];
        if (binary->file.kind == PATH_PACKAGED && !binary->has_local_source)
            binary->has_local_source =
                source->kind == PATH_UNKNOWN && !known_path_is_packagers(source->path);
        if (!is_executable(search, module) || source->kind == PATH_STANDARD ||
            !is_main(profile->functions.items[profile->frames.items[i].function].name) ||
            is_frameworks_main(source->path))
            continue;
        binary->has_main_source = true;
        binary->has_local_main |= !known_path_is_packagers(source->path);
        if (is_third_party(source)) adopt_package(search, source->path);
    }
    for (size_t i = 1; i < profile->modules.count; i++)
        if (is_executable(search, i) && search->binaries[i].file.kind == PATH_VENDORED)
            adopt_package(search, search->binaries[i].file.path);
}

/* A program that was compiled here and then installed is still the user's, as are the libraries
 * that were compiled here too. */
static void adopt_installed(struct search *search) {
    size_t count = search->profile->modules.count;
    bool found = false;
    for (size_t i = 1; i < count; i++) {
        struct binary *binary = &search->binaries[i];
        if (binary->file.kind != PATH_PACKAGED || !binary->has_local_main) continue;
        binary->file.kind = PATH_UNKNOWN;
        found = true;
    }
    for (size_t i = 1; found && i < count; i++)
        if (search->binaries[i].has_local_source && !is_executable(search, i))
            search->binaries[i].file.kind = PATH_UNKNOWN;
}

/* Returns whether it names a file that was the user's anyway. */
static bool claim_file(struct file *file, const struct own_prefix *prefix, bool is_binary) {
    size_t length;
    if (file->is_claimed || !own_prefix_covers(prefix, file->path, is_binary, &length) ||
        known_path_kind(file->path, length) != PATH_UNKNOWN)
        return false;
    bool was_own = file->kind == PATH_UNKNOWN;
    file->kind = PATH_UNKNOWN;
    file->is_claimed = true;
    return was_own;
}

static uint32_t directory_id(struct interned *directories, const char *path) {
    char *directory = xstrndup(path, (size_t)(text_basename(path) - path));
    uint32_t id = intern(directories, directory);
    free(directory);
    return id;
}

/* Leaves the user only the headers that --own names, and those beside a program's other sources. */
static void disown_headers(struct search *search) {
    struct interned directories = {0};
    bool *is_seen = xcalloc(search->sources.count, sizeof *is_seen);
    for (size_t i = 1; i < search->profile->frames.count; i++) {
        const struct file *source = source_of(search, i);
        if (!source || is_seen[search->source_of[i]] ||
            !is_executable(search, module_of(search, i)))
            continue;
        is_seen[search->source_of[i]] = true;
        if (!known_path_is_header(source->path)) directory_id(&directories, source->path);
    }
    size_t own_count = directories.texts.count;
    VEC_EACH(source, search->sources)
        if (source->kind == PATH_UNKNOWN && !source->is_claimed &&
            known_path_is_header(source->path) &&
            directory_id(&directories, source->path) >= own_count)
            source->kind = PATH_VENDORED;
    interned_free(&directories);
    free(is_seen);
}

/* A prefix that names third-party code only adds it. One that names what was the user's anyway can
 * only mean that the rest is not. */
static void claim(struct search *search, const char *const *own, size_t count) {
    const struct profile *profile = search->profile;
    bool *was_own = xcalloc(search->sources.count, sizeof *was_own);
    bool *is_own_binary = xcalloc(profile->modules.count, sizeof *is_own_binary);
    for (size_t i = 1; i < profile->modules.count; i++)
        is_own_binary[i] = search->binaries[i].file.kind == PATH_UNKNOWN;
    for (size_t n = 0; n < count; n++) {
        struct own_prefix prefix = own_prefix_read(profile, own[n]);
        for (size_t i = 1; i < search->sources.count; i++)
            was_own[i] |= claim_file(&search->sources.items[i], &prefix, false);
        for (size_t i = 1; i < profile->modules.count; i++)
            search->is_list_complete |= claim_file(&search->binaries[i].file, &prefix, true);
        own_prefix_free(&prefix);
    }
    bool names_program_source = false;
    for (size_t i = 1; i < profile->frames.count; i++) {
        if (!was_own[search->source_of[i]] || !is_own_binary[module_of(search, i)]) continue;
        search->is_list_complete = true;
        names_program_source |= is_executable(search, module_of(search, i));
    }
    if (names_program_source) disown_headers(search);
    free(is_own_binary);
    free(was_own);
}

static enum provenance module_provenance(const struct search *search, size_t id) {
    const struct module *module = &search->profile->modules.items[id];
    const struct file *file = &search->binaries[id].file;
    if (!id || file->is_claimed) return PROVENANCE_OWN;
    if (module_is_standard(module) || module->path[0] == '[') return PROVENANCE_STANDARD;
    bool is_unlisted = search->is_list_complete && !is_executable(search, id);
    /* Nobody can find a line by an offset, so a stripped binary must not hide what it calls. */
    bool is_stripped = module->quality == NAMES_STRIPPED;
    return file->kind != PATH_UNKNOWN || is_unlisted || is_stripped ? PROVENANCE_PACKAGED
                                                                    : PROVENANCE_OWN;
}

/* For code without debug information. */
static enum provenance provenance_by_name(const struct search *search, size_t id,
                                          enum provenance of_module) {
    const struct profile *profile = search->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    const struct binary *binary = &search->binaries[function->module];
    /* Code that was made at run time says no more than the library that made it. */
    if (!function->module && function->unnamed) return PROVENANCE_PACKAGED;
    if (of_module != PROVENANCE_OWN || binary->file.is_claimed) return of_module;
    /* In a program that was compiled with -g, it came from a static library. */
    return binary->has_main_source || frame_has_third_party_name(profile, frame)
               ? PROVENANCE_DEPENDENCY
               : PROVENANCE_OWN;
}

static enum provenance frame_provenance(const struct search *search, size_t id,
                                        enum provenance of_module) {
    const struct profile *profile = search->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct file *source = source_of(search, id);
    enum frame_kind kind = profile->functions.items[frame->function].kind;
    if (kind == FRAME_SYNTHETIC) return PROVENANCE_OWN;
    if (kind == FRAME_DATA)
        return frame_is_library(profile, frame) ? PROVENANCE_STANDARD : PROVENANCE_OWN;
    if (frame_is_support(profile, frame)) return PROVENANCE_STANDARD;
    /* Optimized code of the standard library's can bear the line of its caller. */
    bool is_standard = frame_has_standard_name(profile, frame);
    if (source && source->is_claimed && (!is_standard || source->is_standard))
        return PROVENANCE_OWN;
    if (is_standard || of_module == PROVENANCE_STANDARD) return PROVENANCE_STANDARD;
    if (!source) return provenance_by_name(search, id, of_module);
    if (source->kind == PATH_STANDARD) return PROVENANCE_STANDARD;
    if (source->kind == PATH_UNKNOWN) return of_module;
    /* A third party's binary was itself compiled in a package manager's directory. */
    bool is_third_partys =
        of_module == PROVENANCE_PACKAGED || search->binaries[module_of(search, id)].file.is_claimed;
    if (is_third_partys && !is_executable(search, module_of(search, id)) &&
        !strstr(source->path, "/include/"))
        return of_module;
    return PROVENANCE_DEPENDENCY;
}

static struct provenances provenances_new(const struct profile *profile) {
    return (struct provenances){xcalloc(profile->frames.count, 1),
                                xcalloc(profile->modules.count, 1)};
}

struct provenances provenances_find(const struct profile *profile, const char *const *own,
                                    size_t count) {
    struct search search = {.profile = profile,
                            .source_of = xcalloc(profile->frames.count, sizeof(uint32_t)),
                            .binaries = xcalloc(profile->modules.count, sizeof(struct binary))};
    list_files(&search);
    find_programs(&search);
    adopt_installed(&search);
    if (count) claim(&search, own, count);
    struct provenances provenances = provenances_new(profile);
    for (size_t i = 0; i < profile->modules.count; i++)
        provenances.modules[i] = module_provenance(&search, i);
    provenances.frames[0] = PROVENANCE_OWN;
    for (size_t i = 1; i < profile->frames.count; i++)
        provenances.frames[i] =
            frame_provenance(&search, i, provenances.modules[module_of(&search, i)]);

    for (size_t i = 0; i < profile->modules.count; i++) free(search.binaries[i].file.path);
    VEC_EACH(source, search.sources) free(source->path);
    VEC_FREE(search.sources);
    free(search.binaries);
    free(search.source_of);
    return provenances;
}

struct provenances provenances_of_standard(const struct profile *profile) {
    struct provenances provenances = provenances_new(profile);
    memset(provenances.modules, PROVENANCE_OWN, profile->modules.count);
    for (size_t i = 0; i < profile->frames.count; i++)
        provenances.frames[i] = i && frame_is_library(profile, &profile->frames.items[i])
                                    ? PROVENANCE_STANDARD
                                    : PROVENANCE_OWN;
    return provenances;
}

void provenances_free(struct provenances *provenances) {
    free(provenances->frames);
    free(provenances->modules);
}
