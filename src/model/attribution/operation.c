#include "model/attribution/operation.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"
#include "model/attribution/copies.h"
#include "model/attribution/provenance.h"
#include "model/labels.h"

struct rule {
    const char *patterns; /* shell patterns for a plain name, with | between them */
    enum container container;
    enum action action;
    const char *noun;
    bool passes_on; /* it works on its caller's container, which a later frame names */
};

#define PASSES_ON(patterns, action) \
    { patterns, CONTAINER_LIBRARY, action, NULL, true }
#define RULE(patterns, container, action, noun) \
    { patterns, CONTAINER_##container, ACTION_##action, noun, false }

/* The first match counts. Without debug information only the libraries' helpers have frames, so
 * those of libstdc++ and libc++ are listed beside the functions that people call. */
static const struct rule c_rules[] = {
    RULE("operator new*|*malloc|*malloc0|*calloc|*realloc|*reallocarray", PLAIN, CREATE, "block"),
    RULE("*strdup|*strndup|wcsdup", C_STRING, COPY, "string"),
    RULE("*asprintf|*asprintf_*|g_strdup_*printf", C_STRING, FORMAT, "string"),
    RULE("getline|__getline|getdelim|*_getdelim", LINE, FILL, "buffer"),
    RULE("std::make_shared|std::allocate_shared|std::make_unique*|std::__shared_count::*", BOX,
         CREATE, "object"),
    RULE("std::function::*|std::_Function_*", FUNCTION, CREATE, "std::function"),
    RULE("std::__do_uninit_copy|std::__uninitialized_copy*", ELEMENT, COPY, "element"),
    RULE("std::format|std::vformat|fmt::v*::format|fmt::v*::vformat", FORMATTED, FORMAT, "string"),
    RULE("std::to_string", STRING, FORMAT, "string"),
    RULE("std::operator+", STRING, CONCATENATE, "string"),
    RULE("std::basic_string::substr", STRING, SUBSTRING, "string"),
    RULE("std::basic_string::basic_string|std::basic_string::_M_construct*|"
         "std::basic_string::__init*",
         STRING, CREATE, "string"),
    RULE("std::basic_string::*", STRING, FILL, "string"),
    RULE("std::basic_*stringstream::*|std::basic_stringbuf::*", STREAM, FILL, "stream"),
    RULE("std::vector::vector", VECTOR, CREATE, "vector"),
    RULE("std::vector::reserve", VECTOR, RESERVE, "vector"),
    RULE("std::vector::*|std::_Vector_base::*", VECTOR, FILL, "vector"),
    RULE("std::*::_M_rehash*|std::*::_M_allocate_buckets|std::*::_M_insert_*_node|"
         "std::__hash_table::*rehash*",
         HASH_TABLE, FILL, "hash table"),
    RULE("std::unordered_*|std::_Hashtable*|std::__detail::_Hashtable*|std::__detail::_Map_base::*|"
         "std::__detail::_Insert*|std::__hash_table::*",
         NODES, FILL, "hash table"),
    RULE("std::map::*|std::set::*|std::multimap::*|std::multiset::*|std::_Rb_tree::*|"
         "std::__tree::*|std::list::*|std::forward_list::*",
         NODES, FILL, "container"),
    RULE("std::deque::*|std::_Deque_base::*", DEQUE, FILL, "deque"),
    PASSES_ON("std::getline|std::operator>>|std::operator<<|std::*ostream::*|std::__ostream_insert|"
              "std::__put_character_sequence|std::queue::*|std::stack::*|std::priority_queue::*|"
              "std::copy*|std::move|std::transform|std::generate_n|std::fill_n|std::merge|"
              "std::set_*|std::*insert_iterator::*",
              ACTION_FILL),
};

static const struct rule rust_rules[] = {
    RULE("__rust_*|__rdl_*|__rustc*|alloc::alloc::*alloc|alloc::alloc::alloc_zeroed", PLAIN, CREATE,
         "block"),
    RULE("* as core::clone::Clone::clone|alloc::*::clone|std::collections::*::clone|"
         "*::to_owned|alloc::slice::to_vec|\\[*]::to_vec|"
         "alloc::string::String as core::convert::From::from|str as *ToString::*",
         ELEMENT, COPY, "value"),
    RULE("alloc::fmt::format*|* as alloc::string::*ToString::*", STRING, FORMAT, "String"),
    RULE("std::io::Lines as *Iterator::next", LINE, FILL, "String"),
    PASSES_ON("*Iterator::collect", ACTION_COLLECT),
    RULE("str::to_*case|str::replace*|str::repeat|alloc::str::to_*case|alloc::str::replace*|"
         "alloc::str::repeat",
         STRING, CREATE, "String"),
    RULE("alloc::string::String*", STRING, FILL, "String"),
    RULE("alloc::vec::*|alloc::raw_vec::*", VECTOR, FILL, "Vec"),
    RULE("alloc::collections::vec_deque::*", VECTOR, FILL, "VecDeque"),
    RULE("alloc::collections::binary_heap::*", VECTOR, FILL, "BinaryHeap"),
    RULE("std::collections::hash::set::*|hashbrown::set::*", HASH_TABLE, FILL, "HashSet"),
    RULE("std::collections::hash::map::*|hashbrown::*", HASH_TABLE, FILL, "HashMap"),
    RULE("alloc::collections::btree::*|alloc::collections::linked_list::*", NODES, FILL,
         "container"),
    RULE("alloc::boxed::*|alloc::rc::*|alloc::sync::*", BOX, CREATE, "value"),
    PASSES_ON("*Write::write_fmt|*Write::write_all|*BufRead::read_line|*BufRead::read_until|"
              "*Read::read_to_end|*Read::read_to_string|*Into::into",
              ACTION_FILL),
};

static const char growing_functions[] =
    "std::*::_M_realloc_*|std::*::_M_default_append|std::*::_M_range_insert|std::*::_M_fill_insert|"
    "std::*::_M_mutate|std::*::_M_rehash*|std::*::__*_slow_path|std::*::__grow_by*|"
    "std::*::__*rehash*|std::vector::__append|std::*::reserve";

/* These format into a buffer of their own, which they then copy. */
static const char formatting_functions[] =
    "[iu][0-9]* as *ToString::*|[iu]size as *ToString::*|char as *ToString::*";

struct known_frame {
    const struct rule *rule; /* or NULL */
    bool is_known, is_rust, is_copy, is_destructor, grows, formats;
};

struct operations {
    const struct profile *profile;
    const struct folding *folding;
    struct provenances provenances;
    struct known_frame *frames;
    uint32_t *ends;       /* for each path: as much of it as is read */
    VEC(uint32_t) folded; /* the nodes under the last path's site, innermost first */
};

/* The outermost frames under a site tell the operation, and a library may recurse without end. */
static uint32_t *find_ends(const struct profile *profile, const struct folding *folding) {
    enum { MAX_FOLDED = 128 };
    uint32_t *ends = xcalloc(profile->paths.nodes.count, sizeof *ends);
    uint32_t *depths = xcalloc(profile->paths.nodes.count, sizeof *depths);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t parent = path_parent(profile, path);
        if (folding->sites[path] != path) depths[path] = depths[parent] + 1;
        ends[path] = depths[path] > MAX_FOLDED ? ends[parent] : path;
    }
    free(depths);
    return ends;
}

