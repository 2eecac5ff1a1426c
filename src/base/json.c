#include "base/json.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

json_t *json_text(const char *text) {
    if (!text) return json_null();
    char *valid = text_valid(text);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

/* jansson writes a few bytes at a time, for which fwrite's lock would cost more than the rest. */
static int put_bytes(const char *bytes, size_t size, void *out) {
    for (size_t i = 0; i < size; i++) putc_unlocked(bytes[i], out);
    return 0;
}

static void put_value(json_t *value, FILE *out, size_t flags) {
    json_dump_callback(value, put_bytes, out, flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(value);
}

void json_print(json_t *value, FILE *out) {
    put_value(value, out, JSON_INDENT(2));
    fputc('\n', out);
}

static void break_line(const struct json_stream *stream, char closer, size_t depth) {
    if (!(stream->flags & JSON_COMPACT))
        fprintf(stream->out, "\n%*s", 2 * (int)depth, "");
    else if (closer == ']')
        putc_unlocked('\n', stream->out);
}

static void start_member(struct json_stream *stream, const char *key) {
    if (stream->has_members) putc_unlocked(',', stream->out);
    stream->has_members = true;
    if (stream->depth) break_line(stream, stream->closers[stream->depth - 1], stream->depth);
    if (!key) return;
    putc_unlocked('"', stream->out);
    put_bytes(key, strlen(key), stream->out);
    put_bytes("\": ", stream->flags & JSON_COMPACT ? 2 : 3, stream->out);
}

static void begin(struct json_stream *stream, const char *key, char opener, char closer) {
    assert(stream->depth < JSON_STREAM_MAX_DEPTH);
    start_member(stream, key);
    putc_unlocked(opener, stream->out);
    stream->closers[stream->depth++] = closer;
    stream->has_members = false;
}

void json_begin_object(struct json_stream *stream, const char *key) {
    begin(stream, key, '{', '}');
}

void json_begin_array(struct json_stream *stream, const char *key) { begin(stream, key, '[', ']'); }

void json_end(struct json_stream *stream) {
    char closer = stream->closers[--stream->depth];
    break_line(stream, closer, stream->depth);
    putc_unlocked(closer, stream->out);
    if (!stream->depth) putc_unlocked('\n', stream->out);
    stream->has_members = true;
}

void json_put(struct json_stream *stream, const char *key, json_t *value) {
    start_member(stream, key);
    put_value(value, stream->out, stream->flags);
}

/* printf would be most of the work of a large export. */
void json_put_integer(struct json_stream *stream, const char *key, int64_t value) {
    char digits[20];
    size_t first = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do digits[--first] = (char)('0' + rest % 10);
    while (rest /= 10);
    start_member(stream, key);
    if (value < 0) putc_unlocked('-', stream->out);
    put_bytes(digits + first, sizeof digits - first, stream->out);
}

void json_put_members(struct json_stream *stream, json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) json_put(stream, key, json_incref(value));
    json_decref(object);
}
