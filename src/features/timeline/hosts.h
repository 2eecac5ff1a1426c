/* hosts.h: the most memory that the processes of each host had in use at one moment. */
#pragma once
#include "model/selection.h"

enum { HOST_COLUMNS = 24 };

struct host {
    const char *name;
    size_t processes;
    int64_t heap, heap_ns, resident; /* the most at one moment; -1 if it was not recorded */
    double columns[HOST_COLUMNS];    /* the most in each part of the whole job's time */
};

struct hosts {
    struct host *items;
    size_t count, capacity;
};

/* With names and numbers of processes alone. Free it with VEC_FREE. */
struct hosts hosts_list(const struct selection *selection);
/* Adds the figures, and sorts the hosts by them, largest first. */
void hosts_measure(const struct selection *selection, struct hosts *hosts);
