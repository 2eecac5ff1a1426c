/* A filter cannot be read, so the calls are tried in a child, which it may kill. */
#include "launch/run/seccomp_probe.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"
#include "format/uncommon_calls.h"
#include "launch/subprocess.h"

static const long uncommon[] = UNCOMMON_CALLS;

/* With these arguments, each of them fails or does nothing. */
static void try_calls(void *chosen) {
    for (size_t i = 0; i < COUNT_OF(uncommon); i++)
        if (*(const unsigned *)chosen >> i & 1) syscall(uncommon[i], 0L, 0L, 0L, 0L, 0L, 0L);
}

static bool survives(unsigned chosen) {
    struct error ignored;
    return subprocess_run(try_calls, &chosen, sizeof chosen, &ignored) == SUBPROCESS_ANSWERED;
}

static unsigned find_safe_calls(void) {
    unsigned safe = (1U << COUNT_OF(uncommon)) - 1;
    if (survives(safe)) return safe;
    for (size_t i = 0; i < COUNT_OF(uncommon); i++)
        if (!survives(1U << i)) safe &= ~(1U << i);
    return safe;
}

void seccomp_probe_announce(environment *variables) {
    if (prctl(PR_GET_SECCOMP) == 0) return;
    char *value = text_format("%u", find_safe_calls());
    environment_set(variables, SETTING_SAFE_CALLS, value);
    free(value);
}
