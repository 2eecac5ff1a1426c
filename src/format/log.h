/* log.h: the runtime's debug messages. They have their own table, TABLE_LOG, so that they never
 * crowd out the warnings in TABLE_NOTES. */
#pragma once

/* X(id, name, summary): the classes that SETTING_DEBUG can name. Plugins may have others. */
#define DEBUG_CLASSES(X)                                        \
    X(PROCESS, "process", "start, fork, exec, pause and exit")  \
    X(THREAD, "thread", "threads that start, end or are named") \
    X(SOURCE, "source", "events, plugins and their hooks")      \
    X(UNWIND, "unwind", "where each partial stack stopped")

#define DEBUG_ALL "all"
