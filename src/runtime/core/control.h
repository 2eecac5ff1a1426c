/* control.h: the process-wide switch that pauses recording. A forked child inherits its position.
 * Sources learn of each change through their `pause` and `resume`. Context: any. */
#pragma once
#include "cairn/source.h"
#include "runtime/core/requests.h"

struct control {
    bool is_paused, was_ever_paused;
    bool program_has_paused;
    bool is_left_out; /* of a fraction of processes: paused for good, with no file */
    /* What cairn_sample gives during a pause. Whatever is added to it is ignored. */
    cairn_context paused_context;
};
extern INTERNAL struct control control;

ALWAYS_INLINE bool control_is_paused(void) { return LOAD_ACQUIRE(control.is_paused); }
/* In this process, or in an ancestor before the fork: some live blocks may then be unknown. */
ALWAYS_INLINE bool control_was_ever_paused(void) { return LOAD_RELAXED(control.was_ever_paused); }

/* Under the lock, as a process starts. The first draws whether it is among those profiled. */
bool control_draw_process(void);
void control_start(bool forked);

request_handler control_request_pause, control_request_resume, control_request_is_active;
