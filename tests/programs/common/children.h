/* children.h: waiting for a child that must succeed. */
#pragma once
#include "site.h"
#include <sys/wait.h>

static inline void expect_success(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
