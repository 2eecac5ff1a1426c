#include "features/churn/feature.h"

const struct feature feature_churn = {
    .findings = {{"REGROW", regrow_find, .style = STYLE_CYAN, .subject = SUBJECT_ALLOCATIONS,
                  .joined_as = "", .advice = "reserve its final size before filling it",
                  .meaning = "A buffer here was replaced by a larger one whenever it filled up. "
                             "Each step costs an allocation, and usually a copy of the contents."},
                 {"CHURN", churn_find, .style = STYLE_CYAN, .subject = SUBJECT_ALLOCATIONS,
                  .joined_as = "", .advice = "allocate once, outside the loop, and reuse it",
                  .meaning = "These blocks were freed soon after they were allocated, so they cost "
                             "time but little memory."}},
};
