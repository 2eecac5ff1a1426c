/* thread_names.h: thread names that were set through /proc or a bare system call, which the
 * runtime does not see until exit. They matter only for a process that is killed. */
#pragma once
#include "launch/monitor/recordings.h"

void thread_names_read(struct recordings *recordings);
/* Puts them in the image of a process that has ended. */
void thread_names_add_to_image(const struct recording *recording, struct image *image);
