/* sort.h: a Shell sort, which needs no memory and little stack. */
#pragma once
#include "runtime/util/compiler.h"

/* In rising order of a field. */
#define SORT_BY(items, count, field)                                                      \
    for (size_t gap = (count); gap > 1;) {                                                \
        gap = gap < 5 ? 1 : gap * 5 / 11;                                                 \
        for (size_t from = gap; from < (count); from++) {                                 \
            __typeof__(*(items)) item = (items)[from];                                    \
            size_t place = from;                                                          \
            for (; place >= gap && (items)[place - gap].field > item.field; place -= gap) \
                (items)[place] = (items)[place - gap];                                    \
            (items)[place] = item;                                                        \
        }                                                                                 \
    }
