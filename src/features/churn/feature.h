/* feature.h: the findings about allocations that need not be made: CHURN for short-lived blocks,
 * and REGROW for buffers that grow by copying. Their figures come from lifetimes/. */
#pragma once
#include "report/feature.h"

finder churn_find, regrow_find;
