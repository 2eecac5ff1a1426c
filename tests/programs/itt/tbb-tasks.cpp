// Allocates inside a TBB algorithm, with no instrumentation of its own.
#include <tbb/parallel_for.h>

#include "../common/site.h"

SITE static void body() { keep(malloc(1000)); }

int main() {
    tbb::parallel_for(0, 2000, [](int) {
        body();
        usleep(20);
    });
}
