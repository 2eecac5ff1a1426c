/* Leaks, runs its argument as a shell command if there is one, and leaks again. */
#include "../common/site.h"

SITE void leak_before(void) { keep(malloc(1000)); }
SITE void leak_after(void) { keep(malloc(234)); }

int main(int argc, char **argv) {
    leak_before();
    CHECK(argc < 2 || system(argv[1]) == 0); /* NOLINT(cert-env33-c) */
    leak_after();
    return 0;
}
