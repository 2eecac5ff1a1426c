/* exec.h: the hooks on starting a program that cannot be exported. */
#pragma once

/* Once, inside cairn. Takes the loader's lock. */
void exec_watch(void);
