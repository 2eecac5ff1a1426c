/* binds-deeply LIBRARY ARGUMENTS...: loads the library with RTLD_DEEPBIND, and runs its main.
 * With -DWRAPPER, it is a library that wraps prctl. With -DBY_HANDLE, it is an object for the
 * linker's --wrap=prctl, which takes the function from libc's own handle. */
#include "../common/site.h"
#include <dlfcn.h>

#ifdef WRAPPER
int prctl(int option, long a, long b, long c, long d) {
    __typeof__(prctl) *next = dlsym(RTLD_NEXT, "prctl");
    return next(option, a, b, c, d);
}
#elif defined(BY_HANDLE)
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __wrap_prctl(int option, long a, long b, long c, long d) {
    __typeof__(__wrap_prctl) *libcs = dlsym(dlopen("libc.so.6", RTLD_NOW), "prctl");
    return libcs(option, a, b, c, d);
}
#else
#include <sys/prctl.h>

int main(int count, char **arguments) {
    CHECK(count >= 2);
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_DEEPBIND);
    CHECK(library && prctl(PR_GET_DUMPABLE, 0, 0, 0, 0) >= 0);
    int (*run)(int, char **) = dlsym(library, "main");
    return run(count - 1, arguments + 1);
}
#endif
