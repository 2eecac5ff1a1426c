#include "runtime/os/linux/libc.h"

#include "format/glibc.h"

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

const uintptr_t *libc_initial_stack(void) { return __libc_stack_end; }

struct address_range libc_loader_extent(void) {
    return os_module_extent(libc_debug()->r_brk);
}

void *libc_function_to_call(const char *name, void *function) {
    (void)name;
    return function;
}

bool libc_stream_has_file(const FILE *stream) {
    return stream->_flags & GLIBC_STREAM_HAS_FILE && stream->_fileno >= 0;
}

ptrdiff_t libc_stream_room(const FILE *stream, bool is_input) {
    return is_input ? stream->_IO_read_end - stream->_IO_read_ptr
                    : stream->_IO_write_end - stream->_IO_write_ptr;
}
