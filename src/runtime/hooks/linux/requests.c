/* How the program's own calls to cairn arrive: through cairn/cairn.h, or by HPCToolkit's names. */
#include "runtime/core/requests.h"

#include <string.h>
#include <unistd.h>

#include "runtime/core/control.h"
#include "runtime/os/os.h"
#include "runtime/sources/annotations/requests.h"

static request_handler *const handlers[] = {
    [CAIRN_REQUEST_PAUSE] = control_request_pause,
    [CAIRN_REQUEST_RESUME] = control_request_resume,
    [CAIRN_REQUEST_IS_ACTIVE] = control_request_is_active,
    [CAIRN_REQUEST_ALLOCATED] = annotations_allocated,
    [CAIRN_REQUEST_FREED] = annotations_freed,
    [CAIRN_REQUEST_FREED_RANGE] = annotations_freed_range,
    [CAIRN_REQUEST_PHASE] = annotations_phase,
    [CAIRN_REQUEST_MARKER] = annotations_marker,
    [CAIRN_REQUEST_SNAPSHOT] = annotations_snapshot,
};

EXPORTED size_t confstr(int name, char *buffer, size_t size) {
    uint32_t number = (uint32_t)name - CAIRN_REQUEST_BASE;
    request_handler *handler = number < COUNT_OF(handlers) ? handlers[number] : NULL;
    uint64_t answer = 0;
    if (!handler || size < sizeof answer) return OS_NEXT(confstr)(name, buffer, size);
    struct request request = {.caller = ARCH_CALLER()};
    memcpy(request.arguments, buffer + sizeof answer,
           smaller(size - sizeof answer, sizeof request.arguments));
    answer = handler(&request);
    memcpy(buffer, &answer, sizeof answer);
    return sizeof answer;
}

/* Fortran compilers append one underscore, or two. */
#define DEFINE_HPCTOOLKIT_CALLS(suffix)                                            \
    EXPORTED void hpctoolkit_sampling_start##suffix(void);                         \
    EXPORTED void hpctoolkit_sampling_stop##suffix(void);                          \
    EXPORTED int hpctoolkit_sampling_is_active##suffix(void);                      \
    void hpctoolkit_sampling_start##suffix(void) { control_request_resume(NULL); } \
    void hpctoolkit_sampling_stop##suffix(void) { control_request_pause(NULL); }   \
    int hpctoolkit_sampling_is_active##suffix(void) { return control_request_is_active(NULL) != 0; }

DEFINE_HPCTOOLKIT_CALLS()
DEFINE_HPCTOOLKIT_CALLS(_)
DEFINE_HPCTOOLKIT_CALLS(__)
