#include <sys/auxv.h>

#include "runtime/os/linux/syscall.h"

/* From the kernel's headers, which on older systems lack them. */
enum { HAS_MEMORY_TAGS = 1 << 18, SET_CONTROL = 55, GET_CONTROL = 56, CHECK_MODES = 3 << 1 };

long arch_suspend_tag_checks(void) {
    long control = getauxval(AT_HWCAP2) & HAS_MEMORY_TAGS ? SYSCALL(prctl, GET_CONTROL) : 0;
    if (control < 0 || !(control & CHECK_MODES)) return 0;
    SYSCALL(prctl, SET_CONTROL, control & ~CHECK_MODES);
    return control;
}

void arch_resume_tag_checks(long control) {
    if (control) SYSCALL(prctl, SET_CONTROL, control);
}