struct operations *operations_new(const struct profile *profile, const struct folding *folding,
                                  const struct fold_options *options) {
    struct operations operations = {
        .profile = profile,
        .folding = folding,
        .provenances = provenances_find(profile, options->own.items, options->own.count),
        .frames = xcalloc(profile->frames.count, sizeof *operations.frames),
        .ends = find_ends(profile, folding)};
    return xmemdup(&operations, sizeof operations, sizeof operations);
}

void operations_free(struct operations *operations) {
    provenances_free(&operations->provenances);
    free(operations->frames);
    free(operations->ends);
    VEC_FREE(operations->folded);
    free(operations);
}

/* Where the list of template arguments that `text` is in ends, or with `one` the argument does. */
static const char *arguments_end(const char *text, bool one) {
    for (size_t depth = 0; *text; text++) {
        bool closes = *text == ')' || *text == ']' || (*text == '>' && text[-1] != '-');
        if (!depth && (closes || (one && *text == ','))) break;
        depth += strchr("<([", *text) != NULL;
        depth -= closes;
    }
    return text;
}

/* One spelling for all libraries and manglings, with no template arguments, inline namespaces or
 * brackets: "std::vector::push_back", "alloc::vec::Vec as core::clone::Clone::clone". */
static char *plain_name(const char *name) {
    static const char *const inline_namespaces[] = {"__cxx11::", "__1::", "__ndk1::"};
    char *plain = xmalloc(strlen(name) + 1);
    char *end = plain;
    for (const char *c = name; *c;) {
        const char *start = c;
        for (size_t i = 0; i < COUNT_OF(inline_namespaces); i++)
            if (text_starts(c, inline_namespaces[i])) c += strlen(inline_namespaces[i]);
        if (c != start) continue;
        if (text_starts(c, "operator<<") || text_starts(c, "operator>>")) {
            memcpy(end, c, strlen("operator<<"));
            end += strlen("operator<<");
            break;
        }
        if (text_starts(c, "::<") || (*c == '<' && c > name && !strchr("< ", c[-1]))) {
            c = arguments_end(strchr(c, '<') + 1, false);
            c += *c != '\0';
        } else if (*c == '<' || *c == '>') {
            c++;
        } else {
            *end++ = *c++;
        }
    }
    *end = '\0';
    return plain;
}

