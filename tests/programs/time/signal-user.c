/* Does with signals all that could clash with a sampling profiler, and checks that nothing does.
 * Each way ends in `afterwards`, where samples must still arrive. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../common/burn.h"

static volatile sig_atomic_t caught;
static void count(int number) { caught += number != 0; }

static inline __attribute__((always_inline)) void fault(size_t pages) {
    char *memory = mmap(NULL, pages << 12, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, pages << 12, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++) ((volatile char *)memory)[i << 12] = 1;
    munmap(memory, pages << 12);
}

SITE void afterwards(void) {
    fault(100);
    burn(100);
}

static void handles(void) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction old;
        if (sigaction(number, &(struct sigaction){.sa_handler = count}, &old) == 0)
            CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    afterwards();
    CHECK(caught == 0);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) raise(number);
    CHECK(raise(SIGPROF) == 0 && raise(SIGTRAP) == 0 && caught == SIGRTMAX - SIGRTMIN + 3);
}

static void resets(void) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        signal(number, SIG_DFL);
        syscall(SYS_rt_sigaction, number, (long[4]){0}, NULL, 8);
    }
    afterwards();
}

static void blocks(void) {
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8) == 0);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    afterwards();
    CHECK(read(fd, &(struct signalfd_siginfo){0}, 128) == -1 && errno == EAGAIN);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 1000000}) == -1 && errno == EAGAIN);
}

static void naps(void) {
    for (int i = 0; i < 2000; i++) {
        fault(4);
        for (int j = 0; j < 50000; j++) keep(NULL);
        CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0 && poll(NULL, 0, 0) == 0);
    }
    afterwards();
}

static void *until_cancelled(void *spins) {
    if (spins) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    caught = 1;
    for (;;)
        if (!spins) pause();
}

static void cancels(void) {
    for (uintptr_t i = 0; i < 6; i++) {
        pthread_t thread;
        void *result = NULL;
        caught = 0;
        CHECK(pthread_create(&thread, NULL, until_cancelled, (void *)(i % 2)) == 0);
        while (!caught) usleep(10000);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    afterwards();
}

static void execs(char **words) {
    char *left = words[1] + strlen(words[1]) - 1;
    burn(3);
    CHECK(execl("/no/such/program", "", NULL) == -1);
    if (*left == 'a') {
        afterwards();
        return;
    }
    --*left;
    CHECK(execv(words[0], words) == 0);
}

/* The kernel's signal frame alone would overflow this stack. */
static void has_little_stack(void) {
    static ucontext_t outer, inner;
    static char stack[8192];
    stack_t alternate;
    CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == SS_DISABLE);
    CHECK(sigaltstack(&(stack_t){malloc(65536), 0, 65536}, NULL) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &alternate) == 0);
    CHECK(alternate.ss_size == 65536);
    getcontext(&inner);
    inner.uc_stack = (stack_t){stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, afterwards, 0);
    swapcontext(&outer, &inner);
    for (size_t i = 0; i < sizeof stack - 1536; i++) CHECK(stack[i] == 0);
}

int main(int count_of_words, char **words) {
    CHECK(count_of_words == 2);
    if (!strcmp(words[1], "handles")) handles();
    if (!strcmp(words[1], "resets")) resets();
    if (!strcmp(words[1], "blocks")) blocks();
    if (!strcmp(words[1], "naps")) naps();
    if (!strcmp(words[1], "cancels")) cancels();
    if (!strncmp(words[1], "execs-", 6)) execs(words);
    if (!strcmp(words[1], "little-stack")) has_little_stack();
    return 0;
}
