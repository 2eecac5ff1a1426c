/* Provokes cairn's counters. The argument names a scene. With -DALLOCATOR it is instead a library
 * whose malloc raises a signal at certain sizes. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../common/paths.h"

enum { RAISES_ONCE = 1111, RAISES_AGAIN = 2222, NESTING = 5, TURNS = 14 };
void *__libc_malloc(size_t size);
void __libc_free(void *block);

#ifdef ALLOCATOR
void *malloc(size_t size) {
    if (size == RAISES_ONCE || size == RAISES_AGAIN) raise(size == RAISES_ONCE ? SIGUSR1 : SIGUSR2);
    return __libc_malloc(size);
}
#else
static void *blocks[1 << TURNS];

static void allocate_in_handler(int number) {
    static int depth;
    keep(malloc(number == SIGUSR1 || ++depth < NESTING ? RAISES_AGAIN : 33));
    free(keep(strdup("seven.")));
}

static void reenter(void) {
    signal(SIGUSR1, allocate_in_handler);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = allocate_in_handler, .sa_flags = SA_NODEFER}, NULL);
    keep(malloc(RAISES_ONCE));
}

static void free_unseen(void) {
    void *block = keep(malloc(200));
    __libc_free(block);
    CHECK(keep(malloc(200)) == block);
}

static void *free_all(void *unused) {
    for (unsigned path = 0; path < 1U << TURNS; path++) free(blocks[path]);
    return unused;
}

static void free_elsewhere(void) {
    for (unsigned path = 0; path < 1U << TURNS; path++) blocks[path] = follow_path(path, TURNS);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, free_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void lack_memory(void) {
    free(keep(malloc(1))); /* the heap has room for the next blocks from here on */
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, RLIM_INFINITY}) == 0);
    for (unsigned path = 0; path < 1U << TURNS; path++) free(follow_path(path, TURNS));
}

static void use_up_memory(void) {
    while (keep(malloc(1 << 20))) continue;
}

static void fork_without_files(void) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, RLIM_INFINITY}) == 0);
    if (fork() == 0) _exit(!keep(malloc(1)));
    wait(NULL);
}

/* With no function of libc's, which cairn could see. */
static void set_mask(unsigned long mask) {
#ifdef __x86_64__
    register long size __asm__("r10") = sizeof mask;
    long result = SYS_rt_sigprocmask;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)SIG_SETMASK), "S"(&mask), "d"(0L), "r"(size)
                     : "rcx", "r11", "memory");
#elif defined __aarch64__
    __asm__ volatile("mov x0, %0; mov x1, %1; mov x2, #0; mov x3, #8; mov x8, %2; svc #0"
                     :
                     : "i"(SIG_SETMASK), "r"(&mask), "i"(SYS_rt_sigprocmask)
                     : "x0", "x1", "x2", "x3", "x8", "memory");
#else
    (void)mask;
    _exit(125);
#endif
}

static void fault_with_signals_blocked(void) {
    enum { SIZE = 16 << 20 };
    char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, SIZE, MADV_NOHUGEPAGE);
    set_mask(-1);
    memset(keep(pages), 1, SIZE / 2);
    set_mask(0);
    memset(keep(pages + SIZE / 2), 1, 1 << 20);
}

static SITE void *tail_callee(void) { return keep(malloc(10)); }
static SITE void *tail_caller(void) { return tail_callee(); }

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "reenter") == 0) reenter();
    if (strcmp(argv[1], "free-unseen") == 0) free_unseen();
    if (strcmp(argv[1], "free-elsewhere") == 0) free_elsewhere();
    if (strcmp(argv[1], "lack-memory") == 0) lack_memory();
    if (strcmp(argv[1], "use-up-memory") == 0) use_up_memory();
    if (strcmp(argv[1], "ask-too-much") == 0) CHECK(!keep(malloc((size_t)1 << 40)));
    if (strcmp(argv[1], "fork-without-files") == 0) fork_without_files();
    if (strcmp(argv[1], "fault-blocked") == 0) fault_with_signals_blocked();
    if (strcmp(argv[1], "tail") == 0) keep(tail_caller());
    if (strcmp(argv[1], "paths") == 0) leak_on_every_path(4);
    return 0;
}
#endif
