/* json.h: the one JSON writer (RFC 8259). A small document is built as a value and printed. One
 * with a large array is written as a stream, so that memory use does not grow with it.
 * A function owns the `value` that it is given, and a container owns its members. Keys and strings
 * are copied, and may be any bytes: those that are not UTF-8 become the text \xNN. Output to a file
 * is ASCII, so that no name can steer a terminal. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json;
struct json_member {
    const char *key;
    struct json *value;
};

struct json *json_null(void);
struct json *json_bool(bool truth);
struct json *json_integer(int64_t number);
struct json *json_text(const char *text); /* null if it is NULL */
struct json *json_take_text(char *text);  /* the same, and frees it */
/* A real with at most 17 significant digits, which lose nothing; null if it is not finite. */
struct json *json_rounded(double number, int digits);
static inline struct json *json_real(double number) { return json_rounded(number, 17); }
void json_free(struct json *value);

/* JSON_OBJECT({"name", json_text(name)}, {"range", JSON_ARRAY(json_real(low), json_real(high))})
 * C evaluates the members in no fixed order, so their side effects must not depend on it. */
#define JSON_OBJECT(...) json_object_of((struct json_member[]){__VA_ARGS__, {0}})
#define JSON_ARRAY(...) json_array_of((struct json *[]){__VA_ARGS__, NULL})
struct json *json_object_of(const struct json_member *members); /* up to a NULL key */
struct json *json_array_of(struct json *const *values);         /* up to a NULL */
static inline struct json *json_object(void) { return json_object_of(&(struct json_member){0}); }
static inline struct json *json_array(void) { return json_array_of(&(struct json *){NULL}); }

/* In an array, `value` must not be NULL. */
void json_append(struct json *array, struct json *value);
void json_prepend(struct json *array, struct json *value);
/* Members keep their order, and one that is set again keeps its place. NULL sets nothing. */
void json_set(struct json *object, const char *key, struct json *value);
/* Sets the member to an empty array, and returns that. */
struct json *json_set_array(struct json *object, const char *key);
/* NULL if there is none. It stays the object's. */
struct json *json_get(const struct json *object, const char *key);
size_t json_count(const struct json *container);

/* Writes an indented document. */
void json_print(struct json *value, FILE *out);
/* UTF-8 without white space, which the caller frees. */
char *json_format(struct json *value);

/* Set the first three fields and zero the rest. Each member of an open array or object starts a
 * line, and a value that is put stays on its line. */
struct json_stream {
    FILE *out;
    bool compact; /* no spaces, and only the elements of an open array start a line */
    bool utf8;    /* characters past ASCII are not escaped */
    size_t depth;
    char closers[8];  /* of the open objects and arrays, outermost first */
    bool has_members; /* of the innermost one */
};

/* `key` is NULL in an array and for the document itself. */
void json_begin_object(struct json_stream *stream, const char *key);
void json_begin_array(struct json_stream *stream, const char *key);
void json_end(struct json_stream *stream);
/* NULL puts nothing. */
void json_put(struct json_stream *stream, const char *key, struct json *value);
void json_put_integer(struct json_stream *stream, const char *key, int64_t number);
/* Puts each member of the object `value` into the open object. */
void json_put_members(struct json_stream *stream, struct json *value);
