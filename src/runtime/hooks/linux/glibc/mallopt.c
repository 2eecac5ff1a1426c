/* With M_PERTURB, glibc fills new blocks with a pattern that the program may expect to find. */
#include <malloc.h>

#include "runtime/os/os.h"
#include "runtime/sources/heap/clearing.h"

EXPORTED int mallopt(int parameter, int value) {
    if (parameter == M_PERTURB && value) clearing_notice_pattern();
    return OS_NEXT(mallopt)(parameter, value);
}
