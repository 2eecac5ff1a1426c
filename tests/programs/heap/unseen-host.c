/* Usage: unseen-host HOW LIBRARY FUNCTION [ENDING]. Opens a library and calls FUNCTION(10000) a
 * hundred times, unless it is "-". With LINKED defined, calls that function instead. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void *allocate(size_t size);
static void *volatile sink;

static void *open_library(const char *how, const char *path) {
    if (strcmp(how, "namespace") == 0) return dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    if (strcmp(how, "base") == 0) return dlmopen(LM_ID_BASE, path, RTLD_NOW);
    return dlopen(path, strcmp(how, "deep") == 0 ? RTLD_NOW | RTLD_DEEPBIND : RTLD_LAZY);
}

int main(int count, char **words) {
    const char *ending = count > 4 ? words[4] : "";
#ifdef LINKED
    allocate LINKED, *function = LINKED;
    void *library = NULL;
    (void)open_library;
#else
    void *library = open_library(words[1], words[2]);
    if (!library) return puts("not opened") < 0;
    allocate *function = (allocate *)dlsym(library, words[3]);
#endif
    if (strcmp(ending, "fork") == 0 && fork()) return wait(NULL) < 0;
    for (int i = 0; i < 100 && strcmp(words[3], "-") != 0; i++) sink = function(10000);
    sink = NULL;
    puts("done");
    fflush(stdout);
    if (strcmp(ending, "close") == 0) dlclose(library);
    if (strcmp(ending, "kill") == 0) raise(SIGKILL);
    return 0;
}
