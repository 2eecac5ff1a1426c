#!/bin/sh
# A plugin in a namespace of its own loses 1,000,000 bytes. The check may fail or be undecided, but
# blocks that went unseen must never let it pass.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > plugin.c <<'END'
#include <stdlib.h>
void *volatile sink;
void plugin_work(void) {
    for (int i = 0; i < 100; i++) sink = malloc(10000);
    sink = NULL;
}
END
cat > case.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
int main(void) {
    void *plugin = dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW);
    if (!plugin) return 1;
    ((void (*)(void))dlsym(plugin, "plugin_work"))();
    return 0;
}
END
cc -O2 -g -shared -fPIC plugin.c -o plugin.so
cc -O2 -g case.c -o case -ldl
status=0; "$cairn" run --quiet --check -o profile -- ./case 2> out || status=$?
[ $status = 23 ] || fail "status $status, not 23"
