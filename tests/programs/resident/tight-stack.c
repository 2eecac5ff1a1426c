/* tight-stack PLACE ROOM: waits for the end of its input with ROOM bytes of stack left, above
 * memory that it then checks. It is the only thread that an attachment could borrow. */
#include <alloca.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../common/site.h"

enum { STACK = 256 << 10, PATTERN = 0x5a };

static size_t room;
static char *floor_of_stack, *below;

SITE static void wait_for_input(void) {
    CHECK(write(1, "ready\n", 6) == 6);
    for (char byte; read(0, &byte, 1) > 0;) free(keep(malloc(100)));
}

SITE static void descend(void) {
    keep(alloca((size_t)((char *)__builtin_frame_address(0) - floor_of_stack) - room));
    wait_for_input();
    keep(NULL);
}

static void finish(void) {
    for (size_t i = 0; below && i < STACK; i++) CHECK(below[i] == PATTERN);
    exit(0);
}

static void *descend_own_stack(void *unused) {
    pthread_attr_t attributes;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, (void **)&floor_of_stack, &size);
    descend();
    finish();
    return unused;
}

/* The coroutine's stack is a part of the thread's own, with live variables below it. */
static void *descend_coroutine(void *unused) {
    char memory[2 * STACK];
    static ucontext_t caller, coroutine;
    below = memset(memory, PATTERN, STACK);
    floor_of_stack = memory + STACK;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = floor_of_stack, .ss_size = STACK};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, descend, 0);
    swapcontext(&caller, &coroutine);
    finish();
    return unused;
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const char *place = arguments[1];
    room = strtoul(arguments[2], NULL, 10);
    if (strcmp(place, "main") == 0) descend_own_stack(NULL);
    if (strcmp(place, "main-coroutine") == 0) descend_coroutine(NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (strcmp(place, "given") == 0) {
        below = mmap(NULL, 2 * STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_setstack(&attributes, (char *)memset(below, PATTERN, STACK) + STACK, STACK);
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes,
                         strcmp(place, "coroutine") == 0 ? descend_coroutine : descend_own_stack,
                         NULL) == 0);
    pthread_exit(NULL);
}
