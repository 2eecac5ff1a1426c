/* prelude.h: included ahead of every file, for a function of glibc's that the heap's hooks name. */
#pragma once
#include <stddef.h>

void *pvalloc(size_t size);
