/* kept_files.h: the two files of /proc that a leak scan needs, held open by a process that leaves
 * /proc behind. Neither is a directory, so they give no way out of its new root. Context: any. */
#pragma once

/* Around a change of root. The second closes them again if they can still be opened by name. */
void kept_files_open(void);
void kept_files_close_if_needless(void);
/* The descriptor that stands for a path under /proc/self or /proc/thread-self, or a negative one.
 * It is shared, so read it with pread and do not close it. */
long kept_file(const char *path);
