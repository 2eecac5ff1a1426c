#include "report/advice.h"

#include <fnmatch.h>

#include "base/text.h"
#include "format/allocators.h"
#include "model/attribution/naming.h"
#include "model/command_line.h"

/* The largest stacks stand for the rest, and a library is not followed for ever. */
enum { STACKS_WEIGHED = 64, MAX_DEPTH = 32 };

/* fopen is _IO_new_fopen or __GI__IO_new_fopen where the C library has its debug information. */
static const char *without_private_prefixes(const char *name) {
    static const char *const prefixes[] = {"_", "GI_", "IO_new_", "IO_", "libc_"};
    for (size_t i = 0; i < COUNT_OF(prefixes);) {
        bool has_it = text_starts(name, prefixes[i]);
        if (has_it) name += strlen(prefixes[i]);
        i = has_it ? 0 : i + 1;
    }
    return name;
}

static bool any_matches(const char *patterns, const char *name, const char *file) {
    bool found = false;
    for (const char *rest = patterns; *rest && !found; rest += strspn(rest, " ")) {
        char *pattern = xstrndup(rest, strcspn(rest, " "));
        found = text_ends(pattern, ".rs")
                    ? file && strcmp(pattern, text_basename(file)) == 0
                    : strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
        rest += strlen(pattern);
        free(pattern);
    }
    return found;
}

/* With no `name`, the rule for any call. */
static const struct advice_rule *rule_for(const struct advice_rule *rule, enum language language,
                                          const char *name, const char *file) {
    for (; rule->advice; rule++)
        if ((!rule->language || rule->language == language) &&
            (name ? rule->calls && any_matches(rule->calls, name, file) : !rule->calls))
            return rule;
    return NULL;
}

/* The form of `new` that a frame is known to call, or NULL. Its callee does not tell, as operator
 * new[] jumps to operator new. */
static const char *form_of_new(uint32_t allocators) {
    enum { ANY_ARRAY = ANY_NEW & ~(ALLOCATOR_BIT(ALLOCATOR_NEW_ARRAY) - 1) };
    uint32_t forms = (allocators | allocators >> ALLOCATOR_NEW_FRAME_SHIFT) & ANY_NEW;
    if (!forms || (forms & ANY_ARRAY && forms & ~ANY_ARRAY)) return NULL;
    return forms & ANY_ARRAY ? "new[]" : "new";
}

static const struct advice_rule *rule_for_call(const struct profile *profile, uint32_t call,
                                               enum language language,
                                               const struct advice_rule *rules) {
    const char *name = path_function(profile, call)->name;
    if (text_starts(name, "operator new")) {
        const char *form = form_of_new(path_frame(profile, path_parent(profile, call))->allocators);
        if (text_starts(name, "operator new[]")) form = "new[]";
        return rule_for(rules, language, form ? form : "operator-new", NULL);
    }
    char *brief = naming_short(name);
    const struct advice_rule *rule =
        rule_for(rules, language, without_private_prefixes(brief), path_frame(profile, call)->file);
    free(brief);
    return rule;
}

static const struct advice_rule *rule_for_path(const struct profile *profile,
                                               const struct folding *folding, uint32_t path,
                                               const struct advice_rule *rules,
                                               enum advice_depth depth) {
    uint32_t site = folding->sites[path];
    enum language language = path_language(profile, path, site);
    VEC(uint32_t) calls = {0}; /* innermost first */
    for (uint32_t at = path; at != site; at = path_parent(profile, at))
        if (folding->roles[path_frame_id(profile, at)] == ROLE_LIBRARY) VEC_PUSH(calls, at);
    /* An allocator that has its own operator new leaves no frame of it. */
    const char *form = calls.count ? NULL : form_of_new(path_frame(profile, path)->allocators);
    const struct advice_rule *rule = form ? rule_for(rules, language, form, NULL) : NULL;
    size_t levels = depth == ADVICE_OUTERMOST ? 1 : MAX_DEPTH;
    while (!rule && calls.count && levels--)
        rule = rule_for_call(profile, calls.items[--calls.count], language, rules);
    VEC_FREE(calls);
    return rule ? rule : rule_for(rules, language, NULL, NULL);
}

const char *advice_for_path(const struct report *report, const struct folding *folding,
                            uint32_t path, const struct advice_rule *rules) {
    const struct advice_rule *rule =
        rule_for_path(report->profile, folding, path, rules, ADVICE_OUTERMOST);
    return rule ? rule->advice : NULL;
}

const char *advice_choose(const struct report *report, const struct finding *finding,
                          const struct advice_rule *rules, enum advice_depth depth) {
    if (!finding->sites) return NULL;
    size_t count = 0;
    while (rules[count].advice) count++;
    double *weights = xcalloc(count + 1, sizeof *weights);
    double whole = 0;
    struct finding_stacks stacks = finding_stacks(report, finding, STACKS_WEIGHED);
    VEC_EACH(path, stacks.shown) {
        const struct advice_rule *rule =
            rule_for_path(report->profile, finding->sites->folding, path->row, rules, depth);
        if (rule) weights[rule - rules] += (double)path->value;
        whole += (double)path->value;
    }
    const struct advice_rule *best = NULL;
    for (size_t i = 0; i < count && !best; i++)
        if (weights[i] > 0 && weights[i] >= whole / 2) best = &rules[i];
    if (!best) best = rule_for(rules, finding_language(report, finding), NULL, NULL);
    finding_stacks_free(&stacks);
    free(weights);
    return best ? best->advice : NULL;
}

void advice_point_to(const struct report *report, struct finding *finding, const char *purpose,
                     const char *options) {
    char *command = selection_command(report->selection, options);
    free(finding->details);
    finding->details = text_format("%s: %s", purpose, command);
    free(command);
}
