// A growing array takes its capacity from malloc_usable_size, so its last pointer lies past the
// size that it asked for. Every element is still in use, and none is lost.
// link: -fno-optimize-sibling-calls
// expect: new_element leaked_count 300
// expect: new_element lost_bytes 0
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))
struct array {
    void **items;
    size_t count, capacity;
};
struct array arrays[100];

FRAME void *new_element(void) { return calloc(1, 40); }

FRAME void append(struct array *array) {
    if (array->count == array->capacity) {
        array->items = realloc(array->items, (array->count + 1) * sizeof(void *));
        array->capacity = malloc_usable_size(array->items) / sizeof(void *);
    }
    array->items[array->count++] = new_element();
}

int main(void) {
    for (int i = 0; i < 300; i++) append(&arrays[i % 100]);
    puts("300 elements kept");
    return 0;
}
