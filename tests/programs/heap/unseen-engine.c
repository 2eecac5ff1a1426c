/* A library that allocates with whichever malloc it is linked to. */
#include <stdlib.h>

void *engine_allocate(size_t size) { return malloc(size); }
