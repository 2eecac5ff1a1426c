/* proc.h: parsers for the text of /proc/PID/stat, maps and smaps, as proc(5) describes it.
 *
 * The runtime and the tool both use them, so that they agree on what each mapping is. They do no
 * I/O, allocate nothing, and use neither locales nor errno. Context: any. */
#pragma once
#include <stdbool.h>
#include <string.h>

#include "format/profile.h"
#include "format/records/resident.h"

static inline bool proc_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Reads the number at *at, after any blanks, and moves past it. `base` is 10 or 16. */
static inline uint64_t proc_number(const char **at, unsigned base) {
    while (**at == ' ' || **at == '\t') ++*at;
    for (uint64_t number = 0;; ++*at) {
        unsigned digit = (unsigned char)**at - '0';
        if (digit > 9) digit = **at >= 'a' ? (unsigned)**at - 'a' + 10 : base;
        if (digit >= base) return number;
        number = number * base + digit;
    }
}

enum stat_field {
    STAT_STATE = 3,
    STAT_FLAGS = 9,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_EXIT = 52
};

/* Where a field starts in the text of /proc/PID/stat, or "" if the text lacks it. Fields are
 * counted from the end of the second one, the program's name in parentheses, which may hold
 * anything. */
static inline const char *stat_text(const char *stat, enum stat_field field) {
    const char *at = strrchr(stat, ')');
    for (unsigned i = STAT_STATE; at && i <= field; i++) at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

static inline uint64_t stat_number(const char *stat, enum stat_field field) {
    const char *at = stat_text(stat, field);
    return proc_number(&at, 10);
}

/* A line of /proc/PID/maps. */
struct mapping {
    uint64_t start, end, offset, inode;
    bool readable, writable, executable, shared, deleted;
    const char *path; /* "" if anonymous; without " (deleted)" */
};

/* False if the line is of another kind. It may end in a newline. The path is terminated in place,
 * and `out->path` points to it. */
static inline bool mapping_parse(char *line, struct mapping *out) {
    static const char deleted[] = " (deleted)";
    const char *at = line;
    uint64_t start = proc_number(&at, 16);
    if (*at++ != '-') return false;
    uint64_t end = proc_number(&at, 16);
    if (strlen(at) < 5) return false;
    *out = (struct mapping){.start = start,
                            .end = end,
                            .readable = at[1] == 'r',
                            .writable = at[2] == 'w',
                            .executable = at[3] == 'x',
                            .shared = at[4] == 's'};
    at += 5;
    out->offset = proc_number(&at, 16);
    at += strspn(at, " ");
    at += strcspn(at, " "); /* the device */
    out->inode = proc_number(&at, 10);
    out->path = at + strspn(at, " ");
    size_t length = strlen(out->path);
    if (length && out->path[length - 1] == '\n') length--;
    out->deleted = length >= strlen(deleted) &&
                   proc_starts_with(out->path + length - strlen(deleted), deleted);
    line[(size_t)(out->path - line) + length - (out->deleted ? strlen(deleted) : 0)] = '\0';
    return true;
}

/* The profile is a file, wherever it is staged, or else a memfd. `cairn attach` may load the
 * runtime from a memfd too. */
static inline bool mapping_is_cairns(const struct mapping *mapping) {
    const char *path = mapping->path;
    const char *suffix = strrchr(path, '.');
    if (mapping->shared &&
        ((suffix && strcmp(suffix, PROFILE_SUFFIX) == 0) || strcmp(path, "/memfd:cairn") == 0))
        return true;
    return strcmp(path, "/memfd:libcairn.so") == 0 || strcmp(path, "anon_inode:[perf_event]") == 0;
}

static inline enum area_kind mapping_kind(const struct mapping *mapping) {
    const char *path = mapping->path;
    if (!path[0] || proc_starts_with(path, "[anon:")) return AREA_ANONYMOUS;
    if (strcmp(path, "[heap]") == 0) return AREA_BREAK;
    if (strcmp(path, "[stack]") == 0) return AREA_MAIN_STACK;
    if (mapping_is_cairns(mapping)) return AREA_CAIRN;
    if (proc_starts_with(path, "/memfd:") || proc_starts_with(path, "/SYSV")) return AREA_SEGMENT;
    if (proc_starts_with(path, "/dev/zero") || proc_starts_with(path, "/anon_hugepage") ||
        proc_starts_with(path, "[anon_shmem:"))
        return AREA_SHARED;
    return AREA_FILE;
}

/* In /proc/PID/smaps, each mapping has its line of maps, then its figures, and last its flags. */
enum smaps_line { SMAPS_MAPPING, SMAPS_FIGURE, SMAPS_FLAGS };

/* Takes in the next line. `area` is complete at SMAPS_FLAGS. `mapping` is set at SMAPS_MAPPING. */
static inline enum smaps_line smaps_parse(char *line, struct mapping *mapping, struct area *area) {
    if ((line[0] < 'A' || line[0] > 'Z') && mapping_parse(line, mapping)) {
        *area = (struct area){
            .start = mapping->start, .end = mapping->end, .kind = mapping_kind(mapping)};
        return SMAPS_MAPPING;
    }
    uint64_t *figure = line[0] == 'R' && proc_starts_with(line, "Rss:")         ? &area->resident
                       : line[0] == 'A' && proc_starts_with(line, "Anonymous:") ? &area->written
                                                                                : NULL;
    if (figure) {
        const char *kibibytes = strchr(line, ':') + 1;
        *figure = proc_number(&kibibytes, 10) * 1024;
    }
    return line[0] == 'V' && proc_starts_with(line, "VmFlags:") ? SMAPS_FLAGS : SMAPS_FIGURE;
}
