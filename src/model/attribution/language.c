#include "model/attribution/language.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"

static const struct {
    enum language language;
    const char *extensions[12];
} sources[] = {
    {LANGUAGE_C, {".c"}},
    {LANGUAGE_CPP,
     {".cpp", ".cc", ".cxx", ".c++", ".C", ".hpp", ".hh", ".hxx", ".tcc", ".ipp", ".cppm"}},
    {LANGUAGE_RUST, {".rs"}},
    {LANGUAGE_FORTRAN, {".f", ".for", ".f90", ".f95", ".f03", ".f08", ".F", ".F90", ".F95"}},
};

static enum language file_language(const char *file) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        for (const char *const *extension = sources[i].extensions; *extension; extension++)
            if (text_ends(file, *extension)) return sources[i].language;
    return LANGUAGE_OTHER;
}

static enum language symbol_language(const char *symbol) {
    if (text_starts(symbol, "_R") && symbol[2] && strchr("CINMXY", symbol[2])) return LANGUAGE_RUST;
    if (text_starts(symbol, "_Z")) return demangle_rust_hash(symbol) ? LANGUAGE_RUST : LANGUAGE_CPP;
    if (text_starts(symbol, "?")) return LANGUAGE_CPP;
    if (strstr(symbol, "_MOD_") && text_starts(symbol, "__")) return LANGUAGE_FORTRAN;
    return strcmp(symbol, "MAIN__") == 0 ? LANGUAGE_FORTRAN : LANGUAGE_OTHER;
}

enum language frame_language(const struct profile *profile, const struct frame *frame) {
    enum language language = frame->file ? file_language(frame->file) : LANGUAGE_OTHER;
    FRAME_EACH_LINKAGE(linkage, profile, frame) {
        const char *rest = linkage->text;
        for (char *symbol; !language && (symbol = linkage_next(&rest)); free(symbol))
            language = symbol_language(symbol);
    }
    return language;
}

enum language path_language(const struct profile *profile, uint32_t path, uint32_t site) {
    for (uint32_t at = site; at; at = path_parent(profile, at)) {
        enum language language = frame_language(profile, path_frame(profile, at));
        if (language) return language;
        if (!path_frame(profile, at)->inlined) break;
    }
    while (path && path_parent(profile, path) != site) path = path_parent(profile, path);
    /* Every language calls C. */
    enum language called = frame_language(profile, path_frame(profile, path));
    return called == LANGUAGE_C ? LANGUAGE_OTHER : called;
}
