#include "model/attribution/library_names.h"

#include "base/text.h"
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
static const char *const allocator_names[] = {
    "operator new", "__rust_", "__rdl_", "__rustc", "cairn_request", "cairn_heap_allocated", NULL};
static const char *const cpp_names[] = {"std::", "__gnu_cxx::", "<std::", NULL};
static const char *const rust_names[] = {
    "alloc::", "core::", "hashbrown::", "<alloc::", "<core::", "<hashbrown::", NULL};
static const char *const library_files[] = {"/rustc/",        "/include/c++/",  "/rust/deps/",
                                            "/usr/src/rustc", "mingw-w64-crt/", NULL};
/* Libraries of templates and generics, whose code is compiled into their users' binaries. */
static const char *const third_party_names[] = {"nlohmann::",
                                                "boost::",
                                                "Eigen::",
                                                "absl::",
                                                "fmt::v",
                                                "spdlog::",
                                                "rapidjson::",
                                                "simdjson::",
                                                "google::protobuf::",
                                                "folly::",
                                                "tbb::",
                                                "asio::",
                                                "pybind11::",
                                                "Kokkos::",
                                                "thrust::",
                                                "testing::internal::",
                                                "Catch::",
                                                "doctest::",
                                                "QList<",
                                                "QVector<",
                                                "QHash<",
                                                "QMap<",
                                                "QHashPrivate::",
                                                "QtPrivate::",
                                                "QArrayDataPointer<",
                                                "serde::",
                                                "serde_core::",
                                                "serde_json::",
                                                "tokio::",
                                                "rayon::",
                                                "rayon_core::",
                                                "regex_automata::",
                                                "regex_syntax::",
                                                "smallvec::",
                                                "indexmap::",
                                                NULL};

/* What a program may specialize or overload for its own types. */
static const char *const customization_points[] = {"std::hash<",
                                                   "std::less<",
                                                   "std::greater<",
                                                   "std::equal_to<",
                                                   "std::formatter<",
                                                   "std::default_delete<",
                                                   "std::allocator<",
                                                   "std::char_traits<",
                                                   "std::numeric_limits<",
                                                   "std::swap",
                                                   "std::get<",
                                                   "std::to_string",
                                                   "std::operator",
                                                   "std::begin",
                                                   "std::end",
                                                   NULL};

static const char *name_of(const struct profile *profile, const struct frame *frame) {
    return profile->functions.items[frame->function].name;
}

bool module_is_standard(const struct module *module) {
    if ((module->flags & (MODULE_ALLOCATOR | MODULE_EXECUTABLE)) == MODULE_ALLOCATOR) return true;
    for (size_t i = 0; library_dlls[i]; i++)
        if (strncasecmp(module->name, library_dlls[i], strlen(library_dlls[i])) == 0) return true;
    return text_starts_any(module->name, library_modules);
}

bool frame_is_support(const struct profile *profile, const struct frame *frame) {
    const char *name = name_of(profile, frame);
    for (size_t i = 0; entry_points[i]; i++)
        if (strcmp(name, entry_points[i]) == 0) return true;
    return text_starts_any(name, allocator_names);
}

static bool is_cpp(const struct profile *profile, const struct frame *frame) {
    const char *linkage = profile->linkages.items[frame->linkage].text;
    if (!linkage || !text_starts(linkage, "_Z")) return false;
    char *symbol = xstrndup(linkage, strcspn(linkage, "@\n"));
    bool is_rust = demangle_rust_hash(symbol);
    free(symbol);
    return !is_rust;
}

/* Rust's <u8 as alloc::Trait> or <[u8]>: no crate's type is named, and no other crate's trait. */
static bool is_about_builtin_type(const char *name) {
    if (*name != '<' || !strstr(name, ">::")) return false;
    const char *trait = strstr(name, " as ");
    const char *scope = strstr(name, "::");
    if (scope[-1] == '>') return true;
    if (!trait || scope < trait) return false;
    trait += strlen(" as ");
    return text_starts_any(trait, rust_names) || text_starts_any(trait, cpp_names);
}

bool frame_has_standard_name(const struct profile *profile, const struct frame *frame) {
    const char *name = name_of(profile, frame);
    if (frame->file)
        return *name != '<' && text_starts_any(name, cpp_names) &&
               !text_starts_any(name, customization_points);
    if (text_starts_any(name, rust_names)) return !is_cpp(profile, frame);
    return text_starts_any(name, cpp_names) || is_about_builtin_type(name);
}

bool frame_has_third_party_name(const struct profile *profile, const struct frame *frame) {
    const char *name = name_of(profile, frame);
    return text_starts_any(name + strspn(name, "<&"), third_party_names);
}

bool frame_is_library(const struct profile *profile, const struct frame *frame) {
    const struct function *function = &profile->functions.items[frame->function];
    for (size_t i = 0; frame->file && library_files[i]; i++)
        if (strstr(frame->file, library_files[i])) return true;
    return module_is_standard(&profile->modules.items[function->module]) ||
           frame_is_support(profile, frame) || text_starts_any(function->name, cpp_names) ||
           text_starts_any(function->name, rust_names);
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
