/* subprocess.h: runs other people's code, such as a library's constructors, where it can do no
 * harm: in a child with no streams and a time limit. */
#pragma once
#include <stddef.h>

#include "base/error.h"

enum subprocess_outcome {
    SUBPROCESS_ANSWERED,
    SUBPROCESS_DIED,      /* it crashed, exited or hung */
    SUBPROCESS_UNSTARTED, /* `err` says why */
};

/* `work` changes the child's copy of `data`, which then comes back. `size` is at most PIPE_BUF. */
enum subprocess_outcome subprocess_run(void (*work)(void *data), void *data, size_t size,
                                       struct error *err);
