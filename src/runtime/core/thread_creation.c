#include "runtime/core/thread_creation.h"

#include "runtime/core/guard.h"
#include "runtime/core/random.h"
#include "runtime/core/samples.h"

struct thread *thread_prepare(const struct frame_state *caller, void *(*routine)(void *),
                              void *argument) {
    if (!cairn_enter()) return NULL;
    registry_start_the_rest(); /* a library's constructor can get here before cairn's */
    registry_before_thread_create();
    struct thread *thread = thread_reserve();
    if (thread) {
        thread->creator = sample_path(guard_context(), caller);
        thread->random_stream = random_split();
        thread->routine = routine;
        thread->argument = argument;
    }
    cairn_leave();
    return thread;
}
