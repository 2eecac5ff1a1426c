/* churn CASE: short-lived blocks. With ADVISED, each case does as test_churn.py expects it to be
 * told, and ADVISED is the size that it was given. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE __attribute__((noinline)) static

enum { ROUNDS = 20000, LARGE = 100000, NODES = 50 };

SITE void use(const void *block) { __asm__ volatile("" : : "r"(block) : "memory"); }

SITE void small(size_t size) {
#ifdef ADVISED
    char block[ADVISED];
    if (size > sizeof block) abort();
    use(block);
#else
    char *block = malloc(size); /* small */
    use(block);
    free(block);
#endif
}

SITE void large(void) {
#ifdef ADVISED
    static char *block;
    if (!block) block = malloc(LARGE);
    use(block);
#else
    char *block = malloc(LARGE); /* large */
    use(block);
    free(block);
#endif
}

SITE char *make_key(char *key, int id) {
    if (!key) key = malloc(32); /* returned */
    snprintf(key, 32, "user:%d", id);
    return key;
}

SITE void look_up(int id) {
#ifdef ADVISED
    char key[ADVISED];
    use(make_key(key, id));
#else
    char *key = make_key(NULL, id);
    use(key);
    free(key);
#endif
    use(NULL);
}

SITE void formatted(int id) {
#ifdef ADVISED
    char text[ADVISED];
    if (snprintf(text, sizeof text, "user:%d", id) >= (int)sizeof text) abort();
    use(text);
#else
    char *text;
    if (asprintf(&text, "user:%d", id) < 0) abort(); /* formatted */
    use(text);
    free(text);
#endif
}

/* Many are alive together, so one buffer cannot stand in for them. */
SITE void list(void) {
    void **head = NULL;
    for (int i = 0; i < NODES; i++) {
        void **node = malloc(24); /* list */
        *node = head;
        use(head = node);
    }
    for (void **next; head; head = next) {
        next = *head;
        free(head);
    }
}

/* The block outlasts the call, so the stack is no place for it. */
SITE void replaced(void) {
    static char *latest;
    free(latest);
    latest = malloc(64); /* replaced */
    use(latest);
}

SITE void library(void) {
    FILE *file = fopen("/dev/null", "r"); /* library */
    use(file);
    fclose(file);
}

int main(int argc, char **argv) {
    for (int i = 0; argc == 2 && i < ROUNDS; i++) {
        if (!strcmp(argv[1], "small")) small(100 + (size_t)i % 100);
        if (!strcmp(argv[1], "large")) large();
        if (!strcmp(argv[1], "returned")) look_up(i);
        if (!strcmp(argv[1], "formatted")) formatted(i);
        if (!strcmp(argv[1], "list") && i % NODES == 0) list();
        if (!strcmp(argv[1], "replaced")) replaced();
        if (!strcmp(argv[1], "library")) library();
    }
    return 0;
}
