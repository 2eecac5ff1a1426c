/* A library that holds pointers in its data and in its thread-local storage. */
static void *volatile global;
static __thread void *volatile local[4096];

void keep_both(void *first, void *second) {
    global = first;
    local[9] = second;
}
