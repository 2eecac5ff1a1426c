/* advice.h: how to free a finding's blocks, in the terms of its language and of their allocation.
 */
#pragma once
#include "report/advice.h"

/* LOST: also promises its bytes, if the program's own code can free them. */
finding_adviser advise_lost;
/* NOT FREED and REACHABLE, whose blocks may well be needed to the end. */
finding_adviser advise_kept;
/* For blocks that the program still has, and keeps adding to. The caller frees it. */
char *advice_for_kept_blocks(struct report *report, const struct finding *finding);
