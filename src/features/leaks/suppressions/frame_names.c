#include "features/leaks/suppressions/frame_names.h"

#include "base/text.h"
#include "model/attribution/naming.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"
#include "symbols/system_calls.h"

/* Which of each list a stack has depends on the version of glibc, and on the tool. */
static const char *const below_main[] = {"(below main)",
                                         "_start",
                                         "__libc_start_main",
                                         "__libc_start_main_impl",
                                         "__libc_start_call_main",
                                         "generic_start_main",
                                         NULL};
static const char *const below_thread[] = {"clone",    "clone3",       "__clone",
                                           "__clone3", "thread_start", NULL};

static bool is_among(const char *name, const char *const *list) {
    while (*list && strcmp(*list, name) != 0) list++;
    return *list != NULL;
}

bool is_start_up_function(const char *name) {
    return is_among(name, below_main) || is_among(name, below_thread) ||
           strcmp(name, "start_thread") == 0;
}

bool module_is_libc(const struct module *module) {
    return is_c_library(module->name) || text_starts(module->name, "ld-linux") ||
           text_starts(module->name, "ld-2.") || text_starts(module->name, "libdl.so");
}

const char *libc_plain_name(const char *name) {
    static const char *const prefixes[] = {"_", "GI_", "libc_", "IO_", "new_"};
    for (size_t i = 0; i < COUNT_OF(prefixes);) {
        bool found = text_starts(name, prefixes[i]);
        name += found ? strlen(prefixes[i]) : 0;
        i = found ? 0 : i + 1;
    }
    return name;
}

uint32_t path_new_frame(const struct profile *profile, uint32_t path) {
    uint32_t outermost = 0;
    for (; path; path = path_parent(profile, path))
        if (frame_is_operator_new(profile, path_frame(profile, path))) outermost = path;
    return outermost;
}

struct allocation allocation_of(const struct profile *profile, uint32_t path, uint32_t new_frame) {
    uint32_t caller = new_frame ? path_parent(profile, new_frame) : path;
    uint32_t possible = new_frame ? ANY_NEW : ANY_ALLOCATOR;
    uint32_t seen = path_frame(profile, caller)->allocators;
    if (new_frame) seen = seen >> ALLOCATOR_NEW_FRAME_SHIFT & ANY_NEW;
    /* Any other function may have ended in a jump to an allocator. */
    bool is_known = seen & possible && !(seen & ALLOCATOR_BIT(ALLOCATOR_OTHER));
    return (struct allocation){caller, is_known ? seen & possible : possible};
}

bool frame_has_note(const struct profile *profile, const struct frame *frame, const char *note) {
    FRAME_EACH_LINKAGE(linkage, profile, frame)
        if (linkage_has(linkage->text, note)) return true;
    return false;
}

static bool is_fortran(const struct frame *frame) {
    static const char *const endings[] = {".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08"};
    const char *ending = frame->file ? strrchr(frame->file, '.') : NULL;
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0) return true;
    return false;
}

static bool is_unnamed_in_libc(const struct profile *profile, uint32_t path) {
    const struct function *function = path_function(profile, path);
    return path && function->unnamed && module_is_libc(&profile->modules.items[function->module]);
}

/* Stripped binaries have no names for the frames that every stack begins with. */
static void name_by_place(struct profile_names *names, uint32_t path) {
    const struct profile *profile = names->profile;
    const struct tree_node *nodes = profile->paths.nodes.items;
    uint32_t parent = nodes[path].parent;
    const char *caller = path_function(profile, parent)->name;
    const char **name = &names->by_place[nodes[path].label];
    if (is_unnamed_in_libc(profile, path)) {
        if (!parent) *name = "clone";
        if (!nodes[parent].parent &&
            (is_unnamed_in_libc(profile, parent) || is_among(caller, below_thread)))
            *name = "start_thread";
        if (strcmp(caller, "__libc_start_main") == 0) *name = "__libc_start_call_main";
    } else if (parent && !nodes[parent].parent &&
               strcmp(path_function(profile, path)->name, "__libc_start_main") == 0) {
        names->by_place[nodes[parent].label] = "_start";
    } else if (!path_frame(profile, path)->linkage && strcmp(caller, "main") == 0 &&
               is_fortran(path_frame(profile, path))) {
        *name = "MAIN__";
    }
}

void profile_names_init(struct profile_names *names, const struct profile *profile) {
    *names = (struct profile_names){
        .profile = profile,
        .frames = xcalloc(profile->frames.count, sizeof *names->frames),
        .by_place = xcalloc(profile->frames.count, sizeof *names->by_place),
        .real_paths = xcalloc(profile->modules.count, sizeof *names->real_paths)};
    for (size_t i = 1; i < profile->modules.count; i++)
        names->real_paths[i] = realpath(profile->modules.items[i].path, NULL);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) name_by_place(names, path);
}

void profile_names_free(struct profile_names *names) {
    for (size_t i = 0; i < names->profile->frames.count; i++) {
        struct frame_names *frame = &names->frames[i];
        name_list *lists[] = {&frame->symbols, &frame->readable, &frame->signatures,
                              &frame->guesses};
        for (size_t n = 0; n < COUNT_OF(lists); n++) {
            VEC_EACH(name, *lists[n]) free(*name);
            VEC_FREE(*lists[n]);
        }
        free(frame->unscoped);
    }
    for (size_t i = 0; i < names->profile->modules.count; i++) free(names->real_paths[i]);
    free(names->frames);
    free(names->by_place);
    free(names->real_paths);
}

