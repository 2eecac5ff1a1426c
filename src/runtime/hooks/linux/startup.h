/* startup.h: the hooks that the runtime's constructor sets up, in the order in which it does so.
 * Context: once, inside cairn, before the program's code. They may take the loader's lock. */
#pragma once

void forks_watch(void);
void exec_watch(void);
void go_watch_exit(void);
/* The rest come when the sources have started. */
void displaced_watch(void);
/* Gets out of the allocator's way in a run that does not track the heap. */
void heap_bypass_if_unused(void);
/* With CAIRN_LSAN=0, makes it as if the runtime did not export LeakSanitizer's names. */
void lsan_hide_if_asked(void);
