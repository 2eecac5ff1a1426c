/* allocator_calls.h: the same C and C++ calls, for each allocator that a program may link. */
#pragma once
#include "site.h"
#include <cstring>
#include <new>

using Owns = bool (*)(void *block);

static inline void *owned(Owns owns, void *block) {
    CHECK(owns(keep(block)));
    return block;
}

extern "C" SITE void c_and_cxx_calls(Owns owns) {
    static const char *volatile word = "boulders";
    free(owned(owns, realloc(owned(owns, malloc(1000)), 6000)));
    owned(owns, calloc(20, 30));
    owned(owns, strdup(word));
    operator delete(owned(owns, operator new(200)));
    operator delete[](owned(owns, operator new[](2400, std::nothrow)));
    owned(owns, operator new(128, std::align_val_t(128)));
}

extern "C" SITE void tiny_neighbours(Owns owns) {
    static void *blocks[1000];
    for (void *&block : blocks) block = owned(owns, malloc(8));
    for (int i = 0; i < 1000; i += 2) free(blocks[i]);
}

static inline void call_allocator(Owns owns) {
    c_and_cxx_calls(owns);
    tiny_neighbours(owns);
}
