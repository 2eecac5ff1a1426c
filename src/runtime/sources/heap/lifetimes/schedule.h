/* schedule.h: which of a site's blocks are timed.
 *
 * A site's allocations are numbered from 0. At level n, one is drawn from each run of 2^n, so the
 * sample is spread evenly and yet follows no period. The draw is a hash, and so the same in equal
 * runs, and whatever is drawn at one level is also drawn at those below.
 *
 * A process's first few thousand blocks are all timed. After that, each doubling of a site's count
 * gets the same number of samples, so a rare site is known as well as a hot one. To bound the cost
 * of many sites, the level of a doubling also rises with the samples that all sites have taken in
 * it. Large blocks have allowances of their own.
 *
 * Context: any. The allowances are shared, and an update that a race loses does no harm. */
#pragma once
#include "runtime/profile/sites.h"

void schedule_start(void);
unsigned schedule_level(uint64_t ordinal, uint64_t size);
/* Blocks that stay alive keep their timers. As those run short, a site with `alive` blocks needs
 * this level as well, so that some are left for the sites that give them back. */
unsigned schedule_level_for_timer(uint64_t alive);
/* Whether an allocation that is drawn at level `from` is also drawn at level `to`. */
bool schedule_draws(site_id site, uint64_t ordinal, unsigned from, unsigned to);
/* How many allocations after this one the next is to be looked at. *level becomes the level at
 * which that one is known to be drawn. */
uint16_t schedule_distance(site_id site, uint64_t ordinal, uint64_t size, uint8_t *level);
void schedule_spend(site_id site, uint64_t ordinal, uint64_t size);

/* Called after so many allocations of a thread, so that a long run goes on being sampled. */
enum { SCHEDULE_REFILL_INTERVAL = 1 << 20 };
void schedule_refill(void);
