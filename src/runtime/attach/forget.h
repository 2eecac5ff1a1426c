/* forget.h: empties the heap's tables between two attachments, and gives back their memory. */
#pragma once

/* No other thread may be in the runtime. */
void forget_blocks(void);
