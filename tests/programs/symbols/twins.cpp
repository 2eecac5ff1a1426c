// Functions with identical code. Each allocates as many times as the comment beside it says.
// With -DOTHER_UNIT this is the program's second file.
#include <stdlib.h>

#define FRAME __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))
extern __attribute__((visibility("hidden"))) void *volatile sink;
extern "C" void far_twin();

#ifdef OTHER_UNIT
void *volatile sink;
static INLINE void far_inner() { sink = malloc(64); } // line of far_inner
FRAME void far_twin() { far_inner(); }                // 3
#else
static INLINE void near_inner() { sink = malloc(64); } // line of near_inner
extern "C" FRAME void near_twin() { near_inner(); }    // 2

static FRAME void local_reader() { sink = malloc(32); } // 4; line of local_reader
static FRAME void local_writer() { sink = malloc(32); } // 5; line of local_writer

template <class Item> FRAME void grow() { sink = malloc(16); } // line of grow

extern "C" void alias_of_single() __attribute__((weak, alias("single")));
extern "C" FRAME void single() { sink = malloc(8); } // 1

void (*volatile some_twin)() = far_twin;
void (*volatile some_growth)() = grow<long>;

#define TIMES(count, call) \
    for (volatile int i = 0; i < (count); i = i + 1) call()

FRAME void by_pointer() {
    TIMES(8, some_twin);
    TIMES(9, some_growth);
    TIMES(1, alias_of_single);
}

int main() {
    TIMES(2, near_twin);
    TIMES(3, far_twin);
    TIMES(4, local_reader);
    TIMES(5, local_writer);
    TIMES(6, grow<int>);
    TIMES(7, grow<unsigned>);
    by_pointer();
}
#endif
