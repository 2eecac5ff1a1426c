/* Computes, sleeps and computes again, for 100 ms each. */
#include "../common/burn.h"

SITE void first_act(void) { burn(100); }
SITE void interval(void) { CHECK(usleep(100000) == 0); }
SITE void second_act(void) { burn(100), keep(NULL); }

int main(void) {
    first_act();
    interval();
    second_act();
    return 0;
}
