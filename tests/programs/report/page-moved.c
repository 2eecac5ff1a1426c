/* For the page's tests of comparisons. Three callers share one function that loses memory.
 *   page-moved A B C    each loses that many blocks */
#include <stdlib.h>

static void *volatile passing;

static void make_node(void) { passing = malloc(1000); }

static void from_reader(int count) {
    while (count--) make_node();
}

static void from_writer(int count) {
    while (count--) make_node();
}

static void from_cache(int count) {
    while (count--) make_node();
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    free(passing = malloc(1 << 20)); /* the peak, whatever is lost */
    from_reader(atoi(argv[1]));
    from_writer(atoi(argv[2]));
    from_cache(atoi(argv[3]));
    passing = NULL;
    return 0;
}
