/* How the program's own calls to cairn arrive: through cairn/cairn.h, or by HPCToolkit's names. */
#include "runtime/core/requests.h"

#include <string.h>
#include <unistd.h>

#include "runtime/core/control.h"
#include "runtime/os/os.h"

EXPORTED size_t confstr(int name, char *buffer, size_t size) {
    request_handler *handler = request_handler_for((uint32_t)name - CAIRN_REQUEST_BASE);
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
