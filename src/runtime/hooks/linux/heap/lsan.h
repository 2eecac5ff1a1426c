/* lsan.h: LeakSanitizer's interface, as programs call it. */
#pragma once

/* From the constructor. With CAIRN_LSAN=0, makes it as if the runtime did not export the names. */
void lsan_hide_if_asked(void);
