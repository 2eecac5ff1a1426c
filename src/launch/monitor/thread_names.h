/* thread_names.h: names that threads were given behind the runtime's back, through /proc or a bare
 * system call. The runtime finds them at exit, so these matter only for a process that is killed.
 */
#pragma once
#include "launch/monitor/recordings.h"

void thread_names_read(struct recordings *recordings);
/* Puts them in the image of a process that has ended. */
void thread_names_hand_over(const struct recording *recording, struct image *image);
