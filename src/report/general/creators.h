/* creators.h: the call paths that started threads. */
#pragma once
#include "report/report.h"

/* Each path once, under the selected threads that it started. */
void creators_print(struct report *report);