static bool matches(const char *patterns, const char *plain) {
    for (const char *next = patterns; *next; next += *next == '|') {
        char pattern[64];
        size_t length = strcspn(next, "|");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, next);
        if (fnmatch(pattern, plain, 0) == 0) return true;
        next += length;
    }
    return false;
}

/* Debug information that has only line tables gives an inlined function no scope. Frees `plain`. */
static char *with_scope(char *plain, const char *file) {
    static const struct {
        const char *files, *scope;
    } scopes[] = {
        {"*/bits/stl_vector.h|*/bits/vector.tcc|*/c++/v1/vector", "std::vector"},
        {"*/bits/basic_string.*|*/c++/v1/string", "std::basic_string"},
        {"*/bits/unordered_*|*/bits/hashtable*|*/c++/v1/unordered_*", "std::unordered_map"},
        {"*/c++/v1/__hash_table", "std::__hash_table"},
        {"*/alloc/src/vec/*", "alloc::vec"},
        {"*/alloc/src/string.rs", "alloc::string::String"},
        {"*/alloc/src/fmt.rs", "alloc::fmt"},
        {"*/core/src/iter/traits/iterator.rs", "core::iter::Iterator"},
        {"*/alloc/src/collections/vec_deque/*", "alloc::collections::vec_deque"},
        {"*/std/src/collections/hash/map.rs", "std::collections::hash::map"},
        {"*/std/src/collections/hash/set.rs", "std::collections::hash::set"},
    };
    for (size_t i = 0; file && !strstr(plain, "::") && i < COUNT_OF(scopes); i++) {
        if (!matches(scopes[i].files, file)) continue;
        char *scoped = text_format("%s::%s", scopes[i].scope, plain);
        free(plain);
        return scoped;
    }
    return plain;
}

static const struct rule *find_rule(const struct rule *rules, size_t count, const char *plain) {
    for (size_t i = 0; i < count; i++)
        if (matches(rules[i].patterns, plain)) return &rules[i];
    return NULL;
}

static const struct known_frame *know(struct operations *operations, uint32_t node) {
    const struct profile *profile = operations->profile;
    struct known_frame *known = &operations->frames[path_frame_id(profile, node)];
    if (known->is_known) return known;
    char *plain =
        with_scope(plain_name(path_function(profile, node)->name), path_frame(profile, node)->file);
    known->is_known = true;
    known->is_destructor = strstr(plain, "::~") || text_ends(plain, "drop_in_place");
    known->formats = matches(formatting_functions, plain);
    known->grows = matches(growing_functions, plain);
    known->is_copy = text_ends(plain, " as core::clone::Clone::clone") ||
                     frame_copies(profile, path_frame(profile, node));
    /* Of the program's own code, only a memberwise copy or assignment has this role. */
    uint32_t frame = path_frame_id(profile, node);
    known->is_copy |= operations->provenances.frames[frame] == PROVENANCE_OWN &&
                      operations->folding->roles[frame] == ROLE_LIBRARY;
    known->rule = find_rule(rust_rules, COUNT_OF(rust_rules), plain);
    known->is_rust = known->rule != NULL;
    if (!known->rule) known->rule = find_rule(c_rules, COUNT_OF(c_rules), plain);
    free(plain);
    return known;
}

