/* os.h: what the tool asks of its system that no POSIX function answers everywhere. Each folder
 * under os/ supplies all of it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The characters that may end a folder's name in a path of this system. */
extern const char os_path_separators[];

/* The processors that this process may run on. */
size_t os_cores(void);
/* The most memory, in bytes, that this process could have. */
uint64_t os_memory_room(void);

/* Whether a process holds the lock of the profile that is open as `fd`. */
enum os_writer { WRITER_GONE, WRITER_PRESENT, WRITER_UNKNOWN };
enum os_writer os_file_writer(int fd);
/* Has a write past the limit on a file's size fail, so that it can be reported. */
void os_survive_file_limit(void);
/* Removes the file if Ctrl-C or the like ends us. It replaces the last one, and NULL is none. */
void os_remove_if_ended(const char *path);

/* False if the stream is no terminal. A size that is unknown is 0. */
bool os_terminal_size(FILE *stream, size_t *columns, size_t *rows);
/* Whether standard error is a terminal, with us in its foreground. */
bool os_terminal_is_ours(void);
/* Whether the stream's reader expects more than ASCII. */
bool os_shows_unicode(FILE *stream);

/* UTF-8 from UTF-16 that starts with its byte order mark, or NULL if this system cannot convert.
 * `*size` becomes the result's, and counts a NUL too if the text was not valid. */
char *os_text_from_utf16(char *bytes, size_t *size);
