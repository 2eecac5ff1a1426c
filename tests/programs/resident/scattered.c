/* scattered NODES GAP MAPPED_MIB [trim|kill|wait]: frees a buffer of GAP bytes between every two
 * small nodes, and maps some memory directly. Prints the kernel's figures as "key bytes" lines. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "../common/site.h"

struct node {
    struct node *next;
    void *buffer;
    char payload[16];
};

struct node *nodes;

SITE static void *temporary_buffer(size_t size) { return memset(keep(malloc(size)), 1, size); }
SITE static struct node *index_node(void) { return keep(malloc(sizeof(struct node))); }

SITE static void map_cache(size_t size) {
    void *start = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    keep(memset(start, 1, size));
}

/* From the page tables: the counters behind statm lag. */
static long resident(void) {
    char text[2048] = {0};
    int fd = open("/proc/self/smaps_rollup", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strtol(strstr(text, "Rss:") + 4, NULL, 10) * 1024;
}

int main(int count, char **arguments) {
    CHECK(count >= 4 && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    setvbuf(stdout, NULL, _IONBF, 0);
    const char *ending = count > 4 ? arguments[4] : "";
    for (long i = strtol(arguments[1], NULL, 10); i > 0; i--) {
        void *buffer = temporary_buffer(strtoul(arguments[2], NULL, 10));
        struct node *node = index_node();
        *node = (struct node){nodes, buffer, ""};
        nodes = node;
    }
    size_t mapped = strtoul(arguments[3], NULL, 10) << 20;
    if (mapped) map_cache(mapped);
    for (struct node *node = nodes; node; node = node->next) free(node->buffer);
    long before = resident();
    printf("resident %ld\n", before);
    if (strcmp(ending, "trim") == 0) {
        malloc_trim(0);
        printf("trimmed %ld\n", before - resident());
    } else if (strcmp(ending, "kill") == 0) {
        usleep(1200000);
        free(keep(malloc(1 << 20)));
        raise(SIGKILL);
    } else if (strcmp(ending, "wait") == 0) {
        pause();
    }
    return 0;
}