static void add_name(name_list *list, const char *name) {
    if (!list->count || strcmp(list->items[list->count - 1], name) != 0)
        VEC_PUSH(*list, xstrdup(name));
}

static void add_linkage_name(struct frame_names *names, const char *name, bool is_readable) {
    char *bare = demangle_bare_symbol(name);
    char *signature = demangle_signature(bare);
    add_name(&names->symbols, name);
    add_name(&names->symbols, bare);
    if (signature) {
        add_name(&names->readable, signature);
        add_name(&names->readable, demangle_drop_abi_tags(signature));
        if (!demangle_rust_hash(bare)) add_name(&names->signatures, signature);
    } else if (is_readable && !text_starts(name, "_Z") && !text_starts(name, "_R")) {
        add_name(&names->readable, name);
        add_name(&names->readable, bare);
    }
    free(signature);
    free(bare);
}

/* A sanitizer shows an inlined function's bare name only if it has no other. */
static void add_linkage(struct frame_names *names, const char *rest, bool inlined) {
    bool is_first = true;
    for (char *name; (name = linkage_next(&rest)); free(name), is_first = false)
        if (!linkage_is_note(name)) add_linkage_name(names, name, !(inlined && is_first && rest));
}

/* As much of a C++ symbol as its name tells: _ZN3Foo3bar for Foo::bar. */
static char *start_of_symbol(const char *name, const char *qualifier) {
    char *plain = naming_short(name);
    char *symbol = text_format("_Z%s%s", strstr(plain, "::") ? "N" : "", qualifier);
    const char *outer = "";
    for (char *rest = NULL, *part = strtok_r(plain, ":", &rest); part;
         outer = part, part = strtok_r(NULL, ":", &rest)) {
        part[strcspn(part, "<")] = '\0';
        if (strcmp(part, "std") == 0)
            text_append(&symbol, "St");
        else if (strcmp(part, outer) == 0)
            text_append(&symbol, "C1");
        else
            text_append(&symbol, "%zu%s", strlen(part), part);
    }
    free(plain);
    return symbol;
}

static void guess_mangled(struct frame_names *names, const char *name) {
    static const char *const qualifiers[] = {"", "K", "L"}; /* const, and static */
    bool is_nested = strstr(name, "::") != NULL;
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        char *start = start_of_symbol(name, qualifiers[i]);
        VEC_PUSH(names->guesses, text_format("%s%s", start, is_nested ? "E" : ""));
        if (is_nested && !i)
            VEC_PUSH(names->symbols, text_format("%s17h%016dE", start, 0)); /* Rust */
        if (text_ends(start, "C1")) {
            start[strlen(start) - 1] = '2';
            VEC_PUSH(names->guesses, text_format("%sE", start));
        }
        free(start);
    }
}

static char *plain_name(const char *name) {
    char *plain = naming_short(name);
    char *arguments = strstr(plain, "::<"); /* Rust's, after a function's name */
    if (arguments && text_ends(plain, ">")) *arguments = '\0';
    return plain;
}

static char *unscoped_name(const char *name) {
    char *plain = plain_name(name);
    const char *colon = strrchr(plain, ':');
    const char *last = colon ? colon + 1 : plain;
    char *unscoped = xstrndup(last, strcspn(last, "<"));
    free(plain);
    return unscoped;
}

/* For a profile that has no linkage names. Valgrind gives an inlined function without its scopes.
 */
static void guess_symbols(struct frame_names *names, const struct frame *frame, const char *name) {
    char *plain = plain_name(name);
    const char *colon = strrchr(plain, ':');
    if (frame->inlined) add_name(&names->symbols, names->unscoped);
    if (is_fortran(frame))
        VEC_PUSH(names->symbols,
                 colon ? text_format("__%.*s_MOD_%s", (int)(colon - 1 - plain), plain, colon + 1)
                       : text_format("%s_", plain));
    else
        guess_mangled(names, name);
    free(plain);
}

static void add_kin(struct frame_names *names, const char *name, const char *const *list) {
    if (!is_among(name, list)) return;
    for (; *list; list++) {
        add_name(&names->symbols, *list);
        if (**list != '(') add_name(&names->readable, *list);
    }
}

const struct frame_names *frame_names_of(struct profile_names *all, uint32_t id) {
    struct frame_names *names = &all->frames[id];
    if (names->is_made) return names;
    names->is_made = true;
    const struct profile *profile = all->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    add_name(&names->symbols, function->unnamed ? "???" : function->name);
    names->unscoped = unscoped_name(function->name);
    if (!function->unnamed) add_name(&names->readable, function->name);
    FRAME_EACH_LINKAGE(linkage, profile, frame) add_linkage(names, linkage->text, frame->inlined);
    if (!frame->linkage && !function->unnamed) guess_symbols(names, frame, function->name);

    const char *name = all->by_place[id] ? all->by_place[id] : function->name;
    if (all->by_place[id]) add_linkage_name(names, name, true);
    bool in_libc = module_is_libc(&profile->modules.items[function->module]);
    if (in_libc || strcmp(name, "_start") == 0) add_kin(names, name, below_main);
    if (in_libc) add_kin(names, name, below_thread);
    return names;
}
