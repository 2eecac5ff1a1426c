/* pfm.h: libpfm4, which knows each processor's events. It is loaded at the first call, since that
 * takes longer than all the rest of starting a program. */
#pragma once
#include "base/error.h"
#include "format/events.h"

enum pfm_answer { PFM_FOUND, PFM_UNKNOWN, PFM_MALFORMED, PFM_ABSENT };

/* With PFM_MALFORMED, `*why` says what is wrong with the name's masks or modifiers. */
enum pfm_answer pfm_encode(const char *name, struct perf_encoding *out, const char **why);
/* Visits the events of this machine, with their masks joined by spaces. False without libpfm4. */
bool pfm_each_event(void (*visit)(void *context, const char *unit, const char *name,
                                  const char *summary, const char *masks),
                    void *context);
