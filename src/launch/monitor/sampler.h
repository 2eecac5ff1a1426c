/* sampler.h: watches a running process from outside, for its resident size and its call paths'
 * live bytes over time. It only reads the profile and /proc, so the program does no work for it. */
#pragma once
#include "launch/monitor/recordings.h"

/* Takes the readings that are due. Those of call paths get about a hundredth of a core in all. */
void sampler_read(struct recordings *recordings);
/* Writes the readings beside each running profile, where they outlast a killed launcher. */
void sampler_save(struct recordings *recordings);
/* Adds the readings to the image that is about to be compacted. */
void sampler_add_to_image(const struct recording *recording, struct image *image);
/* Removes the saved readings, once the compacted file has them. */
void sampler_remove_saved(const struct recording *recording);
/* Whether the readings so far show that the recording's pid means the same process here. */
bool sampler_knows_pid(const struct recording *recording);
void sampler_free(struct sampler *sampler);
