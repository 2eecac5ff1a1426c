/* writer.h: whether a process is still recording into a profile. The file's lock tells, where a
 * mapping keeps it. Elsewhere the header names the process, and the system is asked about it.
 * `fd` is an unfinished profile that has its magic: the writer takes its lock before that. */
#pragma once
#include "base/os.h"
#include "format/profile.h"

/* WRITER_UNKNOWN is a process out of sight, in another container or on another host, which has
 * recorded no end. Nobody writes to a copy of a profile. */
enum os_writer writer_state(int fd);

/* For a launcher, which holds the original file and can see all of its descendants. While the
 * process runs, this locks `fd` for it, so that readers that cannot see it learn that too. */
bool writer_watch(int fd);

/* Each folder under os/ supplies these. */
enum os_writer os_find_writer(const struct profile_writer *writer, int fd, bool is_descendant);
void os_lock_for_writer(int fd, bool locked);
