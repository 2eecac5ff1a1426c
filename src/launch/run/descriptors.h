/* descriptors.h: keeps the launcher's descriptors out of the program's way.
 * All that the launcher opens is close-on-exec, which is how inherited ones are told apart. */
#pragma once

/* Fills closed standard streams, so that no file of ours becomes one. They stay closed for the
 * program. Call before anything is opened. */
void descriptors_reserve_standard(void);
/* Lets go of all that we inherited but standard error, so that the other end of a pipe sees it
 * close when the program closes it. */
void descriptors_release_inherited(void);
