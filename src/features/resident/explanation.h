/* explanation.h: all that the resident view says, for the terminal and the page to lay out. */
#pragma once
#include "features/resident/resident.h"
#include "report/report.h"

#define RESIDENT_REMAINDER "not explained"
#define RESIDENT_BY_PROCESS \
    "The parts are those of whole processes; only the call paths follow other filters."
#define RESIDENT_ALL_HEAPS "The parts are those of whole processes, with all their heaps."

/* A part of what the allocator holds at the end. */
struct resident_detail {
    int64_t bytes;
    const char *label;
};

/* A metric whose call paths answer for a part. */
struct resident_listing {
    const struct metric *metric;
    const char *heading;
};

struct explanation {
    struct resident resident; /* if its peak is not known, the rest is empty */
    size_t processes;
    const char *end_name; /* "at the end" or "last seen" */
    VEC(struct resident_detail) details;
    VEC(struct resident_listing) listings;
    char *kills; /* names a process that did not end by itself; or NULL */
    VEC(char *) remarks;
};

struct explanation resident_explain(const struct report *report);
void explanation_free(struct explanation *explanation);
