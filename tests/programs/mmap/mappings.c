/* Maps, unmaps and moves pages at random inside a reserved area, from four functions, and prints
 * what each mapped and lost, going by a plain table of each page's owner. */
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../common/site.h"

enum { PAGES = 2048, PAGE = 4096, OWNERS = 5, MOVER = 4 };
enum { FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED };

static char *area;
static int owners[PAGES];
static size_t mapped[OWNERS], unmapped[OWNERS];

#define MAPPER(name)                                                                  \
    SITE void name(size_t page, size_t size) {                                        \
        CHECK(mmap(area + page * PAGE, size, PROT_READ, FLAGS, -1, 0) != MAP_FAILED); \
    }
MAPPER(first)
MAPPER(second)
MAPPER(third)

SITE void mover(size_t from, size_t to, size_t pages) {
    CHECK(mremap(area + from * PAGE, PAGE, pages * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                 area + to * PAGE) != MAP_FAILED);
}

static void give(size_t page, size_t pages, int owner) {
    for (size_t i = page; i < page + pages; i++) {
        unmapped[owners[i]] += PAGE;
        mapped[owners[i] = owner] += PAGE;
    }
}

/* Behind cairn's back, so that nothing else is put in the hole. */
static void reserve(char *start, size_t pages, int flags) {
    char *got = (char *)syscall(SYS_mmap, start, pages * PAGE, PROT_NONE, flags, -1, 0);
    if (!area) area = got;
}

static void step(void) {
    size_t pages = 1 + (size_t)rand() % (rand() % 8 ? 6 : 60);
    size_t page = (size_t)rand() % (PAGES - pages);
    size_t from = (size_t)rand() % PAGES;
    size_t size = pages * PAGE - (size_t)rand() % PAGE;
    int owner = rand() % OWNERS;
    if (owner == MOVER) {
        if (!owners[from] || from - page < pages) return;
        mover(from, page, pages);
        reserve(area + from * PAGE, 1, FLAGS);
        give(from, 1, 0);
    } else if (owner) {
        (owner == 1 ? first : owner == 2 ? second : third)(page, size);
    } else {
        CHECK(munmap(area + from * PAGE + 1, size) == -1 && munmap(area + page * PAGE, size) == 0);
        reserve(area + page * PAGE, pages, FLAGS);
    }
    give(page, pages, owner);
}

int main(int count, char **words) {
    static const char *const names[] = {NULL, "first", "second", "third", "mover"};
    CHECK(count == 2);
    srand((unsigned)atoi(words[1]));
    reserve(NULL, PAGES, FLAGS & ~MAP_FIXED);
    for (int i = 0; i < 20000; i++) step();
    free(keep(malloc(64 << 20)));
    if (!fork()) _exit(munmap(area, (size_t)PAGES * PAGE));
    wait(NULL);
    for (int i = 1; i < OWNERS; i++) printf("%s %zu %zu\n", names[i], mapped[i], unmapped[i]);
    return 0;
}
