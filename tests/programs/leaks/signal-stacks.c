/* signal-stacks SCENE: loses 20 blocks whose last pointers are in dead stack, while a handler runs
 * or has run on an alternate stack. The frame that the signal interrupts holds one more. */
#undef _FORTIFY_SOURCE /* which refuses a jump to another stack */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "../common/site.h"

enum { STACK_SIZE = 128 << 10, AUTODISARM = (int)(1U << 31) };
static char static_stack[STACK_SIZE];
static sem_t ready;
static const char *scene;

static int is(const char *name) { return strcmp(scene, name) == 0; }

SITE static void lose(void) {
    void *volatile blocks[4096];
    for (int i = 0; i < 20; i++) blocks[i] = malloc(96);
    (void)blocks[0];
}

SITE static void hold(void *volatile *slot) { *slot = malloc(500); }

SITE static void wipe(void) {
    char junk[16 << 10];
    keep(memset(junk, 0, sizeof junk));
}

static sigjmp_buf coroutine;

static void handle(int number) {
    if (is("coroutine") && !sigsetjmp(coroutine, 0)) return;
    if (is("nested") && number == SIGUSR1) raise(SIGUSR2);
    if (is("lost_in_handler") || is("returned")) lose();
    if (is("returned")) return;
    wipe();
    if (!is("other_thread")) exit(0);
    sem_post(&ready);
    for (;;) pause();
}

/* Deeper than the frame that the signal interrupted. */
SITE static void resume_coroutine(void) {
    void *volatile held[1024] = {0};
    hold(held);
    siglongjmp(coroutine, 1);
}

SITE static void *interrupt(void *stack) {
    void *volatile held;
    hold(&held);
    stack_t alternate = {stack, is("disarmed") ? AUTODISARM : 0, STACK_SIZE};
    CHECK(sigaltstack(&alternate, NULL) == 0);
    if (!is("lost_in_handler") && !is("returned") && !is("coroutine")) lose();
    wipe();
    raise(SIGUSR1);
    if (is("coroutine")) {
        CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
        resume_coroutine();
    }
    exit(0);
}

int main(int argc, char **argv) {
    char own_stack[STACK_SIZE];
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    scene = argv[argc - 1];
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    if (!is("other_thread"))
        interrupt(is("on_own_stack")      ? own_stack
                  : is("lost_in_handler") ? malloc(STACK_SIZE)
                                          : static_stack);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, interrupt, static_stack) == 0);
    sem_wait(&ready);
    return 0;
}
