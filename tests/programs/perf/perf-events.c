/* Causes known numbers of page faults and context switches, on two threads and in a child.
 * With arguments, it runs them as a command for which perf events are forbidden. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../common/burn.h"

static volatile char *fresh_pages(size_t pages) {
    char *memory = mmap(NULL, pages << 12, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages << 12, MADV_NOHUGEPAGE);
    return memory;
}

#define TOUCHER(name, pages)                                                                     \
    SITE void *name(void *memory) {                                                              \
        for (size_t i = 0; i < (pages); i++) ((volatile char *)memory)[i << 12] = (char)(pages); \
        return NULL;                                                                             \
    }
TOUCHER(on_main, 8000)
TOUCHER(on_thread, 2000)
TOUCHER(in_child, 1000)

SITE void naps(void) {
    for (int i = 0; i < 50; i++) CHECK(usleep(1000) == 0);
}

/* These faults must be retried, which the kernel does not do while a signal is pending. */
SITE void from_disk(void) {
    char name[] = "pages-XXXXXX";
    int fd = mkstemp(name);
    CHECK(fd >= 0 && unlink(name) == 0 && write(fd, name, sizeof name) > 0 && fsync(fd) == 0);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    CHECK(*(volatile char *)mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) == 'p' && close(fd) == 0);
    CHECK(clock_getres(CLOCK_MONOTONIC_COARSE, &(struct timespec){0}) == 0);
}

SITE void computes(void) { burn(300); }

static void run_without_perf(char **command) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    CHECK(execvp(command[0], command) == 0);
}

int main(int count, char **words) {
    if (count > 1) run_without_perf(words + 1);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, on_thread, (void *)fresh_pages(2000)) == 0);
    on_main((void *)fresh_pages(8000));
    pthread_join(thread, NULL);
    if (!fork()) _exit(in_child((void *)fresh_pages(1000)) != NULL);
    wait(NULL);
    from_disk();
    naps();
    computes();
    CHECK(dup(0) == 3);
    return 0;
}
