/* system_calls.h: the exported hook on syscall(), which comes before any that is rebound. */
#pragma once

/* Makes it call whatever libc's symbol now stands for. */
void system_calls_follow_rebinding(void);
/* Before libc's syscall and prctl are rebound to these hooks, after which a look-up finds those. */
void system_calls_prepare_attach(void);
