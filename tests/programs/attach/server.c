/* A server that obeys one-letter commands on standard input, and answers each with a line. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cairn/cairn.h"

#define SITE __attribute__((noinline))

static void *kept[1 << 16];
static int kept_count;
static void *volatile passing;
static void *(*volatile copied_malloc)(size_t);

SITE void keep_block(size_t size) { kept[kept_count++] = malloc(size); }

SITE void open_sessions(void) {
    for (int i = 0; i < 10; i++) keep_block(1000);
    passing = NULL;
}

SITE void fill_cache(void) {
    keep_block(3 << 20);
    passing = NULL;
}

SITE void lose_blocks(void) {
    for (int i = 0; i < 7; i++) passing = calloc(1, 300);
    passing = NULL;
}

/* Several threads run this at once, so the block must not go through a shared variable. */
SITE void churn(void) {
    for (int i = 0; i < 500; i++) {
        void *volatile block = malloc(24);
        free(block);
        block = NULL;
    }
}

SITE void scrub_stack(void) {
    volatile char words[1 << 14];
    for (size_t i = 0; i < sizeof words; i++) words[i] = 0;
}

static void *churn_gently(void *unused) {
    for (;; usleep(2000)) churn();
    return unused;
}

static int fork_and_allocate(void) {
    int status = -1;
    if (fork() == 0) {
        open_sessions();
        free(kept[0]);
        _exit(5);
    }
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int call_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_LAZY);
    void *(*make)(void) = plugin ? dlsym(plugin, "plugin_make") : NULL;
    if (make) kept[kept_count++] = make();
    return plugin ? dlclose(plugin) : -1;
}

static int enter_sandbox(void) {
    struct sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow_all});
}

static int obey(char command, char **arguments) {
    pthread_t thread;
    switch (command) {
    case 'k': open_sessions(); break;
    case 'b': fill_cache(); break;
    case 'l': lose_blocks(); break;
    case 'c': churn(); break;
    case 'f':
        while (kept_count) free(kept[--kept_count]);
        break;
    case 't': return pthread_create(&thread, NULL, churn_gently, NULL);
    case 'F': return fork_and_allocate();
    case 'w': /* a worker that stays */
        if (fork() == 0)
            for (fill_cache();;) pause();
        break;
    case 'p': return call_plugin(arguments[1]);
    case 'm': copied_malloc = malloc; break;
    case 'M': kept[kept_count++] = copied_malloc(77); break;
    case 'a': return cairn_is_active();
    case 's': return (int)cairn_snapshot("after/work", 0);
    case 'S': return (int)cairn_snapshot(NULL, CAIRN_SNAPSHOT_SCAN);
    case 'e': return execlp("sleep", "sleep", "1000", (char *)NULL);
    case 'B': return enter_sandbox();
    case 'x': exit(3);
    default: break;
    }
    return 0;
}

int main(int count, char **arguments) {
    (void)count;
    int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, 0, &(struct epoll_event){.events = EPOLLIN});
    for (char command;;) {
        scrub_stack();
        errno = EDOM;
        /* The kernel never repeats this call by itself, and this program does not try again. */
        if (epoll_wait(poller, &(struct epoll_event){0}, 1, -1) != 1 || errno != EDOM) return 99;
        if (dlerror()) return 98;
        if (read(0, &command, 1) != 1) return 0;
        char line[16];
        int length = snprintf(line, sizeof line, "%d\n", obey(command, arguments));
        if (write(1, line, (size_t)length) != length) return 97;
    }
}
