/* given_stacks.h: stacks that the program supplied for its threads. Once such a thread is gone the
 * memory is the program's again, and only the words that it has not written since are stale. */
#pragma once

/* From the thread, as late as can be. */
void given_stacks_notice_thread_end(void);
