// The hooks on wait calls must stay cancellation points, and give the caller what libc gave.
// json: stats threads 1..
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *reap(void *unused) {
    wait(NULL);
    return unused;
}

int main(void) {
    pid_t child = fork();
    while (!child) pause();
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, reap, NULL);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    int status = 12345;
    int early = waitpid(child, &status, WNOHANG);
    printf("cancelled %d, early %d, status %d\n", result == PTHREAD_CANCELED, early, status);
    if (!vfork()) _exit(kill(child, SIGTERM) ? 1 : 7);
    int is_reaped = waitpid(child, &status, 0) == child;
    printf("reaped %d, signal %d\n", is_reaped, WTERMSIG(status));
    wait(&status);
    printf("sender %d\n", WEXITSTATUS(status));
    int none = wait(&status);
    printf("then %d, ECHILD %d\n", none, errno == ECHILD);
    return 0;
}
