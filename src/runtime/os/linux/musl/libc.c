#include "runtime/os/linux/libc.h"

#include <pthread.h>
#include <sys/auxv.h>

/* The start of musl's FILE. */
struct stream {
    unsigned flags;
    const char *read_at, *read_end;
    void *close;
    const char *write_end, *write_at;
    void *others[9];
    int fd, pipe_pid;
    long lock_count;
    int mode, lock, line_end; /* EOF unless it is buffered by lines */
};

static bool is_argument_count(const uintptr_t *word, const uintptr_t *end) {
    uintptr_t count = word[0];
    if (!count || count >= (uintptr_t)(end - word - 1) || word[count + 1]) return false;
    for (uintptr_t i = 1; i <= count; i++)
        if (word[i] < (uintptr_t)end) return false;
    return true;
}

/* musl does not tell, and `environ` may have moved by now. Below the kernel's random bytes lie only
 * the auxiliary vector, the environment's pointers, the arguments' pointers and their count. */
static const uintptr_t *find_initial_stack(void) {
    static const uintptr_t nothing[3];
    const uintptr_t *end = (const uintptr_t *)(getauxval(AT_RANDOM) & -sizeof *end);
    for (const uintptr_t *word = end - 2; word > (const uintptr_t *)__builtin_frame_address(0);
         word--)
        if (is_argument_count(word, end)) return word;
    return nothing;
}

const uintptr_t *libc_initial_stack(void) {
    static const uintptr_t *found;
    if (!LOAD_RELAXED(found)) STORE_RELAXED(found, find_initial_stack());
    return LOAD_RELAXED(found);
}

void libc_notice_thread_start(void) {}

/* The descriptor may be elsewhere if the program gave the stack. This only reads it. */
struct address_range libc_thread_stack(void) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    return (struct address_range){(uintptr_t)low, size};
}

struct address_range libc_loader_extent(void) {
    return (struct address_range){0};
}

bool libc_stream_has_file(const FILE *stream) { return ((const struct stream *)stream)->fd >= 0; }

ptrdiff_t libc_stream_room(const FILE *stream, bool is_input) {
    const struct stream *known = (const struct stream *)stream;
    if (is_input) return known->read_end - known->read_at;
    return known->line_end == EOF ? known->write_end - known->write_at : 0;
}
