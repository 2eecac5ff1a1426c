/* Has UCX tell of unmapped memory, as its cache of registrations does, and prints how much it told
 * of a mapping and of a large heap block. The argument is its library. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include "../common/site.h"

enum { VM_UNMAPPED = 1 << 17, THREADS = 4, ROUNDS = 500, SIZE = 1 << 20 };

struct range {
    void *address;
    size_t size;
};

static __thread volatile size_t told;

static void on_unmapped(int kind, struct range *range, void *unused) {
    (void)kind, (void)unused;
    told += range->size;
}

SITE void *maps(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        void *memory = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(memory != MAP_FAILED && munmap(memory, SIZE) == 0);
    }
    CHECK(told >= (size_t)ROUNDS * SIZE);
    return keep(unused);
}

int main(int count, char **words) {
    void *library = count == 2 ? dlopen(words[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    CHECK(library);
    int (*listen)(int, int, void *, void *) = dlsym(library, "ucm_set_event_handler");
    CHECK((signed char)listen(VM_UNMAPPED, 0, on_unmapped, NULL) == 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, maps, NULL) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    told = 0;
    free(keep(malloc(64 * SIZE)));
    printf("%zu MiB\n", told / SIZE);
    return 0;
}
