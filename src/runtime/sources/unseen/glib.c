/* Before 2.76, GLib cuts small objects from large blocks, in which a lost object goes on pointing
 * to what it held. It uses malloc for each if G_SLICE says so, or under Valgrind. */
#include <string.h>

#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/unseen/detect.h"

/* The name is a constant of whoever asks. A copy that is linked statically may export nothing. */
static bool is_glibs(const char *name) {
    os_module module = os_module_at((uintptr_t)name);
    return module && (os_module_function(module, "g_slice_alloc") ||
                      os_module_holds_text(module, name, "GSlice: MemChecker"));
}

const char *glib_default_setting(const char *name) {
    if (strcmp(name, "G_SLICE") != 0 || !cairn_enter()) return NULL;
    bool uses_malloc = heap.group && !sampling_is_on() && is_glibs(name);
    cairn_leave();
    return uses_malloc ? "always-malloc" : NULL;
}
