/* gzip.h: compression, by libdeflate. */
#pragma once
#include "base/bytes.h"

enum gzip_level { GZIP_FASTEST = 1, GZIP_DEFAULT = 6 };

/* Returns one gzip member. Several in a row are a valid gzip file too. */
struct bytes gzip_compress(const struct bytes *plain, enum gzip_level level);
