/* Knows the allocators' names and settings, and calls what they call, but holds none of them. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((weak)) int mallctl(const char *, void *, size_t *, void *, size_t);

static void nothing(void *value) { (void)value; }
static void (*const handlers[600])(void *) = {[0 ... 599] = nothing};
static __thread void (*const *volatile dispatch)(void *) = handlers;

int main(void) {
    static const char *const names[] = {"MALLOC_CONF", "TCMALLOC_RELEASE_RATE", "G_SLICE"};
    pthread_key_t key;
    pthread_key_create(&key, dispatch[0]);
    void *memory = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, 4 << 20, MADV_DONTNEED);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        printf("%s is %s\n", names[i], getenv(names[i]) ? "set" : "not set");
    printf("jemalloc, tcmalloc or mimalloc, always-malloc: %d\n", mallctl != NULL);
    return 0;
}
