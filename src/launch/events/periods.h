/* periods.h: what follows an event's @. */
#pragma once
#include "base/error.h"
#include "format/events.h"

struct period {
    uint64_t amount; /* in the runtime's unit for the kind; 0 is the default */
    bool is_frequency;
};

/* `event` is for the message. */
bool period_parse(const char *event, enum period_kind kind, const char *text, struct period *out,
                  struct error *err);
/* How the kind is written in a list of events: "[@SIZE]". */
const char *period_syntax(enum period_kind kind);
