/* child_environment.h: the environment for a program that this one starts, so that it is profiled
 * too. Context: possibly a child of vfork, so these change nothing but the memory that they are
 * given, the counters, and the thread's place in its random numbers. */
#pragma once
#include "format/counters.h"
#include "format/runtimes.h"
#include "runtime/util/compiler.h"

struct child_environment {
    char *const *given;
    enum libc_kind libc; /* the program's */
    bool drops_runtime;  /* the loader would complain of it, on the program's standard error */
    bool is_unprofiled;
    enum counter reason;
    uint64_t stream; /* for SETTING_STREAM, or 0 */
    size_t words;    /* what child_environment_build needs; 0 if `given` will do */
};

/* `file` is relative to the descriptor `directory`, and with `search` is looked for on PATH. */
struct child_environment child_environment_plan(int directory, const char *file, bool search,
                                                char *const *given);
char *const *child_environment_build(const struct child_environment *plan, char **words);
/* Applies to `given` what setenv and unsetenv have since done to the environment made from it. */
void child_environment_carry_changes_back(char **given, char *const *made);
/* Counts a program that goes unprofiled: 1 before it is started, and -1 if that failed. */
void child_environment_count(const struct child_environment *plan, int amount);
