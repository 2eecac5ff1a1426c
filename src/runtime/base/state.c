#include "runtime/base/state.h"

struct fork_page fork_page;
__thread struct thread_locals this_thread = {.guard_word = GUARD_IDLE};
uint32_t attachments_released;
