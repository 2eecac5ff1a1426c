/* Every block comes from a wrapper, as in most C programs. */
#include "../common/site.h"

static SITE void *xmalloc(size_t size) {
    void *block = keep(malloc(size));
    CHECK(block);
    return block;
}

static SITE void *obtain(size_t size) { return keep(xmalloc(size)); }
static SITE void load_index(void) { keep(xmalloc(3000000)); }
static SITE void load_names(void) { keep(xmalloc(2000000)); }
static SITE void load_rules(void) { keep(obtain(1000000)); }

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) return puts("nothing to load") < 0;
    load_index();
    load_names();
    load_rules();
}
