/* icf.h: identical code folding (ICF), by which a compiler or linker keeps one copy of several
 * functions that have the same code. Each of those functions is called a twin. An address in such
 * code has an answer for each twin, among which the call site's debug information may choose, and a
 * joint answer for when it does not. */
#pragma once
#include "symbols/query.h"
#include "symbols/strings.h"

/* Names the query's aliases, and sets `may_be_shared` if they could be different functions. */
void icf_prepare(struct query *query, struct interned *strings);
/* Call once the units' twins are in the query. Adds those that only symbols tell of, and replaces
 * its answer by the joint one; or leaves it with no twins, if there is only one function. */
void icf_conclude(struct query *query, bool linker_folds, struct interned *strings);
