/* parse.c: reading the two formats. */
#include <ctype.h>
#include <errno.h>

#include "base/os.h"
#include "base/text.h"
#include "features/leaks/suppressions/suppressions.h"
#include "format/records/carried_rules.h"

struct parser {
    struct suppressions *rules;
    struct error *err;
    const char *path;
    size_t line;
    enum { OUTSIDE, WANTS_NAME, WANTS_TYPE, IN_LEAK_RULE, IN_OTHER_RULE } state;
    struct suppression rule;
    bool follows_comment; /* the last frame came from one */
};

static void free_rule(struct suppression *rule) {
    VEC_EACH(frame, rule->frames) free(frame->text);
    VEC_FREE(rule->frames);
    free(rule->name);
    rule->name = NULL;
}

static bool refuse(const struct parser *parser, const char *line, const char *problem) {
    return error_set(parser->err, "%s, line %zu: '%.100s' %s", parser->path, parser->line, line,
                     problem);
}

static char *trimmed(char *text) {
    static const char no_break_space[] = "\xc2\xa0";
    for (char *space = text; (space = strstr(space, no_break_space));) memcpy(space, "  ", 2);
    while (isspace((unsigned char)*text)) text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* A # inside a word belongs to it, as in {lambda()#1}. */
static char *without_comment(char *line) {
    for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
        if (mark > line && !isspace((unsigned char)mark[-1])) continue;
        *mark = '\0';
        break;
    }
    return trimmed(line);
}

/* What follows "key:", or NULL. */
static char *value_of(char *line, const char *key) {
    if (strncasecmp(line, key, strlen(key)) != 0) return NULL;
    char *colon = line + strlen(key) + strspn(line + strlen(key), " \t");
    return *colon == ':' ? trimmed(colon + 1) : NULL;
}

static void begin_rule(struct parser *parser) {
    parser->rule =
        (struct suppression){.file = parser->path, .line = parser->line, .kinds = LEAK_ANY};
}

static void keep_rule(struct parser *parser) {
    VEC_PUSH(*parser->rules, parser->rule);
    parser->rule = (struct suppression){0};
}

static bool read_outside(struct parser *parser, char *line) {
    static const char *const other_sanitizers[] = {"race",
                                                   "race_top",
                                                   "thread",
                                                   "mutex",
                                                   "signal",
                                                   "deadlock",
                                                   "called_from_lib",
                                                   "interceptor_name",
                                                   "interceptor_via_fun",
                                                   "interceptor_via_lib",
                                                   "odr_violation"};
    if (strcmp(line, "{") == 0) {
        begin_rule(parser);
        parser->state = WANTS_NAME;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(other_sanitizers); i++)
        if (value_of(line, other_sanitizers[i])) return true;
    const char *pattern = value_of(line, "leak");
    if (!pattern)
        return refuse(parser, line,
                      "is not a rule; write leak:PATTERN, or open a Valgrind rule with {");
    if (!*pattern) return refuse(parser, line, "has no pattern; add a function, file or library");
    begin_rule(parser);
    parser->rule.name = text_format("leak:%s", pattern);
    VEC_PUSH(parser->rule.frames, (struct frame_pattern){PATTERN_ANYWHERE, xstrdup(pattern)});
    keep_rule(parser);
    return true;
}

static bool read_type(struct parser *parser, char *line) {
    char *colon = strchr(line, ':');
    if (!colon || value_of(line, "fun") || value_of(line, "obj") || value_of(line, "src"))
        return refuse(parser, line, "is not a type; after the rule's name, write Memcheck:Leak");
    bool is_leak = strcasecmp(trimmed(colon + 1), "leak") == 0 && strcasestr(line, "memcheck");
    parser->state = is_leak ? IN_LEAK_RULE : IN_OTHER_RULE;
    return true;
}

static bool read_kinds(struct parser *parser, char *list) {
    /* What Valgrind calls possibly lost has a pointer into it, and so is reachable here. */
    static const struct {
        const char *name;
        unsigned kinds;
    } known[] = {
        {"definite", LEAK_DIRECT},     {"indirect", LEAK_INDIRECT}, {"possible", LEAK_REACHABLE},
        {"reachable", LEAK_REACHABLE}, {"all", LEAK_ANY},           {"none", 0}};
    parser->rule.kinds = 0;
    for (char *rest = NULL, *word = strtok_r(list, ", \t", &rest); word;
         word = strtok_r(NULL, ", \t", &rest)) {
        size_t i = 0;
        while (i < COUNT_OF(known) && strcasecmp(known[i].name, word) != 0) i++;
        if (i == COUNT_OF(known))
            return refuse(parser, word,
                          "is no kind of leak; use definite, indirect, possible, reachable or all");
        parser->rule.kinds |= known[i].kinds;
    }
    return true;
}

