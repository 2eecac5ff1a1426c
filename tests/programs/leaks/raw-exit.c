/* raw-exit WAY: loses 777 bytes, and exits with 3 without the C library's exit. */
#include <string.h>
#include <sys/syscall.h>

#include "../common/site.h"

SITE static void lose(void) {
    char padding[16 << 10];
    keep(padding);
    keep(malloc(777));
}

__attribute__((weak)) void __lsan_do_leak_check(void);

static void exit_unseen(void) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(3));
#else
    __asm__ volatile("mov x0, 3; mov x8, %0; svc 0" : : "i"(SYS_exit_group));
#endif
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    void *volatile held = malloc(500);
    lose();
    if (!strcmp(arguments[1], "group")) syscall(SYS_exit_group, 3);
    if (!strcmp(arguments[1], "thread")) syscall(SYS_exit, 3);
    if (!strcmp(arguments[1], "checked")) __lsan_do_leak_check();
    exit_unseen();
    return held != NULL;
}
