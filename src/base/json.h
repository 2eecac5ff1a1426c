/* json.h: all JSON is written through here. Values are built with jansson. A small document is one
 * value, for json_print. One with a large array is written as a stream, a member at a time, so that
 * memory use does not grow with it. Output is ASCII, so that no name can steer a terminal. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A string from any bytes: those that are not UTF-8 become the text \xNN. NULL gives null. */
json_t *json_text(const char *text);

/* Writes an indented document, and frees the value. */
void json_print(json_t *value, FILE *out);

enum { JSON_STREAM_MAX_DEPTH = 8 };

/* Set the first two fields and zero the rest. Each array element starts a line. */
struct json_stream {
    FILE *out;
    size_t flags; /* jansson's; without JSON_COMPACT, each object member starts a line too */
    size_t depth;
    char closers[JSON_STREAM_MAX_DEPTH];
    bool has_members; /* of the innermost open object or array */
};

/* `key` is a string that needs no escapes, or NULL in an array and for the document itself. */
void json_begin_object(struct json_stream *stream, const char *key);
void json_begin_array(struct json_stream *stream, const char *key);
void json_end(struct json_stream *stream);
/* Writes the value, and frees it. */
void json_put(struct json_stream *stream, const char *key, json_t *value);
void json_put_integer(struct json_stream *stream, const char *key, int64_t value);
/* Writes the members of `object` into the open object, and frees it. */
void json_put_members(struct json_stream *stream, json_t *object);
