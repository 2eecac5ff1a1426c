#include "model/attribution/folding.h"

#include "base/idmap.h"
#include "base/text.h"
#include "model/attribution/copies.h"
#include "model/attribution/naming.h"
#include "model/attribution/provenance.h"

/* Stream buffers, thread stacks' tables, locales and time zones are kept to the end by design. */
static const char *const system_functions[] = {"_IO_file_doallocate",
                                               "_IO_wfile_doallocate",
                                               "_dl_allocate_tls",
                                               "setlocale",
                                               "tzset_internal",
                                               "__tz_convert",
                                               "_flsbuf",
                                               "_filbuf",
                                               "__acrt_stdio_allocate_buffer",
                                               NULL};

static struct provenances provenances_at(const struct profile *profile, enum fold_level level,
                                         const struct fold_options *options) {
    struct provenances provenances =
        level <= FOLD_STANDARD ? provenances_of_standard(profile)
                               : provenances_find(profile, options->own.items, options->own.count);
    if (level == FOLD_NOTHING) {
        memset(provenances.frames, PROVENANCE_OWN, profile->frames.count);
        return provenances;
    }
    /* A stripped program's entry point is known by what it calls. */
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t parent = path_parent(profile, path);
        if (parent && !path_parent(profile, parent) &&
            text_starts(path_function(profile, path)->name, "__libc_start_main"))
            provenances.frames[path_frame_id(profile, parent)] = PROVENANCE_STANDARD;
    }
    return provenances;
}

/* For each path, whether a packaged program took it. The caller frees the result. */
static bool *paths_of_packaged_programs(const struct profile *profile,
                                        const struct provenances *provenances) {
    bool *taken = xcalloc(profile->paths.nodes.count, sizeof *taken);
    struct idmap own_programs = {0};
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (profile->modules.items[i].flags & MODULE_EXECUTABLE &&
            provenances->modules[i] == PROVENANCE_OWN)
            idmap_add(&own_programs, (uintptr_t)profile->modules.items[i].name, i);
    VEC_EACH(group, profile->groups) {
        const char *program = profile->processes.items[group->process].program;
        if (idmap_find(&own_programs, (uintptr_t)program) != IDMAP_NONE) continue;
        VEC_EACH(site, group->sites) taken[site->path] = true;
    }
    idmap_free(&own_programs);
    for (size_t path = profile->paths.nodes.count; path-- > 1;)
        taken[path_parent(profile, path)] |= taken[path];
    return taken;
}

static void find_libraries(const struct profile *profile, const struct provenances *provenances,
                           uint8_t *roles) {
    for (size_t i = 1; i < profile->frames.count; i++)
        roles[i] = provenances->frames[i] == PROVENANCE_OWN ? ROLE_OWN : ROLE_LIBRARY;
    if (!memchr(provenances->frames, PROVENANCE_PACKAGED, profile->frames.count)) return;
    /* What a plugin of the user's calls is a library to it, even in a packaged program. */
    bool *is_subject = paths_of_packaged_programs(profile, provenances);
    is_subject[0] = true;
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t frame = path_frame_id(profile, path);
        bool is_plugin = provenances->frames[frame] == PROVENANCE_OWN &&
                         path_function(profile, path)->kind == FRAME_CODE;
        is_subject[path] &= is_subject[path_parent(profile, path)] && !is_plugin;
        if (is_subject[path] && provenances->frames[frame] == PROVENANCE_PACKAGED)
            roles[frame] = ROLE_OWN;
    }
    free(is_subject);
}

/* Gives the wrappers their role. Returns, for each frame, the least provenance that it is folded
 * into, which is past the last if there is none. The caller frees that. */
