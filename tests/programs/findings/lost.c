/* lost WAY [fixed]: loses blocks in one way. With `fixed`, it does as cairn's advice says. */
#include <dirent.h>
#include <regex.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline))
enum { TIMES = 200 };

struct node {
    struct node *next;
    char *name;
};

static bool fixed;
static void *volatile seen;

FRAME static void plain(void) {
    seen = malloc(1000);
    if (fixed) free(seen);
}

FRAME static void copied(void) {
    seen = strdup("a line of text that nobody frees");
    if (fixed) free(seen);
}

FRAME static void owner(void) {
    struct node *node = seen = calloc(1, sizeof *node);
    node->name = malloc(5000);
    if (!fixed) return;
    free(node->name);
    free(node);
}

FRAME static void list(void) {
    struct node *head = NULL;
    for (volatile int i = 0; i < 20; i++) {
        struct node *node = seen = calloc(1, sizeof *node);
        node->next = head;
        head = node;
    }
    for (struct node *next; fixed && head; head = next) {
        next = head->next;
        free(head);
    }
}

FRAME static void directory(void) {
    seen = opendir(".");
    if (fixed) closedir(seen);
}

FRAME static void pattern(void) {
    regex_t compiled;
    if (regcomp(&compiled, "a(b|c)*d", REG_EXTENDED)) abort();
    if (fixed) regfree(&compiled);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"plain", plain}, {"copied", copied},       {"owner", owner},
                {"list", list},   {"directory", directory}, {"pattern", pattern}};
    fixed = argc > 2;
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++)
        for (int i = 0; i < TIMES && strcmp(argv[1], ways[way].name) == 0; i++) ways[way].run();
    seen = NULL;
}
