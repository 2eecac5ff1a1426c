// Becomes nobody, as servers do, then needs a larger profile and forks a worker that may not create
// one. The first must still be recorded, and the second counted, with the remedy.
// needs: root, as only root can change its user
// expect: leak_on_every_path alloc_count 8192
// json: stats children_unrecorded 1
// warns: chmod
#include "children.h"
#include "paths.h"

int main(void) {
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    leak_on_every_path(13);
    pid_t child = fork();
    if (child == 0) _exit(!keep(malloc(10)));
    expect_success(child);
}