static uint8_t *find_wrappers(const struct profile *profile, enum fold_level level,
                              const struct fold_options *options, const uint8_t *provenances,
                              uint8_t *roles) {
    size_t count = profile->functions.count;
    bool *guessed = level == FOLD_STANDARD || level == FOLD_ALL
                        ? wrappers_find(profile, provenances)
                        : xcalloc(count, sizeof *guessed);
    bool *named = xcalloc(count, sizeof *named);
    VEC_EACH(name, options->wrappers)
        for (size_t i = 1; i < count; i++)
            named[i] |= naming_matches(*name, profile->functions.items[i].name);
    uint8_t *folds_into = xcalloc(profile->frames.count, 1);
    for (size_t i = 1; i < profile->frames.count; i++) {
        uint32_t function = profile->frames.items[i].function;
        if (roles[i] == ROLE_OWN && (guessed[function] || named[function])) roles[i] = ROLE_WRAPPER;
        if (named[function] || provenances[i] == PROVENANCE_STANDARD)
            folds_into[i] = PROVENANCE_DEPENDENCY;
        else
            folds_into[i] = provenances[i] + !guessed[function];
    }
    free(named);
    free(guessed);
    return folds_into;
}

/* A memberwise copy is a library's function in all but its file: the line to change is the one
 * that asks for the copy. */
static void fold_copies(const struct profile *profile, const uint8_t *provenances, uint8_t *roles,
                        uint8_t *folds_into) {
    bool *memberwise = copies_find_memberwise(profile);
    for (size_t i = 1; i < profile->frames.count; i++) {
        if (!memberwise[i] || provenances[i] != PROVENANCE_OWN) continue;
        roles[i] = ROLE_LIBRARY;
        folds_into[i] = PROVENANCE_OWN;
    }
    free(memberwise);
}

static void find_sites(const struct profile *profile, const uint8_t *provenances,
                       const uint8_t *folds_into, uint32_t *sites) {
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t above = sites[path_parent(profile, path)];
        bool folds =
            above && path_function(profile, above)->kind != FRAME_SYNTHETIC &&
            provenances[path_frame_id(profile, above)] >= folds_into[path_frame_id(profile, path)];
        sites[path] = folds ? above : path;
    }
}

static void find_calls(const struct profile *profile, struct folding *folding) {
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        if (folding->sites[path] == path) continue;
        uint32_t above = folding->calls[path_parent(profile, path)];
        bool is_library = folding->roles[path_frame_id(profile, path)] == ROLE_LIBRARY;
        folding->calls[path] = above || !is_library ? above : path;
    }
}

/* What a third-party library holds is never the system's. */
static void find_system(const struct profile *profile, const uint8_t *provenances, bool *system) {
    bool *keeps = xcalloc(profile->functions.count, sizeof *keeps);
    for (size_t i = 0; i < profile->functions.count; i++)
        keeps[i] = text_starts_any(profile->functions.items[i].name, system_functions);
    /* Some frame is not the standard library's. */
    bool *outside = xcalloc(profile->paths.nodes.count, sizeof *outside);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t parent = path_parent(profile, path);
        bool is_standard = provenances[path_frame_id(profile, path)] == PROVENANCE_STANDARD;
        outside[path] = outside[parent] || !is_standard;
        system[path] = is_standard && (!outside[path] || system[parent] ||
                                       keeps[path_frame(profile, path)->function]);
    }
    free(outside);
    free(keeps);
}

struct folding *folding_new(const struct profile *profile, enum fold_level level,
                            const struct fold_options *options) {
    if (options->keep_frames) level = FOLD_NOTHING;
    size_t count = profile->paths.nodes.count;
    struct folding *folding = xmalloc(sizeof *folding);
    *folding = (struct folding){.roles = xcalloc(profile->frames.count, 1),
                                .sites = xcalloc(count, sizeof(uint32_t)),
                                .calls = xcalloc(count, sizeof(uint32_t)),
                                .system = xcalloc(count, 1)};
    struct provenances provenances = provenances_at(profile, level, options);
    find_libraries(profile, &provenances, folding->roles);
    uint8_t *folds_into =
        find_wrappers(profile, level, options, provenances.frames, folding->roles);
    if (level == FOLD_ALL) fold_copies(profile, provenances.frames, folding->roles, folds_into);
    find_sites(profile, provenances.frames, folds_into, folding->sites);
    find_calls(profile, folding);
    find_system(profile, provenances.frames, folding->system);
    free(folds_into);
    provenances_free(&provenances);
    return folding;
}

void folding_free(struct folding *folding) {
    if (!folding) return;
    free(folding->roles);
    free(folding->sites);
    free(folding->calls);
    free(folding->system);
    free(folding);
}
