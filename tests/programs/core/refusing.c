/* refusing CALL[,CALL...] COMMAND...: runs the command with those system calls failing with EPERM,
 * as they do in a container; or with "kill" in the list, killing, as they do under systemd. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../common/site.h"

static unsigned action = SECCOMP_RET_ERRNO | EPERM;

static void refuse(unsigned number) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

int main(int count, char **words) {
    CHECK(count > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (strstr(words[1], "kill")) action = SECCOMP_RET_KILL_PROCESS;
    if (strstr(words[1], "perf_event_open")) refuse(SYS_perf_event_open);
    if (strstr(words[1], "move_pages")) refuse(SYS_move_pages);
    if (strstr(words[1], "get_mempolicy")) refuse(SYS_get_mempolicy);
    CHECK(execvp(words[2], words + 2) == 0);
}
