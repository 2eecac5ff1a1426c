/* perf.h: the kernel's perf events, by name, and whether this machine lets us sample them. */
#pragma once
#include <stddef.h>

#include "launch/events/periods.h"
#include "launch/events/pfm.h"

/* The name of a generic event, or NULL past the last. A second name for one has no summary. */
const char *perf_describe(size_t index, const char **summary);

/* A generic event, a tracepoint or any name that libpfm4 knows, each with perf's :u, :k and :p. */
enum pfm_answer perf_resolve(const char *name, struct perf_encoding *out, const char **why);

/* Opens the event as the runtime will. If that fails, `err` has the cause and the remedy, without
 * the event's name. */
bool perf_try(const struct perf_encoding *event, struct period period, struct error *err);
