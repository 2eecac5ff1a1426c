/* What probed.c can ask of probe-plugin.c. The answer is how often the thread has asked. */
#pragma once

enum { FIRST_COMMAND = 100, COMBINE, SAVE, ADD_TO_SAVED, GRAFT, PUSH, POP, ADD_TO_HEAP, CHATTER };
