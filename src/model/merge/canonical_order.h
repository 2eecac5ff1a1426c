/* canonical_order.h: the last step of a merge. A loader's ids follow the order of its inputs. Here
 * they come to follow content, so that the same processes always give the same bytes. */
#pragma once
#include "model/load/loader.h"
#include "model/load/merged.h"

/* Gives the tables of a loader that was made with LOAD_FOR_MERGE, and frees the loader. */
struct merged loader_finish_merge(struct loader *loader);