static bool read_frame(struct parser *parser, char *line) {
    static const char *const keys[] = {
        [PATTERN_FUNCTION] = "fun", [PATTERN_OBJECT] = "obj", [PATTERN_SOURCE] = "src"};
    char *text = value_of(line, "match-leak-kinds");
    if (text) return read_kinds(parser, text);
    enum pattern_kind kind = PATTERN_FUNCTION;
    while (kind < PATTERN_GAP && !(text = value_of(line, keys[kind]))) kind++;
    if (text ? !*text : strcmp(line, "...") != 0)
        return refuse(parser, line, "is not a frame; write fun:NAME, obj:PATH, src:FILE or ...");
    VEC_PUSH(parser->rule.frames, (struct frame_pattern){kind, xstrdup(text ? text : line)});
    return true;
}

static bool close_rule(struct parser *parser, const char *line) {
    bool names_a_frame = false;
    VEC_EACH(frame, parser->rule.frames) names_a_frame |= frame->kind != PATTERN_GAP;
    if (parser->state != IN_OTHER_RULE && !names_a_frame)
        return refuse(parser, line, "comes too soon; a rule needs a name, a type and a frame");
    if (parser->state == IN_LEAK_RULE) keep_rule(parser);
    free_rule(&parser->rule);
    parser->state = OUTSIDE;
    return true;
}

static void read_comment(struct parser *parser, char *text) {
    const char *name = value_of(text, "fun");
    parser->rule.names_inlined |= strcmp(text, RULE_NAMES_INLINED) == 0;
    if (!name || !*name) return;
    VEC_PUSH(parser->rule.frames, (struct frame_pattern){PATTERN_FUNCTION, xstrdup(name)});
    parser->follows_comment = true;
}

static bool read_line(struct parser *parser, char *line) {
    line = trimmed(line);
    if (parser->state == IN_LEAK_RULE && text_starts(line, RULE_COMMENT))
        read_comment(parser, line + strlen(RULE_COMMENT));
    line = without_comment(line);
    if (!*line) return true;
    bool is_named_already = parser->follows_comment && strcmp(line, "fun:*") == 0;
    parser->follows_comment = false;
    if (is_named_already) return true;
    if (parser->state == OUTSIDE) return read_outside(parser, line);
    if (strcmp(line, "}") == 0) return close_rule(parser, line);
    if (strcmp(line, "{") == 0)
        return refuse(parser, line, "opens a rule inside another; close that one with }");
    if (parser->state == WANTS_TYPE) return read_type(parser, line);
    if (parser->state == WANTS_NAME) {
        parser->rule.name = xstrdup(line);
        parser->state = WANTS_TYPE;
    }
    return parser->state != IN_LEAK_RULE || read_frame(parser, line);
}

static bool read_lines(struct parser *parser, char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    for (char *line = text, *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (text_starts(end, "\r\r\n") ? 3 : text_starts(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        parser->line++;
        if (!read_line(parser, line + (text_starts(line, mark) ? strlen(mark) : 0))) return false;
    }
    parser->line = parser->rule.line;
    return parser->state == OUTSIDE || refuse(parser, "{", "is never closed; end the rule with }");
}

/* Windows tools save UTF-16. Takes `bytes`. */
static char *as_utf8(char *bytes, size_t *size) {
    if (!text_starts(bytes, "\xff\xfe") && !text_starts(bytes, "\xfe\xff")) return bytes;
    char *text = os_text_from_utf16(bytes, size);
    if (!text) return bytes;
    free(bytes);
    return text;
}

char *suppressions_read_text(const char *path, struct error *err) {
    FILE *file = fopen(path, "re");
    char *text = xcalloc(LARGEST_RULES_FILE + 2, 1);
    size_t size = file ? fread(text, 1, LARGEST_RULES_FILE + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    bool fits = size <= LARGEST_RULES_FILE;
    text = as_utf8(text, &size);
    if (failure)
        error_set(err, "cannot read %s: %s; name a file of suppressions", path, strerror(failure));
    else if (!fits || strlen(text) != size)
        error_set(err, "%s is not text, or is over 16 MiB; name a file of suppressions", path);
    else
        return text;
    free(text);
    return NULL;
}

bool suppressions_parse(struct suppressions *rules, const char *path, const char *text,
                        struct error *err) {
    char *copy = xstrdup(text);
    struct parser parser = {.rules = rules, .err = err, .path = path};
    bool ok = read_lines(&parser, copy);
    free_rule(&parser.rule);
    free(copy);
    return ok;
}

bool suppressions_read(struct suppressions *rules, const char *path, struct error *err) {
    char *text = suppressions_read_text(path, err);
    bool ok = text && suppressions_parse(rules, path, text, err);
    free(text);
    return ok;
}

void suppressions_free(struct suppressions *rules) {
    VEC_EACH(rule, *rules) free_rule(rule);
    VEC_FREE(*rules);
}
