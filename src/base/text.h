/* text.h: other people's bytes (symbols, paths, arguments) made fit to show.
 * Every function that returns `char *` returns memory that the caller frees. */
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The length of the valid UTF-8 character that starts `text`, or 0 if there is none. */
size_t text_decode(const char *text, uint32_t *character);
/* Valid UTF-8: stray bytes, and characters that could steer a terminal or reorder a line, become
 * \xNN. */
char *text_safe(const char *text);
void text_put_safe(FILE *out, const char *text);

/* The columns that safe text takes on a terminal. */
size_t text_width(const char *text);
/* The length in bytes of the longest start of safe text that fits `width` columns. */
size_t text_prefix(const char *text, size_t width);
/* Safe text of at most `width` columns: "..." replaces its middle if it is longer. */
char *text_fit(const char *text, size_t width);

/* The word as this system's shell would need it typed. */
char *text_quoted(const char *word);
/* A command of such words, which starts in column `indent`, on lines of `width` columns that the
 * shell joins again. It stays one line where shells disagree on how to continue one. */
char *text_continued(const char *command, size_t indent, size_t width);
/* Whether it starts with a drive or a server, as absolute paths in a profile from Windows do. */
bool text_is_windows_path(const char *path);
/* What follows the last folder, also in such a path; points into `path`. */
const char *text_basename(const char *path);
/* Either may be NULL, which equals only NULL. */
bool text_equal(const char *left, const char *right);
bool text_starts(const char *text, const char *prefix);
/* `prefixes` ends with NULL. */
bool text_starts_any(const char *text, const char *const *prefixes);
bool text_ends(const char *text, const char *suffix);

__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_vformat(const char *format, va_list arguments);
/* Appends to `*text`, which is NULL or allocated. */
__attribute__((format(printf, 2, 3))) void text_append(char **text, const char *format, ...);

/* Prints "cairn: " and one safe line on standard error. */
__attribute__((format(printf, 1, 2))) void text_complain(const char *format, ...);
