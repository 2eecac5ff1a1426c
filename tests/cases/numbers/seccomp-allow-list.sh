#!/bin/sh
# The program installs a seccomp filter that kills for any call beyond those of malloc, write and exit, and a few more.
# It must run as it does natively. What it allocates afterwards is counted, or else the count is marked.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

void *volatile sink;

__attribute__((noipa)) void read_settings(void) { sink = malloc(64); }

__attribute__((noipa)) void parse_input(void) { sink = malloc(30); }

static int enter_sandbox(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(read), ALLOW(write), ALLOW(close), ALLOW(brk), ALLOW(mmap), ALLOW(munmap), ALLOW(mremap),
        ALLOW(madvise), ALLOW(mprotect), ALLOW(futex), ALLOW(getrandom), ALLOW(getpid), ALLOW(gettid),
        ALLOW(clock_gettime), ALLOW(rt_sigprocmask), ALLOW(exit_group),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(void) {
    read_settings();
    if (enter_sandbox() != 0) return 1;
    for (int i = 0; i < 1000; i++) parse_input();
    return write(STDOUT_FILENO, "parsed\n", 7) != 7;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
./case > native || fail "this case needs seccomp filters: status $? without cairn"
status=0; { "$cairn" run --quiet -o profile -- ./case > out; } 2> log || status=$?
{ [ $status = 0 ] && cmp -s native out; } || fail "status $status and output '$(cat out)', not 0 and 'parsed'"
before=$(query "report['totals'].get('alloc_count')" profile --function read_settings)
[ "$before" = 1 ] || fail "read_settings has alloc_count $before, not 1"
after=$(query "report['totals'].get('alloc_count')" profile --function parse_input)
marked=$(query "'incomplete' in report['marks'].get('alloc_count', [])" profile)
[ "$after" = 1000 ] || [ "$marked" = True ] || fail "parse_input has alloc_count $after with no mark, not 1000"
