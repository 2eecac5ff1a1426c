/* turnover.h: net growth in a process that began with blocks, by an attach or a fork. A path whose
 * blocks only take the place of older ones rises in its readings, but the heap does not. */
#pragma once
#include "features/timeline/growth/growth.h"
#include "features/timeline/history.h"

/* Lowers the rates of one process's growing rows by the rate at which it freed older blocks,
 * between two of its moments. */
void turnover_deduct(const struct history *history, const struct selection *selection,
                     size_t first_moment, size_t end_moment, struct growth_row *rows, size_t count);
