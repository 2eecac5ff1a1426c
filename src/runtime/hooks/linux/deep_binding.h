/* deep_binding.h: calls from a library that is loaded with RTLD_DEEPBIND, or through dlsym on the C
 * library's handle, which reach that library's functions and not the exported hooks. These are the
 * ones that must not be missed: cairn.h's requests, and those by which a program restricts itself.
 */
#pragma once

/* Before a library is loaded, from inside cairn. */
void deep_binding_prepare(void);
