/* deep_binding.h: cairn.h's calls from a library that is loaded with RTLD_DEEPBIND, which binds to
 * the C library's confstr and not to the exported hook. */
#pragma once

/* Before a library is loaded, from inside cairn. */
void deep_binding_prepare(void);
