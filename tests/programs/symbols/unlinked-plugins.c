// Loads plugins that no path leads to. With -DPLUGIN=NAME this is such a plugin.
// Usage: unlinked-plugins open|closed|deleted|locked PLUGIN...; then it runs $AFTERWARDS.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#ifdef PLUGIN
static void *volatile sink;
static inline __attribute__((always_inline)) void reserve(void) { sink = malloc(4000); }
static __attribute__((noinline)) void PLUGIN(void) { reserve(); }
void plugin_start(void) {
    PLUGIN();
    free(sink);
}
#else
static long locked_kib(void) {
    char line[256];
    long kib = 0;
    FILE *maps = fopen("/proc/self/smaps", "r");
    for (long size = 0; fgets(line, sizeof line, maps);) {
        if (strncmp(line, "Size:", 5) == 0) size = atol(line + 5);
        if (strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " lo")) kib += size;
    }
    fclose(maps);
    return kib;
}

static int run(const char *way, const char *file, int number) {
    char path[64];
    snprintf(path, sizeof path, "./unpacked-%d.so", number);
    int is_file = strcmp(way, "deleted") == 0;
    int copy = is_file ? creat(path, 0700) : memfd_create("plugin", 0);
    if (sendfile(copy, open(file, O_RDONLY), NULL, 1 << 30) <= 0) return 1;
    if (!is_file) snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin) return 2;
    if (is_file) unlink(path);
    /* Another file takes the number, which also keeps the loader from seeing one name twice. */
    if (strcmp(way, "open") != 0) dup2(memfd_create("plugin", 0), copy);
    Dl_info place;
    void (*start)(void) = (void (*)(void))dlsym(plugin, "plugin_start");
    if (!dladdr((void *)start, &place)) return 3;
    if (strcmp(way, "locked") == 0 && mlock(place.dli_fbase, 1) != 0) return 4;
    long locked = locked_kib();
    start();
    return locked != locked_kib() || memcmp(place.dli_fbase, "\177ELF", 4) != 0 ? 5 : 0;
}

int main(int count, char **words) {
    int status = 0;
    for (int i = 2; i < count && !status; i++) status = run(words[1], words[i], i);
    return status ? status : getenv("AFTERWARDS") ? system(getenv("AFTERWARDS")) != 0 : 0;
}
#endif
