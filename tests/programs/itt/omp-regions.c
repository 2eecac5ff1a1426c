/* Runs five OpenMP regions on three threads, with no instrumentation of its own. */
#include "../common/site.h"

SITE static void relax(void) {
#pragma omp parallel num_threads(3)
    keep(malloc(1000));
}

int main(void) {
    for (int i = 0; i < 5; i++) relax();
    return 0;
}