/* In the name of a method of a vector or a string. Without its scope, a C++ method has only
 * arguments of its own. */
static char *first_argument(const struct operation *operation, const char *name) {
    if (!operation->is_rust && !text_starts(name, "std::")) return NULL;
    const char *open = strchr(name + 1, '<');
    return open ? xstrndup(open + 1, (size_t)(arguments_end(open + 1, true) - open - 1)) : NULL;
}

char *operation_element_type(const struct profile *profile, const struct operation *operation) {
    if (operation->container != CONTAINER_VECTOR) return NULL;
    char *type = first_argument(operation, path_function(profile, operation->call)->name);
    bool is_generic = operation->is_rust && type && strlen(type) <= 1;
    if (!is_generic && !strstr(path_function(profile, operation->call)->name, "RawVecInner"))
        return type;
    free(type);
    return NULL;
}

/* For the types that are the same in every 64-bit program, when debug information is missing. */
static uint32_t size_of_type(const char *type, bool is_windows) {
    static const struct {
        const char *names;
        uint32_t size;
    } types[] = {
        {"|char|signed char|unsigned char|char8_t|std::byte|u8|i8|bool|", 1},
        {"|short|unsigned short|char16_t|u16|i16|", 2},
        {"|int|unsigned int|float|char32_t|u32|i32|f32|", 4},
        {"|long long|unsigned long long|double|u64|i64|f64|usize|isize|", 8},
        {"|__int128|unsigned __int128|u128|i128|&str|", 16},
        {"|alloc::string::String|", 24},
    };
    if (text_ends(type, "*")) return 8;
    if (text_equal(type, "long") || text_equal(type, "unsigned long")) return is_windows ? 4 : 8;
    if (text_equal(type, "wchar_t")) return is_windows ? 2 : 4;
    if (text_ends(type, "std::allocator<char> >") &&
        text_starts(type, "std::__cxx11::basic_string<"))
        return 32;
    char *key = text_format("|%s|", type);
    uint32_t size = 0;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strstr(types[i].names, key)) size = types[i].size;
    free(key);
    return size;
}

static uint32_t element_bits(const struct operations *operations,
                             const struct operation *operation) {
    const struct profile *profile = operations->profile;
    const struct function *function = path_function(profile, operation->call);
    bool is_string = operation->container == CONTAINER_STRING;
    if (is_string && operation->is_rust) return CHAR_BIT;
    if (!is_string && operation->container != CONTAINER_VECTOR &&
        !(operation->container == CONTAINER_HASH_TABLE && operation->is_rust))
        return 0;
    if (strstr(function->name, "::vector<bool,") == strstr(function->name, "::vector<") &&
        strstr(function->name, "::vector<"))
        return 1;
    VEC_EACH(node, operations->folded) {
        uint32_t size = path_frame(profile, *node)->element_size;
        if (size && size <= UINT32_MAX / CHAR_BIT && !is_string) return size * CHAR_BIT;
        if (*node == operation->call) break;
    }
    char *type = is_string ? first_argument(operation, function->name)
                           : operation_element_type(profile, operation);
    const char *module = profile->modules.items[function->module].path;
    uint32_t size = type ? size_of_type(type, module && text_is_windows_path(module)) : is_string;
    if (operation->is_rust && text_equal(type, "char")) size = 4;
    free(type);
    return size * CHAR_BIT;
}

/* The frames inside the container's method say which of its blocks this is. */
static void look_inside(struct operations *operations, size_t count, struct operation *operation) {
    bool holds_others =
        operation->container == CONTAINER_VECTOR || operation->container == CONTAINER_HASH_TABLE ||
        operation->container == CONTAINER_NODES || operation->container == CONTAINER_DEQUE ||
        operation->container == CONTAINER_BOX;
    while (count--) {
        uint32_t node = operations->folded.items[count];
        const struct known_frame *known = know(operations, node);
        const struct rule *rule = known->rule;
        if (known->formats && !holds_others) return;
        bool copies = known->is_copy || (rule && rule->action == ACTION_COPY);
        bool builds = rule && rule->container == CONTAINER_STRING;
        /* A constructor may hand over to another of its own class. */
        builds |= rule && rule->container == CONTAINER_VECTOR && rule->action == ACTION_CREATE &&
                  path_frame(operations->profile, node)->function !=
                      path_frame(operations->profile, operation->call)->function;
        if (operation->action == ACTION_FORMAT && copies && operation->is_rust)
            operation->action = ACTION_COPY;
        if (holds_others && (copies || builds)) {
            operation->container = CONTAINER_ELEMENT;
            return;
        }
        if (operation->container == CONTAINER_NODES && rule &&
            rule->container == CONTAINER_HASH_TABLE)
            operation->container = CONTAINER_HASH_TABLE;
    }
}

