/* Allocates one block early, and then on enough paths to need megabytes of profile. */
#include "../common/paths.h"

static SITE void early_block(void) { keep(malloc(4321)); }

int main(void) {
    early_block();
    leak_on_every_path(15);
    puts("unharmed");
    return 0;
}
