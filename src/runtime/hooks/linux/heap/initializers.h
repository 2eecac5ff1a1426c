/* initializers.h: hooks on the calls with which allocators and GLib set themselves up. */
#pragma once

/* Before a library is loaded, inside cairn: makes the hooks reach it, even with RTLD_DEEPBIND. */
void initializers_before_load(void);