/* A C++ string has its terminator. Before Rust 1.67, a VecDeque kept one slot empty and rounded its
 * size up to a power of two itself, so only that one asks for an exact size when it grows. */
static bool has_spare_slot(const struct operations *operations, size_t count,
                           const struct operation *operation) {
    const struct profile *profile = operations->profile;
    if (operation->container == CONTAINER_STRING) return !operation->is_rust;
    if (!text_equal(operation->noun, "VecDeque") ||
        strstr(path_function(profile, operation->call)->name, "reserve_exact"))
        return false;
    while (count--)
        if (strstr(path_function(profile, operations->folded.items[count])->name, "reserve_exact"))
            return true;
    return false;
}

/* The site is a copy constructor of the program's own. What counts is who asked for the outermost
 * copy: the program, or a container that is storing an element. */
static struct operation own_copy(struct operations *operations, uint32_t site) {
    const struct profile *profile = operations->profile;
    uint32_t call = site;
    uint32_t caller = operations->folding->sites[path_parent(profile, site)];
    for (uint32_t node = site; node; node = path_parent(profile, node)) {
        if (know(operations, node)->is_copy) {
            call = node;
            caller = operations->folding->sites[path_parent(profile, node)];
        } else if (node == caller) {
            break;
        }
    }
    bool is_direct = path_parent(profile, call) == caller;
    return (struct operation){.container = CONTAINER_ELEMENT,
                              .action = is_direct ? ACTION_COPY : ACTION_FILL,
                              .is_rust = know(operations, call)->is_rust,
                              .noun = "object",
                              .call = call};
}

struct operation operation_at(struct operations *operations, uint32_t path) {
    const struct profile *profile = operations->profile;
    const struct folding *folding = operations->folding;
    uint32_t site = folding->sites[path];
    operations->folded.count = 0;
    for (uint32_t node = operations->ends[path]; node != site; node = path_parent(profile, node))
        if (folding->roles[path_frame_id(profile, node)] != ROLE_WRAPPER)
            VEC_PUSH(operations->folded, node);

    struct operation operation = {.container = CONTAINER_PLAIN, .noun = "block"};
    size_t left = operations->folded.count;
    if (left) {
        operation.container = CONTAINER_LIBRARY;
        operation.call = operations->folded.items[left - 1];
    }
    if (know(operations, site)->is_copy) return own_copy(operations, site);
    if (operations->provenances.frames[path_frame_id(profile, site)] != PROVENANCE_OWN)
        return (struct operation){.container = CONTAINER_LIBRARY, .noun = "block", .call = site};
    if (left && know(operations, operation.call)->is_copy) {
        operation.container = CONTAINER_ELEMENT;
        operation.action = ACTION_COPY;
        operation.is_rust = know(operations, operation.call)->is_rust;
        return operation;
    }
    if (left && know(operations, operation.call)->is_destructor) {
        operation.action = ACTION_DESTROY;
        return operation;
    }
    for (bool is_passed_on = false; left--;) {
        uint32_t node = operations->folded.items[left];
        const struct known_frame *known = know(operations, node);
        const struct rule *rule = known->rule;
        if (!rule && !is_passed_on) break;
        if (!rule || (is_passed_on && rule->container == CONTAINER_PLAIN)) continue;
        if (operation.action != ACTION_COLLECT) operation.action = rule->action;
        is_passed_on = rule->passes_on;
        if (is_passed_on) continue;
        operation = (struct operation){.container = rule->container,
                                       .action = operation.action,
                                       .is_rust = known->is_rust,
                                       .noun = rule->noun,
                                       .call = node};
        if (!known->formats) look_inside(operations, left, &operation);
        operation.element_bits = element_bits(operations, &operation);
        operation.has_spare_slot = has_spare_slot(operations, left, &operation);
        break;
    }
    return operation;
}

