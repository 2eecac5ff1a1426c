/* For the page's tests: a line for each of several kinds of finding. Build it without optimisation.
 *   page-kinds [hot]    with `hot`, it also computes for a while */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void *volatile passing;

static void format_numbers(void) {
    char text[512];
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < 100; i++) snprintf(text, sizeof text, "%f", 1e300 / (i + 1));
}

int main(int argc, char **argv) {
    (void)argv;
    int null = open("/dev/null", O_WRONLY);
    static char output[2 << 20];
    if (write(null, output, sizeof output) < 0) return 1;
    for (int i = 0; i < 5000; i++) free(passing = malloc(64));
    for (int i = 0; i < 12000; i++)
        munmap(mmap(NULL, 65536, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0), 65536);
    passing = mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (argc > 1) format_numbers();
    return 0;
}
