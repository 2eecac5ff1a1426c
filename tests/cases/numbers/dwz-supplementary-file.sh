#!/bin/sh
# dwz -5 -m moves the debug information that two programs share into a DWARF 5 supplementary file. An inlined function
# that is described there must keep its name, as it does with dwz's older format.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > buffer.h <<'END'
#include <stdlib.h>

struct buffer {
    char *bytes;
    size_t length, capacity;
};

static inline __attribute__((always_inline)) void reserve_buffer(struct buffer *buffer, size_t capacity) {
    buffer->bytes = malloc(capacity);
    buffer->capacity = capacity;
}
END
cat > reader.c <<'END'
#include "buffer.h"

struct buffer input;

__attribute__((noipa)) void open_input(void) { reserve_buffer(&input, 640); }

int main(void) {
    open_input();
    return input.bytes == NULL;
}
END
sed 's/input/output/g' reader.c > writer.c
for program in reader writer; do cc -O2 -g -gdwarf-5 -Wall -Wextra "$work/$program.c" -o $program; done
dwz -5 -m "$work/common.debug" reader writer
"$cairn" run --quiet -o profile -- ./reader
"$cairn" export profile --format folded --metric alloc_bytes > paths
grep -q 'open_input;reserve_buffer 640$' paths || fail "expected open_input;reserve_buffer 640, got: $(tail -1 paths)"
