/* sandboxed MODE CALLS [COMMAND...]: works under a seccomp filter that kills for CALLS, which are
 * separated by commas. If they start with '+', it kills for all others instead. */
#include "../common/paths.h"
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static char *calls;
static void *volatile kept;
static atomic_int stage, started, finished;

static void confine(int all_threads) {
    int allows = calls[0] == '+';
    scmp_filter_ctx filter = seccomp_init(allows ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ALLOW);
    for (char *name = strtok(calls + allows, ","); name; name = strtok(NULL, ","))
        CHECK(seccomp_rule_add(filter, allows ? SCMP_ACT_ALLOW : SCMP_ACT_KILL_PROCESS,
                               seccomp_syscall_resolve_name(name), 0) == 0);
    CHECK(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, all_threads) == 0);
    CHECK(seccomp_load(filter) == 0);
    seccomp_release(filter);
}

SITE static void lose(void) {
    char padding[16 << 10];
    keep(padding);
    keep(malloc(777));
    keep(padding);
}

SITE static void lose_deep_in_the_stack(void) {
    char padding[16 << 10];
    keep(padding);
    lose();
    keep(padding);
}

/* 2^turns allocations, each on a path of its own. */
SITE static void work(int turns) {
    for (unsigned path = 0; path < 1U << turns; path++) free(follow_path(path, turns));
}

SITE static void compute(void) {
    for (volatile long i = 0; i < 30000000; i++) {
    }
}

static void *work_when_confined(void *unused) {
    free(keep(malloc(1)));
    for (stage = 1; stage == 1;) {
    }
    work(10);
    for (stage = 3;;) pause();
    return unused;
}

static void *confine_self(void *unused) {
    confine(0);
    return unused;
}

/* Its signals must be open again whenever cairn has done with it. */
static void *work_throughout(void *unused) {
    started++;
    work(13);
    char status[4096] = "";
    FILE *file = fopen("/proc/thread-self/status", "r");
    CHECK(file && fread(status, 1, sizeof status - 1, file) && fclose(file) == 0);
    CHECK(strstr(status, "SigBlk:\t0000000000000000"));
    for (finished++;;) pause();
    return unused;
}

static void run_threads(const char *mode) {
    pthread_t thread;
    if (!strcmp(mode, "one-thread")) {
        CHECK(pthread_create(&thread, NULL, confine_self, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
        work(16);
    } else if (!strcmp(mode, "racing")) {
        for (int i = 0; i < 4; i++) CHECK(!pthread_create(&thread, NULL, work_throughout, NULL));
        while (started < 4) sched_yield();
        confine(1);
        while (finished < 4) sched_yield();
    } else {
        CHECK(pthread_create(&thread, NULL, work_when_confined, NULL) == 0);
        while (stage != 1) sched_yield();
        confine(1);
        for (stage = 2; stage != 3;) {
        }
    }
}

static void start_confined_child(void) {
    if (vfork() == 0) {
        confine(0);
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

static void *run_shell(void *unused) {
    CHECK(system("echo >&8; read line <&9") == 0);
    return unused;
}

static int change_environment_during_system(void) {
    int started[2], changed[2];
    CHECK(pipe(started) == 0 && pipe(changed) == 0);
    CHECK(dup2(started[1], 8) == 8 && dup2(changed[0], 9) == 9);
    CHECK(setenv("CHANGED", "old", 1) == 0 && setenv("REMOVED", "old", 1) == 0);
    confine(0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_shell, NULL) == 0);
    CHECK(read(started[0], &(char){0}, 1) == 1);
    CHECK(setenv("CHANGED", "new", 1) == 0 && unsetenv("REMOVED") == 0);
    CHECK(write(changed[1], "\n", 1) == 1 && pthread_join(thread, NULL) == 0);
    printf("%s %d\n", getenv("CHANGED"), getenv("REMOVED") != NULL);
    return 0;
}

int main(int count, char **arguments) {
    CHECK(count >= 3);
    const char *mode = arguments[1];
    calls = arguments[2];
    if (!strcmp(mode, "exec")) {
        confine(0);
        execv(arguments[3], arguments + 3);
        return 127;
    }
    int status;
    if (!strcmp(mode, "after-vfork")) start_confined_child();
    if (!strcmp(mode, "setenv")) return change_environment_during_system();
    if (!strcmp(mode, "child") && fork() != 0) return wait(&status) < 0 || status != 0;
    if (!strcmp(mode, "strict")) {
        free(keep(malloc(1)));
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
        work(10);
        syscall(SYS_exit, write(STDOUT_FILENO, "done\n", 5) != 5);
    }
    if (strstr(mode, "thread") || !strcmp(mode, "racing")) {
        run_threads(mode);
    } else {
        if (strcmp(mode, "free") != 0 && strcmp(mode, "after-vfork") != 0) confine(0);
        work(!strcmp(mode, "large") ? 17 : 10);
    }
    if (!strcmp(mode, "timed")) compute();
    kept = malloc(32 << 20);
    if (strcmp(mode, "large") != 0) CHECK(keep(memset(kept, 1, 32 << 20)));
    lose_deep_in_the_stack();
    return write(STDOUT_FILENO, "done\n", 5) != 5;
}
