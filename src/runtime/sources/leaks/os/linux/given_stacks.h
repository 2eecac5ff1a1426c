/* given_stacks.h: stacks that the program supplied for its threads. Once such a thread is gone the
 * memory is the program's again, and only the words that it has not written since are stale. */
#pragma once

/* From now on, such a thread notes the words that it leaves there. */
void given_stacks_start(void);
