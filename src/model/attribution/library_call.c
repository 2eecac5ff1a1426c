#include "model/attribution/library_call.h"

#include <math.h>

#include "base/text.h"
#include "model/attribution/readable.h"

uint32_t library_call(const struct profile *profile, const struct folding *folding, uint32_t path) {
    uint32_t call = folding->calls[path];
    uint32_t site = folding->sites[path];
    const struct function *function = path_function(profile, call);
    /* Its label would be the name of the binary that the site is in. */
    if (function->unnamed && function->module == path_function(profile, site)->module) return 0;
    const char *name = function->name;
    bool tells_nothing = text_starts(name, "operator new") ||
                         text_starts(name, "operator delete") || text_starts(name, "cairn_heap_") ||
                         text_starts(name, "cairn_request");
    return tells_nothing ? 0 : call;
}

static bool is_rust(const struct frame *frame, const char *name) {
    if (frame->file) return text_ends(frame->file, ".rs");
    return *name == '<' || text_starts(name, "alloc::") || text_starts(name, "core::") ||
           text_starts(name, "hashbrown::") || text_starts(name, "std::collections::");
}

/* The methods of libstdc++'s string end in a jump to a private one, and leave no frame of their
 * own. Frees `label`. */
static char *public_call(char *label) {
    static const struct {
        const char *helper, *method;
    } calls[] = {{"std::string::_M_construct", "std::string::basic_string"},
                 {"std::string::_M_assign", "std::string::assign"},
                 {"std::string::_M_append", "std::string::append"}};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!text_equal(label, calls[i].helper)) continue;
        free(label);
        return xstrdup(calls[i].method);
    }
    return label;
}

static char *label_of(const struct profile *profile, uint32_t call) {
    const struct function *function = path_function(profile, call);
    if (function->unnamed) return xstrdup(profile->modules.items[function->module].name);
    if (is_rust(path_frame(profile, call), function->name))
        return readable_rust_call(function->name);
    /* The C library has one for each kind of processor, such as __memset_avx2_unaligned. */
    if (text_starts(function->name, "__mem") || text_starts(function->name, "__str"))
        return xstrndup(function->name + 2, strcspn(function->name + 2, "_"));
    return public_call(readable_call(function->name));
}

char *library_call_label(const struct profile *profile, const struct folding *folding,
                         uint32_t path) {
    uint32_t call = library_call(profile, folding, path);
    return call ? label_of(profile, call) : NULL;
}

char *library_call_of_paths(const struct profile *profile, const struct folding *folding,
                            const struct ranking *paths, bool with_share) {
    struct interned labels = {0}; /* several functions may read the same; the first is for none */
    struct idmap by_function = {0};
    double *weights = xcalloc(paths->count + 1, sizeof *weights);
    double whole = 0;
    uint32_t best = intern(&labels, "");
    VEC_EACH(path, *paths) {
        uint32_t call = library_call(profile, folding, path->row);
        uint32_t function = path_frame(profile, call)->function;
        uint32_t id = call ? idmap_find(&by_function, function) : 0;
        if (id == IDMAP_NONE) {
            char *label = label_of(profile, call);
            id = idmap_add(&by_function, function, intern(&labels, label));
            free(label);
        }
        weights[id] += fabs((double)path->value);
        whole += fabs((double)path->value);
        /* Ties go by name, as on the page. */
        if (weights[id] > weights[best] ||
            (weights[id] == weights[best] &&
             strcmp(labels.texts.items[id], labels.texts.items[best]) < 0))
            best = id;
    }
    char *text =
        best && LEAST_CALL_PART * weights[best] >= whole ? xstrdup(labels.texts.items[best]) : NULL;
    if (text && with_share && weights[best] < whole - whole / NEGLIGIBLE_PART)
        text_append(&text, " (%s)",
                    units_share((int64_t)(1000 * weights[best] / whole), 1000).text);
    free(weights);
    idmap_free(&by_function);
    interned_free(&labels);
    return text;
}
