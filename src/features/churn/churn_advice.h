/* churn_advice.h: what would spare a place its short-lived blocks, in the terms of its language. */
#pragma once
#include "features/churn/blocks.h"
#include "report/findings.h"

/* Sets the finding's advice, and its saving if that is known. */
void churn_advise(const struct churn *churn, const struct blocks *blocks, struct finding *finding);
