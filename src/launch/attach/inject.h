/* inject.h: has a borrowed thread load the runtime, which then stays for the process's life. */
#pragma once
#include "launch/attach/code.h"
#include "launch/attach/tracee.h"

/* `model` gives each call its restorer and patience. */
bool loading_load(struct code *code, struct tracee *tracee, struct remote_call model,
                  struct error *err);
