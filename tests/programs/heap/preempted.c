/* preempted SCENE: for each instruction of one allocator call, forks a child whose thread is
 * stopped just there, while another thread or a signal handler does something else. It is stepped
 * there by x86's trap flag. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

enum {
    LARGE = 64 << 20,
    MIDDLING = 10000,
    BALLAST = 512 << 10,
    WARM_UP = 40,
    TRAP_FLAG = 0x100,
    WAS_PAST_THE_CALL = 9
};
/* Only a call that also thins the history takes more. */
enum { MAX_STEPS = 700 };

static sem_t stopped, done;
static volatile int steps_left;
static volatile bool call_returned;
static const char *scene;
static void *volatile own, *volatile other;

static bool is(const char *name) { return strcmp(scene, name) == 0; }
static bool uses_handler(void) { return strncmp(scene, "handler", strlen("handler")) == 0; }

SITE void other_allocates(size_t size) { other = malloc(size); }

static void interfere(void) {
    if (strstr(scene, "forks")) {
        int status;
        long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child && (waitpid(child, &status, 0) != child || WIFSIGNALED(status))) _exit(1);
        return;
    }
    if (!other) other_allocates(LARGE / 2);
    free(other);
    other = NULL;
}

static void on_step(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    if (--steps_left && !call_returned) return;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (uses_handler()) {
        interfere();
    } else {
        sem_post(&stopped);
        sem_wait(&done);
    }
}

SITE void start_stepping(void) { __asm__ volatile("pushf; orw $0x100, (%rsp); popf"); }

/* Each round's block is larger than the last, and the last sets a peak. */
SITE void victim_allocates(size_t size, bool is_last) {
    bool resizes = strstr(scene, "realloc");
    /* With several threads, a peak must be higher by a thousandth. */
    if (!resizes && !(is_last && is("small-beside-free"))) free(own);
    if (is_last) start_stepping();
    own = resizes ? realloc(own, size) : malloc(size);
    call_returned = is_last;
}

static void *run_victim(void *unused) {
    size_t base = is("realloc-beside-spike") ? LARGE : 700;
    if (is("small-beside-free")) base = MIDDLING;
    free(own = malloc(base + WARM_UP - 1));
    own = NULL;
    for (volatile size_t i = 0; i <= WARM_UP; i++) victim_allocates(base + i, i == WARM_UP);
    return unused;
}

static void run_child(void) {
    pthread_t victim;
    own = malloc(BALLAST);
    own = NULL;
    if (is("small-beside-free")) other_allocates(LARGE / 16);
    if (uses_handler()) {
        run_victim(NULL);
    } else {
        pthread_create(&victim, NULL, run_victim, NULL);
        sem_wait(&stopped);
        interfere();
        sem_post(&done);
        pthread_join(victim, NULL);
    }
    _exit(steps_left ? WAS_PAST_THE_CALL : 0);
}

int main(int count, char **arguments) {
    scene = arguments[count - 1];
    sem_init(&stopped, 0, 0);
    sem_init(&done, 0, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    int status = 0;
    for (steps_left = 1; status == 0 && steps_left < MAX_STEPS; steps_left++) {
        if (fork() == 0) run_child();
        wait(&status);
    }
    if (status == 0 || (WIFEXITED(status) && WEXITSTATUS(status) == WAS_PAST_THE_CALL)) return 0;
    fprintf(stderr, "status %#x after %d instructions\n", status, steps_left - 1);
    return 1;
}
