#include "base/json.h"

#include <assert.h>
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"

struct json {
    enum kind { KIND_LITERAL, KIND_STRING, KIND_ARRAY, KIND_OBJECT } kind;
    VEC(struct json_member) members; /* an array's have no keys */
    char text[]; /* a string's bytes; or a number, true, false or null, as it is written */
};

static struct json *make(enum kind kind, const char *text) {
    size_t size = strlen(text) + 1;
    struct json *value = xmalloc(sizeof *value + size);
    *value = (struct json){.kind = kind};
    memcpy(value->text, text, size);
    return value;
}

struct json *json_null(void) {
    return make(KIND_LITERAL, "null");
}

struct json *json_bool(bool truth) {
    return make(KIND_LITERAL, truth ? "true" : "false");
}

struct json *json_text(const char *text) {
    return text ? make(KIND_STRING, text) : json_null();
}

struct json *json_take_text(char *text) {
    struct json *value = json_text(text);
    free(text);
    return value;
}

/* Writes backwards from `end`, and returns the start. printf would be most of an export's work. */
static char *decimal(int64_t number, char *end) {
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    *--end = '\0';
    do *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0) *--end = '-';
    return end;
}

struct json *json_integer(int64_t number) {
    char text[24];
    return make(KIND_LITERAL, decimal(number, text + sizeof text));
}

/* A real always has a fraction or an exponent. An exponent has no plus sign and no padding. */
struct json *json_rounded(double number, int digits) {
    if (!isfinite(number)) return json_null();
    char text[64];
    snprintf(text, sizeof text, "%.*g", digits, number);
    char *point = text + strspn(text, "-0123456789");
    if (!*point) memcpy(point, ".0", sizeof ".0");
    char *exponent = strchr(point, 'e');
    if (exponent) snprintf(exponent, 8, "e%hd", (short)strtol(exponent + 1, NULL, 10));
    return make(KIND_LITERAL, text);
}

void json_free(struct json *value) {
    if (!value) return;
    VEC_EACH(member, value->members) {
        free((char *)member->key);
        json_free(member->value);
    }
    free(value->members.items);
    free(value);
}

struct json *json_object_of(const struct json_member *members) {
    struct json *object = make(KIND_OBJECT, "");
    for (; members->key; members++) json_set(object, members->key, members->value);
    return object;
}

struct json *json_array_of(struct json *const *values) {
    struct json *array = make(KIND_ARRAY, "");
    for (; *values; values++) json_append(array, *values);
    return array;
}

void json_append(struct json *array, struct json *value) {
    assert(array->kind == KIND_ARRAY && value);
    VEC_PUSH(array->members, (struct json_member){NULL, value});
}

void json_prepend(struct json *array, struct json *value) {
    json_append(array, value);
    struct json_member *members = array->members.items;
    memmove(members + 1, members, (array->members.count - 1) * sizeof *members);
    members[0].value = value;
}

static struct json_member *find(const struct json *object, const char *key) {
    assert(object->kind == KIND_OBJECT);
    VEC_EACH(member, object->members)
        if (*member->key == *key && strcmp(member->key, key) == 0) return member;
    return NULL;
}

void json_set(struct json *object, const char *key, struct json *value) {
    if (!value) return;
    struct json_member *member = find(object, key);
    if (member) {
        json_free(member->value);
        member->value = value;
    } else {
        VEC_PUSH(object->members, (struct json_member){xstrdup(key), value});
    }
}

struct json *json_set_array(struct json *object, const char *key) {
    json_set(object, key, json_array());
    return json_get(object, key);
}

struct json *json_get(const struct json *object, const char *key) {
    const struct json_member *member = find(object, key);
    return member ? member->value : NULL;
}

size_t json_count(const struct json *container) { return container->members.count; }

/* Most writes are of a few bytes, for which the file's lock would cost more than the rest. */
static void add(struct json_stream *stream, char byte) { putc_unlocked(byte, stream->out); }

static void add_all(struct json_stream *stream, const char *text) {
    while (*text) add(stream, *text++);
}

