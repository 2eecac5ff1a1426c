#include "runtime/hooks/linux/children/siblings.h"

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"

static const enum libc_kind other_kind = LIBC_KIND == LIBC_MUSL ? LIBC_GLIBC : LIBC_MUSL;

/* With its last slash. */
static size_t folder_length(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static bool is_in_folder_of(const char *path, size_t length, enum libc_kind kind) {
    size_t end = folder_length(path, length);
    if (!end) return false;
    size_t start = folder_length(path, end - 1);
    return text_after(path + start, libc_name(kind)) == path + end - 1;
}

static bool is_guest(void) {
    const char *own = os_runtime_path();
    return is_in_folder_of(own, strlen(own), LIBC_KIND);
}

void sibling_add_path(struct text *text, enum libc_kind kind) {
    const char *own = os_runtime_path();
    size_t folder = folder_length(own, strlen(own));
    bool leaves_folder = kind != LIBC_KIND && is_guest();
    text_add_bytes(text, own, leaves_folder ? folder_length(own, folder - 1) : folder);
    if (kind != LIBC_KIND && !leaves_folder) {
        text_add(text, libc_name(kind));
        text_add(text, "/");
    }
    text_add(text, own + folder);
}

size_t sibling_path_size(void) {
    return strlen(os_runtime_path()) + strlen(libc_name(other_kind)) + sizeof "/";
}

enum libc_kind sibling_kind(const char *path, size_t length) {
    if (is_in_folder_of(path, length, LIBC_KIND)) return LIBC_KIND;
    return is_in_folder_of(path, length, other_kind) || is_guest() ? other_kind : LIBC_KIND;
}
