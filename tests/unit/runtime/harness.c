#include "harness.h"

#include <ftw.h>
#include <stdio.h>

#include "runtime/base/settings.h"
#include "runtime/core/builtins.h"
#include "runtime/profile/call_tree.h"
#include "runtime/unwind/modules.h"

/* The only stand-ins: there are no sources, and no events. */
const struct cairn_source *const builtin_sources[] = {NULL};

bool builtin_defaults(char *const *environment) {
    (void)environment;
    return setting_set(SETTING_EVENTS, "NONE");
}

static char folder[4096];

int runtime_start(void **state) {
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/cairn-unit-XXXXXX", temporary ? temporary : "/tmp");
    return mkdtemp(folder) && setenv("CAIRN_OUTPUT", folder, 1) == 0 && cairn_enter() ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int runtime_stop(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

uint64_t random_below(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 24) % limit;
}

void assert_path(cairn_context context, const uintptr_t *addresses, size_t count) {
    assert_int_not_equal(context, CAIRN_NO_CONTEXT);
    for (size_t i = 0; i < count; i++, context = call_tree_parent(context)) {
        if (context == CAIRN_ROOT) fail_msg("the path has %zu frames of %zu", i, count);
        const struct frame_record *frame = call_tree_frame_record(call_tree_frame(context));
        const struct module *module = module_at(addresses[i] - 1);
        uintptr_t address = module->bias + frame->address + (frame->flags & FRAME_RETURN ? 1 : 0);
        if (frame->module != module->id || address != addresses[i])
            fail_msg("frame %zu of %zu is at %#jx, not %#jx", i, count, (uintmax_t)address,
                     (uintmax_t)addresses[i]);
    }
    assert_int_equal(context, CAIRN_ROOT);
}
