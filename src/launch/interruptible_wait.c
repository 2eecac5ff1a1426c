#include "launch/interruptible_wait.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

static sigset_t requests;

bool wait_continues(struct wait wait) {
    enum { SHORTEST_US = 2000, PART_OF_AGE = 20 };
    uint64_t age = clock_now() - wait.start_ns;
    if (age >= wait.limit_ns) return false;
    usleep(SHORTEST_US + age / 1000 / PART_OF_AGE);
    return true;
}

bool wait_is_told_to_stop(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}

void wait_begin(void) {
    static const int ends[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&requests);
    for (unsigned i = 0; i < sizeof ends / sizeof *ends; i++) {
        struct sigaction action;
        /* nohup is honoured. A script's background job ignores SIGINT, but may be sent one. */
        if (ends[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&requests, ends[i]);
    }
    pthread_sigmask(SIG_BLOCK, &requests, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool wait_until(uint64_t deadline_ns) {
    for (uint64_t now = clock_now();;) {
        struct timespec rest = clock_timespec(deadline_ns > now ? deadline_ns - now : 0);
        if (sigtimedwait(&requests, NULL, &rest) > 0) return false;
        if ((now = clock_now()) >= deadline_ns) return true;
    }
}
