/* suppressions.h: rules that suppress known leaks, in LeakSanitizer's and Valgrind's formats. */
#pragma once
#include "model/profile.h"

enum leak_kind { LEAK_DIRECT = 1, LEAK_INDIRECT = 2, LEAK_REACHABLE = 4, LEAK_ANY = 7 };

struct frame_pattern {
    enum pattern_kind {
        PATTERN_ANYWHERE, /* LeakSanitizer's: part of any frame's function, file or binary */
        PATTERN_FUNCTION,
        PATTERN_OBJECT,
        PATTERN_SOURCE,
        PATTERN_GAP, /* any number of frames */
    } kind;
    char *text;
};

struct suppression {
    char *name;
    const char *file;
    size_t line;
    unsigned kinds;
    bool names_inlined;               /* it is known to name every inlined call */
    VEC(struct frame_pattern) frames; /* from the allocator outwards */
};

/* Comments in a Valgrind rule that cairn reads. One that goes on with "fun:" is a frame that
 * Valgrind does not see, or else the name for the "fun:*" that follows it. */
#define RULE_COMMENT "# cairn: "
#define RULE_NAMES_INLINED "all inlined calls are named"

/* All zeros is empty. */
struct suppressions {
    struct suppression *items;
    size_t count, capacity;
};

/* Adds the rules of a file that has either format, or both; `path` must outlast them. Rules about
 * other errors than leaks are passed over. A malformed line is named in `err`. */
bool suppressions_read(struct suppressions *rules, const char *path, struct error *err);
/* The two steps of that. The caller frees the text, which is NULL on failure. */
char *suppressions_read_text(const char *path, struct error *err);
bool suppressions_parse(struct suppressions *rules, const char *path, const char *text,
                        struct error *err);
void suppressions_free(struct suppressions *rules);

#define NOT_SUPPRESSED UINT32_MAX
/* For each path that is `wanted`, the first rule that covers it as this kind of leak, or
 * NOT_SUPPRESSED. The caller frees the result. */
uint32_t *suppressions_match(const struct suppressions *rules, const struct profile *profile,
                             const bool *wanted, enum leak_kind kind);
/* The frames of a Valgrind rule that covers the path, in both tools, one a line. The caller frees
 * it. */
char *suppressions_frames_for(const struct profile *profile, uint32_t path);
