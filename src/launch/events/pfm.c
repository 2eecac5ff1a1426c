#include "launch/events/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/alloc.h"
#include "base/text.h"

#define FUNCTIONS(X)             \
    X(pfm_initialize)            \
    X(pfm_strerror)              \
    X(pfm_get_os_event_encoding) \
    X(pfm_get_pmu_info)          \
    X(pfm_get_event_next)        \
    X(pfm_get_event_info)        \
    X(pfm_get_event_attr_info)

#define AS_FIELD(name) __typeof__(name) *(name);
#define LOOK_UP(name) is_ready = is_ready && (library.name = dlsym(handle, #name));

static struct { FUNCTIONS(AS_FIELD) } library;

static bool load(void) {
    static bool has_tried;
    static bool is_ready;
    if (has_tried) return is_ready;
    has_tried = true;
    void *handle = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
    is_ready = handle != NULL;
    FUNCTIONS(LOOK_UP)
    is_ready = is_ready && library.pfm_initialize() == PFM_SUCCESS;
    return is_ready;
}

enum pfm_answer pfm_encode(const char *name, struct perf_encoding *out, const char **why) {
    if (!load()) return PFM_ABSENT;
    struct perf_event_attr attributes = {0};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    int result = library.pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (result == PFM_ERR_NOTFOUND) return PFM_UNKNOWN;
    *why = library.pfm_strerror(result);
    if (result != PFM_SUCCESS) return PFM_MALFORMED;
    *out = (struct perf_encoding){.type = attributes.type,
                                  .config = attributes.config,
                                  .config1 = attributes.config1,
                                  .config2 = attributes.config2,
                                  .flags = (attributes.exclude_user ? 0 : PERF_IN_USER) |
                                           (attributes.exclude_kernel ? 0 : PERF_IN_KERNEL) |
                                           (uint32_t)attributes.precise_ip << PERF_PRECISION_SHIFT};
    return PFM_FOUND;
}

static char *masks_of(const pfm_event_info_t *event) {
    char *masks = xstrdup("");
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (library.pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            text_append(&masks, "%s:%s", *masks ? " " : "", mask.name);
    }
    return masks;
}

bool pfm_each_event(void (*visit)(void *context, const char *unit, const char *name,
                                  const char *summary, const char *masks),
                    void *context) {
    if (!load()) return false;
    for (int number = 0; number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (library.pfm_get_pmu_info((pfm_pmu_t)number, &unit) != PFM_SUCCESS || !unit.is_present)
            continue;
        for (int i = unit.first_event; i != -1; i = library.pfm_get_event_next(i)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (library.pfm_get_event_info(i, PFM_OS_NONE, &event) != PFM_SUCCESS) continue;
            char *masks = masks_of(&event);
            visit(context, unit.name, event.name, event.desc ? event.desc : "", masks);
            free(masks);
        }
    }
    return true;
}
