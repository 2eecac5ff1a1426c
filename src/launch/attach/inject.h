/* inject.h: makes a stopped thread dlopen the runtime, which then stays for the life of the
 * process. */
#pragma once
#include "launch/attach/code.h"
#include "launch/attach/tracee.h"

/* `model` gives each call its restorer and time limit. */
bool inject_library(struct code *code, struct tracee *tracee, struct remote_call model,
                    struct error *err);
