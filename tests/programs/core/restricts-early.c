/* restricts-early seccomp|mlockall|both: a library does that from its constructor, which runs
 * before cairn's. The filter refuses mlockall. */
#include "../common/site.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef LIBRARY
int lock_errno;

__attribute__((constructor)) static void restrict_program(int count, char **arguments) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mlockall, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EACCES), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(count == 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (strcmp(arguments[1], "mlockall") != 0)
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) == 0);
    int flags = strcmp(arguments[1], "both") ? MCL_CURRENT | MCL_FUTURE : MCL_CURRENT;
    if (strcmp(arguments[1], "seccomp") != 0 && mlockall(flags) != 0) lock_errno = errno;
}
#else
extern int lock_errno;

int main(void) {
    int failures = 0;
    for (int i = 0; i < 4000; i++) failures += !keep(malloc(1000));
    printf("errno %d, %d mallocs failed\n", lock_errno, failures);
    return 0;
}
#endif
