/* parallel.h: a loop whose steps run on several threads. */
#pragma once
#include <stddef.h>

/* `worker` is below the number of workers, and no two steps run with the same one at once. */
typedef void parallel_step(void *context, size_t worker, size_t index);
/* Runs the step for each index below `count`. The caller is worker 0. It shows the progress of
 * `task`, unless that is NULL. */
void parallel_for(const char *task, size_t count, size_t workers, parallel_step *step,
                  void *context);
