#include "model/attribution/folding.h"

#include "base/text.h"
#include "model/attribution/naming.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"

static const char *const library_modules[] = {
    "libc.so", "libc-2.", "libstdc++.", "libc++",     "ld-linux", "ld-musl",     "ld-2.",
    "libdl.",  "libdl-",  "libgcc_s",   "libpthread", "libstd-",  "libgfortran", NULL};
/* Windows spells these in either case. */
static const char *const library_dlls[] = {
    "ntdll.dll", "kernel32.dll", "kernelbase.dll", "msvcrt.dll",     "ucrtbase",
    "vcruntime", "msvcp",        "libstdc++-",     "libwinpthread-", NULL};
static const char *const entry_points[] = {"_start",
                                           "mainCRTStartup",
                                           "wmainCRTStartup",
                                           "WinMainCRTStartup",
                                           "wWinMainCRTStartup",
                                           "__tmainCRTStartup",
                                           "__scrt_common_main",
                                           "__scrt_common_main_seh",
                                           "invoke_main",
                                           NULL};
static const char *const library_names[] = {
    "std::",       "__gnu_cxx::", "operator new", "alloc::",       "core::",
    "hashbrown::", "<alloc::",    "<core::",      "<std::",        "<hashbrown::",
    "__rust_",     "__rdl_",      "__rustc",      "cairn_request", "cairn_heap_allocated",
    NULL};
static const char *const library_files[] = {"/rustc/",        "/include/c++/",  "/rust/deps/",
                                            "/usr/src/rustc", "mingw-w64-crt/", NULL};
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

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && !text_starts(text, *starts)) starts++;
    return *starts != NULL;
}

bool frame_is_library(const struct profile *profile, const struct frame *frame) {
    const struct function *function = &profile->functions.items[frame->function];
    const struct module *module = &profile->modules.items[function->module];
    if ((module->flags & (MODULE_ALLOCATOR | MODULE_EXECUTABLE)) == MODULE_ALLOCATOR) return true;
    for (size_t i = 0; frame->file && library_files[i]; i++)
        if (strstr(frame->file, library_files[i])) return true;
    for (size_t i = 0; library_dlls[i]; i++)
        if (strncasecmp(module->name, library_dlls[i], strlen(library_dlls[i])) == 0) return true;
    for (size_t i = 0; entry_points[i]; i++)
        if (strcmp(function->name, entry_points[i]) == 0) return true;
    return starts_with_any(module->name, library_modules) ||
           starts_with_any(function->name, library_names);
}

/* The letter after _Znw or _Zna is size_t's, which differs on Windows. */
static bool is_standard_new(const char *linkage) {
    char *symbol = linkage_next(&linkage);
    char *bare = demangle_bare_symbol(symbol);
    size_t start = strlen("_Znwm");
    bool found = false;
    for (int i = ALLOCATOR_NEW; i < ALLOCATOR_NEW_ARRAY && strlen(bare) >= start; i++)
        found |= strcmp(bare + start, allocator_symbol(i) + start) == 0;
    free(bare);
    free(symbol);
    return found;
}

bool frame_is_operator_new(const struct profile *profile, const struct frame *frame) {
    const char *name = profile->functions.items[frame->function].name;
    if (frame->inlined ||
        (strcmp(name, "operator new") != 0 && strcmp(name, "operator new[]") != 0))
        return false;
    return !frame->linkage || is_standard_new(profile->linkages.items[frame->linkage].text);
}

static void find_roles(const struct profile *profile, uint8_t *roles, bool automatic,
                       const char *const *names, size_t name_count) {
    bool *wrappers = automatic ? wrappers_find(profile) : xcalloc(profile->functions.count, 1);
    for (size_t n = 0; n < name_count; n++)
        for (size_t i = 1; i < profile->functions.count; i++)
            wrappers[i] |= naming_matches(names[n], profile->functions.items[i].name);
    for (size_t i = 1; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (wrappers[frame->function]) roles[i] = ROLE_WRAPPER;
        if (automatic && frame_is_library(profile, frame)) roles[i] = ROLE_LIBRARY;
    }
    /* A stripped program's entry point is known by what it calls. */
    for (uint32_t path = 1; automatic && path < profile->paths.nodes.count; path++) {
        const struct tree_node *nodes = profile->paths.nodes.items;
        const struct tree_node *parent = &nodes[nodes[path].parent];
        if (nodes[path].parent && !parent->parent &&
            text_starts(path_function(profile, path)->name, "__libc_start_main"))
            roles[parent->label] = ROLE_LIBRARY;
    }
    free(wrappers);
}

struct folding *folding_new(const struct profile *profile, bool automatic, const char *const *names,
                            size_t name_count) {
    size_t count = profile->paths.nodes.count;
    struct folding *folding = xmalloc(sizeof *folding);
    *folding = (struct folding){xcalloc(profile->frames.count, 1), xcalloc(count, sizeof(uint32_t)),
                                xcalloc(count, 1)};
    find_roles(profile, folding->roles, automatic, names, name_count);
    bool *keeps = xcalloc(profile->functions.count, sizeof *keeps);
    for (size_t i = 0; automatic && i < profile->functions.count; i++)
        keeps[i] = starts_with_any(profile->functions.items[i].name, system_functions);

    bool *outside = xcalloc(count, sizeof *outside); /* some frame is not the library's */
    for (uint32_t path = 1; path < count; path++) {
        const struct tree_node *node = &profile->paths.nodes.items[path];
        enum frame_role role = folding->roles[node->label];
        uint32_t above = folding->sites[node->parent];
        bool has_owner = above && folding->roles[path_frame_id(profile, above)] != ROLE_LIBRARY;
        bool folds =
            role != ROLE_OWN && has_owner && path_function(profile, above)->kind != FRAME_SYNTHETIC;
        folding->sites[path] = folds ? above : path;
        outside[path] = outside[node->parent] || role != ROLE_LIBRARY;
        folding->system[path] =
            role == ROLE_LIBRARY && (!outside[path] || folding->system[node->parent] ||
                                     keeps[path_frame(profile, path)->function]);
    }
    free(outside);
    free(keeps);
    return folding;
}

void folding_free(struct folding *folding) {
    if (!folding) return;
    free(folding->roles);
    free(folding->sites);
    free(folding->system);
    free(folding);
}