bool operation_frees_outgrown(struct operations *operations, uint32_t path) {
    uint32_t site = operations->folding->sites[path];
    for (; path != site; path = path_parent(operations->profile, path))
        if (know(operations, path)->grows) return true;
    return false;
}

static enum provenance provenance_of(const struct operations *operations, uint32_t node) {
    return operations->provenances.frames[path_frame_id(operations->profile, node)];
}

/* The type that a destructor is for, or NULL if it is the standard library's. Rust's destructors
 * are all in its library, and have their type as an argument. The caller frees it. */
static char *destroyed_type(const struct operations *operations, uint32_t node) {
    static const char *const standard[] = {"alloc::", "core::", "std::", "hashbrown::", NULL};
    const char *name = path_function(operations->profile, node)->name;
    const char *end = strstr(name, "::~");
    if (end)
        return provenance_of(operations, node) == PROVENANCE_STANDARD
                   ? NULL
                   : xstrndup(name, (size_t)(end - name));
    const char *open = strchr(name, '<');
    if (!open || !strstr(open, "::") || text_starts_any(open + 1, standard)) return NULL;
    return xstrndup(open + 1, strcspn(open + 1, "<>"));
}

/* Whether what the destructor destroys is more than the path's copy made. */
static bool is_member(struct operations *operations, uint32_t path, uint32_t destructor) {
    const struct profile *profile = operations->profile;
    uint32_t call = operation_at(operations, path).call;
    enum provenance provenance = provenance_of(operations, call);
    /* A third party's objects are made and destroyed in ways of their own. */
    if (!call || (provenance != PROVENANCE_STANDARD && provenance != PROVENANCE_OWN)) return false;
    char *type = destroyed_type(operations, destructor);
    bool is_copied = !type;
    for (uint32_t node = path; !is_copied && node >= call; node = path_parent(profile, node))
        is_copied = strstr(path_function(profile, node)->name, type) != NULL;
    free(type);
    return !is_copied;
}

enum copy_use operation_copy_use(struct operations *operations, uint32_t path, uint32_t freed_at) {
    const struct profile *profile = operations->profile;
    const uint32_t *sites = operations->folding->sites;
    uint32_t destructor = 0; /* the outermost that the allocation was not within */
    uint32_t call = 0;
    for (uint32_t made = path, freed = freed_at; made != freed;) {
        if (made > freed) { /* a node's id is above its parent's */
            made = path_parent(profile, made);
            continue;
        }
        if (know(operations, freed)->is_destructor) destructor = freed;
        if (path_parent(profile, freed) == sites[freed_at]) call = freed;
        freed = path_parent(profile, freed);
    }
    const struct rule *rule = call && call != destructor ? know(operations, call)->rule : NULL;
    if (rule && (rule->container == CONTAINER_HASH_TABLE || rule->container == CONTAINER_NODES) &&
        frame_place(profile, path_frame_id(profile, sites[freed_at])) ==
            frame_place(profile, path_frame_id(profile, sites[path])))
        return COPY_UNUSED_KEY;
    return destructor && is_member(operations, path, destructor) ? COPY_MEMBER : COPY_TEMPORARY;
}

/* Rust's table has a power of two of slots, a control byte for each, and a few bytes more. It grows
 * when seven eighths of them are full. */
static uint64_t rust_table_capacity(uint64_t bytes, uint64_t entry_size) {
    enum { SMALLEST_TABLE = 4, SPARE_BYTES = 8 };
    uint64_t slots = SMALLEST_TABLE;
    while (bytes > SPARE_BYTES && slots <= (bytes - SPARE_BYTES) / (entry_size + 1) / 2) slots *= 2;
    return slots == SMALLEST_TABLE ? slots - 1 : slots / 8 * 7;
}

uint64_t operation_capacity(const struct operation *operation, uint64_t bytes) {
    uint64_t bits = operation->element_bits;
    /* C++'s table is a pointer for each bucket, and holds as many entries as it has buckets. */
    if (operation->container == CONTAINER_HASH_TABLE && !operation->is_rust)
        return bytes / sizeof(uint64_t);
    if (!bits || !bytes || bytes > UINT64_MAX / 2 / CHAR_BIT) return 0;
    if (operation->container == CONTAINER_HASH_TABLE)
        return rust_table_capacity(bytes, bits / CHAR_BIT);
    return (bytes * CHAR_BIT + bits - 1) / bits - operation->has_spare_slot;
}
