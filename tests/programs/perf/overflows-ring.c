/* Takes many page faults while every signal is blocked behind the C library's back. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../common/site.h"

static void set_mask(unsigned long mask) {
#ifdef __x86_64__
    long result = SYS_rt_sigprocmask;
    register long size __asm__("r10") = sizeof mask;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(SIG_SETMASK), "S"(&mask), "d"(0), "r"(size)
                     : "rcx", "r11", "memory");
#else
    register long how __asm__("x0") = SIG_SETMASK, set __asm__("x1") = (long)&mask;
    register long old __asm__("x2") = 0, size __asm__("x3") = sizeof mask;
    register long number __asm__("x8") = SYS_rt_sigprocmask;
    __asm__ volatile("svc 0" : "+r"(how) : "r"(set), "r"(old), "r"(size), "r"(number) : "memory");
#endif
}

static void fault(size_t pages) {
    size_t size = pages * (size_t)getpagesize();
    char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    keep(memset(memory, 1, size));
}

int main(void) {
    free(keep(malloc(1000)));
    set_mask(~0UL);
    fault(3000);
    set_mask(0);
    fault(10);
    return 0;
}