static void add_string(struct json_stream *stream, const char *text) {
    static const char named[] = "\"\\\b\f\n\r\t";
    add(stream, '"');
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t code = (unsigned char)*text;
        length = code < 0x80 ? 1 : text_decode(text, &code);
        if (code >= ' ' && code < 0x80 && code != '"' && code != '\\')
            add(stream, *text);
        else if (!length)
            fprintf(stream->out, "\\\\x%02x", (unsigned char)*text);
        else if (strchr(named, *text))
            fprintf(stream->out, "\\%c", "\"\\bfnrt"[strchr(named, *text) - named]);
        else if (length > 1 && stream->utf8)
            fwrite(text, 1, length, stream->out);
        else if (code < 0x10000)
            fprintf(stream->out, "\\u%04X", code);
        else /* a UTF-16 surrogate pair */
            fprintf(stream->out, "\\u%04X\\u%04X", 0xd800 + ((code - 0x10000) >> 10),
                    0xdc00 + (code & 0x3ff));
    }
    add(stream, '"');
}

static void add_line_break(struct json_stream *stream, size_t depth) {
    add(stream, '\n');
    for (size_t i = 0; i < depth && !stream->compact; i++) add_all(stream, "  ");
}

/* Everything before a value: the comma, the white space and the key. */
static void start_member(struct json_stream *stream, const char *key, bool on_new_line) {
    if (stream->has_members) add(stream, ',');
    if (on_new_line)
        add_line_break(stream, stream->depth);
    else if (stream->has_members && !stream->compact)
        add(stream, ' ');
    if (!key) return;
    add_string(stream, key);
    add_all(stream, stream->compact ? ":" : ": ");
}

static void add_value(struct json_stream *stream, const struct json *value, bool indented) {
    if (value->kind == KIND_LITERAL) {
        add_all(stream, value->text);
    } else if (value->kind == KIND_STRING) {
        add_string(stream, value->text);
    } else {
        add(stream, value->kind == KIND_ARRAY ? '[' : '{');
        stream->has_members = false;
        stream->depth++;
        VEC_EACH(member, value->members) {
            start_member(stream, member->key, indented);
            add_value(stream, member->value, indented);
        }
        stream->depth--;
        if (indented && value->members.count) add_line_break(stream, stream->depth);
        add(stream, value->kind == KIND_ARRAY ? ']' : '}');
    }
    stream->has_members = true;
}

void json_print(struct json *value, FILE *out) {
    add_value(&(struct json_stream){.out = out}, value, true);
    fputc('\n', out);
    json_free(value);
}

char *json_format(struct json *value) {
    char *text = NULL;
    size_t size = 0;
    struct json_stream stream = {open_memstream(&text, &size), .compact = true, .utf8 = true};
    if (stream.out) json_put(&stream, NULL, value);
    if (!stream.out || fclose(stream.out) != 0) xmalloc_failed(size);
    return text;
}

/* Whether the members of the innermost open object or array each start a line. */
static bool breaks_lines(const struct json_stream *stream) {
    return stream->depth && (!stream->compact || stream->closers[stream->depth - 1] == ']');
}

static void begin(struct json_stream *stream, const char *key, char opener, char closer) {
    assert(stream->depth < sizeof stream->closers);
    start_member(stream, key, breaks_lines(stream));
    add(stream, opener);
    stream->closers[stream->depth++] = closer;
    stream->has_members = false;
}

void json_begin_object(struct json_stream *stream, const char *key) {
    begin(stream, key, '{', '}');
}

void json_begin_array(struct json_stream *stream, const char *key) { begin(stream, key, '[', ']'); }

void json_end(struct json_stream *stream) {
    if (breaks_lines(stream)) add_line_break(stream, stream->depth - 1);
    add(stream, stream->closers[--stream->depth]);
    stream->has_members = true;
    if (!stream->depth) add(stream, '\n');
}

void json_put(struct json_stream *stream, const char *key, struct json *value) {
    if (!value) return;
    start_member(stream, key, breaks_lines(stream));
    add_value(stream, value, false);
    json_free(value);
}

void json_put_integer(struct json_stream *stream, const char *key, int64_t number) {
    char text[24];
    start_member(stream, key, breaks_lines(stream));
    add_all(stream, decimal(number, text + sizeof text));
    stream->has_members = true;
}

void json_put_members(struct json_stream *stream, struct json *value) {
    VEC_EACH(member, value->members) {
        json_put(stream, member->key, member->value);
        member->value = NULL;
    }
    json_free(value);
}
