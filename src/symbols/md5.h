/* md5.h: libiberty has this, but installs no header for it. */
#pragma once
#include <stddef.h>

enum { MD5_SIZE = 16 };

/* Returns `digest`, which must be aligned for 32-bit words. */
void *md5_buffer(const char *bytes, size_t size, void *digest);
