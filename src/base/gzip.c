#include "base/gzip.h"

#include <libdeflate.h>

struct bytes gzip_compress(const struct bytes *plain, enum gzip_level level) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor((int)level);
    if (!compressor) xmalloc_failed(0);
    struct bytes gzip = {.capacity = libdeflate_gzip_compress_bound(compressor, plain->count)};
    gzip.items = xmalloc(gzip.capacity);
    gzip.count =
        libdeflate_gzip_compress(compressor, plain->items, plain->count, gzip.items, gzip.capacity);
    libdeflate_free_compressor(compressor);
    return gzip;
}
