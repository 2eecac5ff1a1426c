/* lifecycle.h: what each C library's way of seeing an exit builds on. */
#pragma once
#include "arch.h"

/* Only the first call does anything. */
void lifecycle_watch_exit(void);
/* `library_frames` are those of the C library between the caller and the program. */
void lifecycle_end(int status, unsigned library_frames);

/* What a hook on a way out knows, and the handler that it leads to is not told. */
struct departure {
    int status;
    struct registers registers;
};
extern INTERNAL __thread const struct departure *departure;

/* In a hook that never returns. */
#define NOTE_DEPARTURE(exit_status)                     \
    struct departure noted = {.status = (exit_status)}; \
    arch_capture_registers(&noted.registers);           \
    departure = &noted

/* lifecycle_end, from a handler. With no departure noted, the last thread has ended. */
void lifecycle_end_as_noted(void);
