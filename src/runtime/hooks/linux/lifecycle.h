/* lifecycle.h: what each C library's way of seeing an exit builds on. */
#pragma once
#include "arch.h"

/* Only the first call does anything. */
void lifecycle_watch_exit(void);
/* `library_frames` are those of the C library between the caller and the program. */
void lifecycle_end(int status, unsigned library_frames);

/* What a hook on a way out knows, and the handler that it leads to is not told. */
struct exit_state {
    int status;
    struct registers registers;
};
extern INTERNAL __thread const struct exit_state *exit_state;

/* In a hook that never returns. */
#define NOTE_EXIT(exit_status)                           \
    struct exit_state noted = {.status = (exit_status)}; \
    arch_capture_registers(&noted.registers);            \
    exit_state = &noted

/* lifecycle_end, from a handler. With no exit state noted, the last thread has ended. */
void lifecycle_end_as_noted(void);
