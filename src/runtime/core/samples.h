/* samples.h: from a point in the program to its call path and its site counters.
 * Context: inside cairn, on the given thread context. */
#pragma once
#include "runtime/core/threads.h"

/* The path of `caller`, a frame on this thread's stack, with the thread's logical frames in it. */
cairn_context sample_path(struct thread_context *tc, const struct frame_state *caller);
/* cairn_push_frame for a caller that may return before the frame is popped: the frame goes inside
 * whichever of its functions is the innermost that is still running. */
bool sample_push_frame_from(struct thread_context *tc, cairn_frame frame,
                            const struct frame_state *caller);
/* cairn_add, for a group that has tags. */
void sample_add(struct thread_context *tc, cairn_context context, cairn_group group, uint32_t tag,
                unsigned column, uint64_t value);
/* Counts an event that found no room, and marks the group's metrics as incomplete. */
void sample_dropped(cairn_group group);
