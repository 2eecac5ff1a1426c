#include "symbols/icf.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"

enum { MAX_NAMES_SHOWN = 3 };

/* C++ has several symbols for a constructor or destructor, such as C1 and C2. */
static bool is_same_function(const struct alias *left, const struct alias *right) {
    const char *a = left->symbol, *b = right->symbol;
    size_t at = 0;
    while (a[at] && a[at] == b[at]) at++;
    if (!a[at] || !b[at]) return a[at] == b[at];
    return left->function == right->function && at && strchr("CD", a[at - 1]) &&
           strcmp(a + at + 1, b + at + 1) == 0;
}

void icf_prepare(struct query *query, struct interned *strings) {
    size_t kept = 0;
    VEC_EACH(alias, query->aliases) {
        alias->function = strings_take(strings, demangle(alias->symbol));
        alias->symbol = strings_take(strings, demangle_bare_symbol(alias->symbol));
        if (!alias->function || !alias->symbol) continue;
        query->aliases.items[kept++] = *alias;
        query->may_be_shared |= !is_same_function(query->aliases.items, alias);
    }
    query->aliases.count = kept;
}

/* Without debug information, a twin looks like an alias. C's aliases are mostly weak or have
 * reserved names, and C++ and Rust have hardly any but for the allocation operators. */
static bool may_be_twin(const struct alias *alias, bool was_linker_folded) {
    static const char *const operators[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_starts(alias->symbol, operators[i])) return false;
    if (text_starts(alias->symbol, "_Z") || text_starts(alias->symbol, "_R")) return true;
    bool is_reserved = alias->function[0] == '_';
    return was_linker_folded && !alias->is_weak && !is_reserved;
}

static const char *name_of(const struct answer *twin) { return twin->frames.items[0].function; }

static int by_name(const void *left, const void *right) {
    return strcmp(name_of(left), name_of(right));
}

static void add_symbols(struct query *query, bool linker_folds) {
    bool was_linker_folded = linker_folds && (!query->unit || query->copy_count > 1);
    VEC_EACH(alias, query->aliases) {
        bool is_new = may_be_twin(alias, was_linker_folded);
        VEC_EACH(twin, query->twins) is_new = is_new && strcmp(name_of(twin), alias->function) != 0;
        if (!is_new) continue;
        struct answer twin = {0};
        VEC_PUSH(twin.frames, (struct source_frame){.function = alias->function});
        VEC_PUSH(query->twins, twin);
    }
}

/* Distinct names without their template arguments, up to one more than is shown. */
struct name_list {
    char *names[MAX_NAMES_SHOWN + 1];
    size_t count;
};

static struct name_list list_names(const struct answer *twins, size_t count, size_t level) {
    struct name_list list = {0};
    for (size_t i = 0; i < count && list.count < COUNT_OF(list.names); i++) {
        const char *function = twins[i].frames.items[level].function;
        char *name = demangle_abbreviate(function ? function : "?");
        size_t known = 0;
        while (known < list.count && strcmp(list.names[known], name) != 0) known++;
        if (known == list.count)
            list.names[list.count++] = name;
        else
            free(name);
    }
    return list;
}

/* The instances of one template are `grow<...>`, and others `a or b (identical code)`. */
static const char *joint_name(const struct answer *twins, size_t count, size_t level,
                              struct interned *strings) {
    const char *first = twins->frames.items[level].function;
    size_t equal = 1;
    while (equal < count && text_equal(first, twins[equal].frames.items[level].function)) equal++;
    if (equal == count) return first;
    struct name_list list = list_names(twins, count, level);
    char *name = NULL;
    for (size_t i = 0; i < list.count; i++)
        text_append(&name, "%s%s", i ? " or " : "", i < MAX_NAMES_SHOWN ? list.names[i] : "others");
    if (list.count > 1) text_append(&name, " (identical code)");
    while (list.count) free(list.names[--list.count]);
    return strings_take(strings, demangle_limit(name));
}

/* As much as the twins agree on. */
static struct answer join(const struct answer *twins, size_t count, struct interned *strings) {
    struct answer joint = {.callee = twins->callee};
    for (size_t i = 1; i < count; i++)
        if (!text_equal(twins[i].callee, joint.callee)) joint.callee = NULL;
    for (size_t level = 0;; level++) {
        struct source_frame frame = twins->frames.items[level];
        bool is_one_place = true, goes_on = true;
        for (size_t i = 0; i < count; i++) {
            const struct source_frame *own = &twins[i].frames.items[level];
            is_one_place &= own->line == frame.line && text_equal(own->file, frame.file);
            goes_on &= twins[i].frames.count > level + 1;
        }
        if (!is_one_place) frame = (struct source_frame){.linkage = frame.linkage};
        frame.function = joint_name(twins, count, level, strings);
        VEC_PUSH(joint.frames, frame);
        if (!goes_on) return joint;
    }
}

/* A call site names its callee, so overloads and copies of one function cannot be told apart. */
static void join_same_names(struct query *query, struct interned *strings) {
    struct answer *twins = query->twins.items;
    size_t count = query->twins.count;
    if (count) qsort(twins, count, sizeof *twins, by_name);
    query->twins.count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && by_name(&twins[first], &twins[end]) == 0;) end++;
        struct answer joint = join(twins + first, end - first, strings);
        for (size_t i = first; i < end; i++) VEC_FREE(twins[i].frames);
        twins[query->twins.count++] = joint;
    }
}

void icf_conclude(struct query *query, bool linker_folds, struct interned *strings) {
    const char *linkage = query->answer.frames.count ? query->answer.frames.items->linkage : NULL;
    add_symbols(query, linker_folds);
    size_t found = query->twins.count;
    join_same_names(query, strings);
    if (found > 1) {
        VEC_FREE(query->answer.frames);
        query->answer = join(query->twins.items, query->twins.count, strings);
        query->answer.frames.items->linkage = linkage;
    }
    VEC_EACH(twin, query->twins)
        twin->frames.items->linkage = linkage_of_twin(linkage, name_of(twin), strings);
    if (query->twins.count != 1) return;
    VEC_FREE(query->twins.items[0].frames);
    query->twins.count = 0;
}
