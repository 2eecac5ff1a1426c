/* suppressed_text.h: what reports, comparisons and exports say of suppressed leaks. */
#pragma once
#include "model/selection.h"

/* "suppressed 100 B lost in 1 block", which the caller frees; NULL if nothing was. */
char *lost_suppressed_text(const struct selection *selection);
