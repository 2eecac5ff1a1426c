/* log.h: debug messages, for `cairn report --view log`. Context: inside cairn. */
#pragma once
#include "format/log.h"
#include "runtime/util/compiler.h"

#define AS_ENUM(id, name, summary) DEBUG_##id,
enum debug_class { DEBUG_CLASSES(AS_ENUM) };
#undef AS_ENUM

void log_start(void);
bool log_is_on(enum debug_class class);
/* Only if the class is on. The format knows %s, %u and %x, the last two for uint64_t. */
void log_debug(enum debug_class class, const char *format, ...);
/* The same, whatever classes are on. */
void log_always(const char *label, const char *format, ...);
