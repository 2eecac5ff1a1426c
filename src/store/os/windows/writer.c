#include "store/writer.h"

/* Only a process on Linux names itself in the header. */
enum os_writer os_find_writer(const struct profile_writer *writer, int fd, bool is_descendant) {
    (void)writer, (void)fd, (void)is_descendant;
    return WRITER_GONE;
}

void os_lock_for_writer(int fd, bool locked) { (void)fd, (void)locked; }
