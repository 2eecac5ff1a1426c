/* user_counters.h: the program's own counters, each with a bounded history that keeps its highest
 * value. */
#pragma once
#include "runtime/sources/annotations/names.h"

/* One for each name and domain, which may be NULL. NULL if there is no memory. Context: any. */
struct user_counter *user_counter_of(struct name *name, struct name *domain);
/* Inside cairn. A forked child's counter goes on from its parent's value. */
void user_counter_set(struct user_counter *user_counter, double value);
void user_counter_add(struct user_counter *user_counter, double amount);
