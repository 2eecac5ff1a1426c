#include "base/os/linux/proc.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "format/os/linux/writer.h"

struct proc_path proc_path(pid_t id, const char *name, ...) {
    struct proc_path path;
    size_t length = (size_t)snprintf(path.text, sizeof path.text, "/proc/%d/", id);
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(path.text + length, sizeof path.text - length, name, arguments);
    va_end(arguments);
    return path;
}

static size_t terminate(char *text, ssize_t length) {
    if (length < 0) length = 0;
    text[length] = '\0';
    return (size_t)length;
}

size_t proc_read(const char *path, void *out, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = terminate(out, fd < 0 ? 0 : read(fd, out, size - 1));
    if (fd >= 0) close(fd);
    return length;
}

bool proc_read_number(const char *path, long *out) {
    char text[32];
    if (!proc_read(path, text, sizeof text)) return false;
    *out = strtol(text, NULL, 10);
    return true;
}

bool proc_read_link(const char *path, char target[PATH_MAX]) {
    return terminate(target, readlink(path, target, PATH_MAX - 1));
}

/* All of a file, and a NUL that is not counted. Once a thread has ended, its files seem to end too,
 * so only one that can be read again is known to be whole. */
static struct bytes read_all(pid_t id, const char *name, bool *is_whole) {
    struct bytes text = {0};
    char chunk[4096];
    int fd = open(proc_path(id, "%s", name).text, O_RDONLY | O_CLOEXEC);
    ssize_t size = -1;
    while (fd >= 0 && (size = read(fd, chunk, sizeof chunk)) > 0)
        bytes_add(&text, chunk, (size_t)size);
    if (is_whole) *is_whole = size == 0 && pread(fd, chunk, 1, 0) == 1;
    if (fd >= 0) close(fd);
    text.count = bytes_add(&text, "", 1);
    return text;
}

char *proc_find_entry(pid_t id, const char *name, char separator, const char *prefix) {
    struct bytes text = read_all(id, name, NULL);
    char *found = NULL;
    for (const char *at = text.items, *end; !found && at < text.items + text.count; at = end + 1) {
        end = strchrnul(at, separator);
        if (text_starts(at, prefix))
            found = xstrndup(at + strlen(prefix), (size_t)(end - at) - strlen(prefix));
    }
    VEC_FREE(text);
    return found;
}

proc_ids proc_list(const char *folder) {
    proc_ids ids = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (isdigit((unsigned char)entry->d_name[0]))
            VEC_PUSH(ids, (pid_t)strtol(entry->d_name, NULL, 10));
    if (entries) closedir(entries);
    return ids;
}

struct proc_stat proc_stat(pid_t id) {
    char text[WRITER_STAT_SIZE];
    proc_read(proc_path(id, "stat").text, text, sizeof text);
    return (struct proc_stat){*stat_text(text, STAT_STATE), stat_number(text, STAT_THREADS),
                              writer_start(text)};
}

static void read_field(const char *key, char *value, struct proc_status *out) {
    int number = (int)strtoul(value, NULL, 10);
    if (!strcmp(key, "Name")) snprintf(out->name, sizeof out->name, "%s", value);
    if (!strcmp(key, "State")) out->state = *value;
    if (!strcmp(key, "Tgid")) out->process = number;
    if (!strcmp(key, "PPid")) out->parent = number;
    if (!strcmp(key, "TracerPid")) out->tracer = number;
    if (!strcmp(key, "Gid")) out->group = (gid_t)number;
    if (!strcmp(key, "Seccomp")) out->seccomp = number;
    if (!strcmp(key, "Seccomp_filters")) out->seccomp_filters = number;
    if (text_ends(key, "_Thread_features")) out->has_shadow_stack = strstr(value, "shstk") != NULL;
    if (!strcmp(key, "SigPnd") || !strcmp(key, "ShdPnd"))
        out->pending_signals |= strtoull(value, NULL, 16);
    if (!strcmp(key, "SigBlk")) out->blocked_signals = strtoull(value, NULL, 16);
    if (!strcmp(key, "SigCgt")) out->caught_signals = strtoull(value, NULL, 16);
    while (!strcmp(key, "NSpid") && isdigit((unsigned char)value[*value == '\t']))
        out->inner_id = (pid_t)strtol(value, &value, 10);
    for (size_t i = 0; !strcmp(key, "Uid") && i < COUNT_OF(out->users); i++)
        out->users[i] = (uid_t)strtoul(value, &value, 10);
}

/* Each line is "KEY:\tVALUE". The kernel escapes a newline in the name. */
bool proc_status(pid_t id, struct proc_status *out) {
    *out = (struct proc_status){0};
    struct bytes text = read_all(id, "status", NULL);
    for (char *rest = text.items, *line; (line = strsep(&rest, "\n"));) {
        const char *key = strsep(&line, ":");
        if (line && *line) read_field(key, line + 1, out);
    }
    VEC_FREE(text);
    return out->state != 0;
}

struct proc_syscall proc_syscall(pid_t id) {
    char text[256];
    struct proc_syscall call = {.number = -1};
    proc_read(proc_path(id, "syscall").text, text, sizeof text);
    if (!isdigit((unsigned char)text[0])) return call;
    char *at = text;
    call.number = strtol(at, &at, 10);
    for (size_t i = 0; i < COUNT_OF(call.arguments); i++) call.arguments[i] = strtoull(at, &at, 16);
    call.stack_pointer = strtoull(at, &at, 16);
    call.address = strtoull(at, &at, 16);
    return call;
}

struct proc_maps proc_maps(pid_t id) {
    struct proc_maps maps = {0};
    maps.text = read_all(id, "maps", &maps.is_whole).items;
    struct mapping mapping;
    for (char *rest = maps.text, *line; (line = strsep(&rest, "\n"));)
        if (mapping_parse(line, &mapping)) VEC_PUSH(maps.mappings, mapping);
    return maps;
}

const struct mapping *proc_maps_find(const struct proc_maps *maps, uint64_t address) {
    VEC_EACH(mapping, maps->mappings)
        if (address >= mapping->start && address < mapping->end) return mapping;
    return NULL;
}

void proc_maps_free(struct proc_maps *maps) {
    VEC_FREE(maps->mappings);
    free(maps->text);
}

bool proc_links_open(struct proc_links *links, pid_t id, const char *folder) {
    return (links->folder = opendir(proc_path(id, "%s", folder).text));
}

bool proc_links_next(struct proc_links *links) {
    for (const struct dirent *entry; links->folder && (entry = readdir(links->folder));) {
        links->name = entry->d_name;
        ssize_t length = readlinkat(dirfd(links->folder), links->name, links->target, PATH_MAX - 1);
        if (terminate(links->target, length)) return true;
    }
    return false;
}

void proc_links_close(struct proc_links *links) {
    if (links->folder) closedir(links->folder);
}
