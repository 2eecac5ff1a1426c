/* The loader searches on behalf of the function that called it, so these hooks must jump to the
 * real functions and not call them. The rest of each is in loading.c and patchers.c. */
#include "assembly.inc"

BEGIN(dlopen)
    DETOUR before_dlopen
END(dlopen)

BEGIN(dlmopen)
    DETOUR before_dlmopen
END(dlmopen)

    .hidden hook_dlsym
BEGIN(hook_dlsym)
    DETOUR before_dlsym, 1
END(hook_dlsym)
