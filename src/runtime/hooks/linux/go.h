/* go.h: seeing a Go program exit. */
#pragma once

/* From the constructor, before any of Go's code has run. */
void go_watch_exit(void);
