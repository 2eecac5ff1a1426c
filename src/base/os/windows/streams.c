/* streams.c: libc.h's streams. The C runtime has none in memory, so such a one is a pipe, which a
 * thread drains. */
#include "base/bytes.h"
#include "base/os/windows/win32.h"

#undef fclose

enum { PIPE_SIZE = 64 << 10 };

struct memory_stream {
    FILE *stream;
    int outlet;
    pthread_t drainer;
    struct bytes bytes;
    char **text;
    size_t *size;
    struct memory_stream *next;
};

static _Thread_local struct memory_stream *memory_streams;

FILE *fopen(const char *path, const char *mode) {
    bool reads = *mode == 'r';
    HANDLE file = reads ? win32_open(path, GENERIC_READ, OPEN_EXISTING)
                        : win32_open(path, GENERIC_WRITE, CREATE_ALWAYS);
    if (file == INVALID_HANDLE_VALUE) return NULL;
    int fd = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (fd < 0) return CloseHandle(file), NULL;
    FILE *stream = fdopen(fd, reads ? "rb" : "wb");
    if (!stream) close(fd);
    return stream;
}

static void *drain(void *argument) {
    struct memory_stream *memory = argument;
    char chunk[BUFSIZ];
    for (int size; (size = read(memory->outlet, chunk, sizeof chunk)) > 0;)
        bytes_add(&memory->bytes, chunk, (size_t)size);
    return NULL;
}

FILE *open_memstream(char **text, size_t *size) {
    int ends[2];
    if (_pipe(ends, PIPE_SIZE, _O_BINARY | _O_NOINHERIT) != 0) return NULL;
    struct memory_stream *memory = xmalloc(sizeof *memory);
    *memory = (struct memory_stream){.stream = fdopen(ends[1], "wb"), .outlet = ends[0]};
    if (!memory->stream || pthread_create(&memory->drainer, NULL, drain, memory) != 0)
        xmalloc_failed(PIPE_SIZE);
    memory->text = text;
    memory->size = size;
    memory->next = memory_streams;
    memory_streams = memory;
    return memory->stream;
}

int windows_fclose(FILE *stream) {
    struct memory_stream **link = &memory_streams;
    while (*link && (*link)->stream != stream) link = &(*link)->next;
    int result = fclose(stream);
    struct memory_stream *memory = *link;
    if (!memory) return result;
    *link = memory->next;
    pthread_join(memory->drainer, NULL);
    close(memory->outlet);
    *memory->size = bytes_add(&memory->bytes, "", 1);
    *memory->text = memory->bytes.items;
    free(memory);
    return result;
}
