#include "model/attribution/copies.h"

#include <fnmatch.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"

/* Whether it is "TYPE::NAME(TYPE const&)". */
static bool is_copy_signature(const char *signature) {
    if (!signature || !text_ends(signature, " const&)")) return false;
    const char *end = signature + strlen(signature) - strlen(" const&)");
    for (const char *open = signature; (open = strchr(open + 1, '('));) {
        size_t length = (size_t)(end - open - 1);
        if (open < end && strncmp(signature, open + 1, length) == 0 &&
            text_starts(signature + length, "::"))
            return true;
    }
    return false;
}

/* Whether one of its symbols matches the pattern, and takes an object of its own class. */
static bool takes_own_class(const struct profile *profile, const struct frame *frame,
                            const char *pattern) {
    bool found = false;
    FRAME_EACH_LINKAGE(linkage, profile, frame) {
        const char *rest = linkage->text;
        for (char *symbol; !found && (symbol = linkage_next(&rest)); free(symbol)) {
            if (fnmatch(pattern, symbol, 0) != 0) continue;
            char *signature = demangle_signature(symbol);
            found = is_copy_signature(signature);
            free(signature);
        }
    }
    return found;
}

bool frame_copies(const struct profile *profile, const struct frame *frame) {
    const char *name = profile->functions.items[frame->function].name;
    /* That of libstdc++'s string ends in a jump to this, and leaves no frame of its own. */
    return text_ends(name, "::_M_construct<char*>") ||
           text_ends(name, " as core::clone::Clone>::clone") ||
           takes_own_class(profile, frame, "_ZN*C[1-5]*ERKS*");
}

static bool copies_or_assigns(const struct profile *profile, const struct frame *frame) {
    const char *name = profile->functions.items[frame->function].name;
    if (text_ends(name, "::operator=")) return takes_own_class(profile, frame, "_ZN*aSERKS*");
    return text_ends(name, "::_M_assign") || frame_copies(profile, frame);
}

bool *copies_find_memberwise(const struct profile *profile) {
    size_t count = profile->frames.count;
    bool *copies = xcalloc(count, sizeof *copies);
    for (size_t i = 1; i < count; i++)
        copies[i] = copies_or_assigns(profile, &profile->frames.items[i]);
    bool *memberwise = xcalloc(count, sizeof *memberwise);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t caller = path_frame_id(profile, path_parent(profile, path));
        memberwise[caller] |= copies[caller] && copies[path_frame_id(profile, path)] &&
                              !profile->frames.items[caller].allocators;
    }
    free(copies);
    return memberwise;
}
