/* bypass.h: getting out of the allocator's way in a run that does not track the heap. */
#pragma once

/* Once all sources have started. Takes the loader's lock. */
void heap_bypass_if_unused(void);
