/* carried_rules.h: copies into the profile the rules that LeakSanitizer would apply here. */
#pragma once
#include <stdbool.h>

/* At start-up, under the lock, and again in a forked child. */
void carried_rules_start(void);
/* After a scan, with no lock held, as it calls the program. It records once, and keeps errno. */
void carried_rules_record(bool has_losses);
