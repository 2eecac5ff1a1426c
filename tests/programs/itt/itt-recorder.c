/* An ITT collector that writes each heap event to $RECORDER_LOG, and allocates all the while: in
 * its callbacks, in a thread of its own and at exit, and always under its lock.
 * With -DBY_NAME it has no handshake, and exports its functions. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>

#include "../common/site.h"

enum { OWN_SIZE = 7777, TABLE_OFFSET = 120 };

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static __thread char per_thread[OWN_SIZE];
static int log_fd = -1;
static int handle, has_ended;

__attribute__((format(printf, 2, 3))) static void note(void *function, const char *format, ...) {
    CHECK(function == &handle && !has_ended && pthread_mutex_lock(&lock) == 0);
    free(keep(realloc(keep(malloc(OWN_SIZE)), OWN_SIZE)));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(per_thread, sizeof per_thread, format, arguments);
    va_end(arguments);
    if (log_fd >= 0) dprintf(log_fd, "%d %s\n", gettid(), per_thread);
    pthread_mutex_unlock(&lock);
    errno = EDOM;
}

static void *own_thread(void *unused) {
    for (int i = 0; i < 100; i++) note(&handle, "own");
    return unused;
}

__attribute__((destructor)) static void finish(void) {
    note(&handle, "own");
    has_ended = 1;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): Intel's names */
void *__itt_heap_function_create(const char *name, const char *domain) {
    log_fd = open(getenv("RECORDER_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    note(&handle, "create %s %s", name, domain);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, own_thread, NULL) && !pthread_detach(thread));
    return &handle;
}

void __itt_heap_allocate_begin(void *function, size_t size, int zeroed) {
    note(function, "begin allocate %zu %d", size, zeroed);
}

void __itt_heap_allocate_end(void *function, void **block, size_t size, int zeroed) {
    note(function, "end allocate %zu %d %p", size, zeroed, *block);
}

void __itt_heap_free_begin(void *function, void *block) { note(function, "begin free %p", block); }
void __itt_heap_free_end(void *function, void *block) { note(function, "end free %p", block); }

void __itt_heap_reallocate_begin(void *function, void *block, size_t size, int zeroed) {
    note(function, "begin reallocate %p %zu %d", block, size, zeroed);
}

void __itt_heap_reallocate_end(void *function, void *block, void **result, size_t size,
                               int zeroed) {
    note(function, "end reallocate %p %zu %d %p", block, size, zeroed, *result);
}

#ifndef BY_NAME
struct entry {
    const char *name;
    void **slot;
    void *first_call, *fallback;
    int groups;
};

#define OFFER(function) \
    if (!strcmp(entry->name, #function)) *entry->slot = (void *)(function)

void __itt_api_init(char *global, int groups) {
    CHECK(!memcmp(global, "\xED\xAB\xAB\xEC\x0D\xEE\xDA\x30", 8) && groups == -1);
    for (struct entry *entry = *(struct entry **)(global + TABLE_OFFSET); entry->name; entry++) {
        OFFER(__itt_heap_function_create);
        OFFER(__itt_heap_allocate_begin);
        OFFER(__itt_heap_allocate_end);
        OFFER(__itt_heap_free_begin);
        OFFER(__itt_heap_free_end);
        OFFER(__itt_heap_reallocate_begin);
        OFFER(__itt_heap_reallocate_end);
    }
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
