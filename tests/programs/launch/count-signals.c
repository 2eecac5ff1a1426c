/* Prints the number of each signal that it gets, until its input ends. */
#include <errno.h>
#include <signal.h>

#include "../common/site.h"

static void tell(int number) {
    char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0) _exit(1);
}

int main(void) {
    const int caught[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGRTMIN, SIGRTMAX};
    struct sigaction action = {.sa_handler = tell, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++) sigaction(caught[i], &action, NULL);
    keep(malloc(1));
    printf("ready %d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF) continue;
    return 0;
}
