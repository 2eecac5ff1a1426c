#include "launch/monitor/thread_names.h"

#include "base/os/linux/proc.h"
#include "launch/monitor/sampler.h"

static bool read_name(uint32_t pid, uint32_t tid, char *out, size_t size) {
    char line[64];
    size_t length = proc_read(proc_path((pid_t)pid, "task/%u/comm", tid).text, line, sizeof line);
    if (length) snprintf(out, size, "%.*s", (int)length - 1, line); /* without its last newline */
    return length > 0;
}

static void read_names(struct recording *recording, struct image *image) {
    size_t count;
    const struct thread_record *threads = IMAGE_RECORDS(image, TABLE_THREADS, &count);
    for (uint32_t id = 1; id < count; id++) {
        struct renaming seen = {.thread = id};
        memcpy(seen.recorded, threads[id].name, sizeof seen.recorded);
        if (!threads[id].tid || threads[id].end_ns || threads[id].flags & THREAD_SELF_NAMED ||
            !read_name(recording->pid, threads[id].tid, seen.actual, sizeof seen.actual))
            continue;
        size_t i = 0;
        while (i < recording->renamings.count && recording->renamings.items[i].thread != id) i++;
        if (i < recording->renamings.count)
            recording->renamings.items[i] = seen;
        else if (strncmp(seen.recorded, seen.actual, sizeof seen.actual) != 0)
            VEC_PUSH(recording->renamings, seen);
    }
}

void thread_names_read(struct recordings *recordings) {
    VEC_EACH(recording, recordings->open) {
        struct error ignored;
        struct image *image =
            sampler_knows_pid(recording) && !recording->has_ended
                ? image_open_tables(recording->path, IMAGE_TABLE(TABLE_THREADS), &ignored)
                : NULL;
        if (image && image_is_running(image)) read_names(recording, image);
        image_close(image);
    }
}

void thread_names_add_to_image(const struct recording *recording, struct image *image) {
    size_t count;
    const struct thread_record *old = IMAGE_RECORDS(image, TABLE_THREADS, &count);
    if (!recording->renamings.count || !count || image_process(image)->end != END_UNKNOWN) return;
    struct thread_record *threads = xmemdup(old, count * sizeof *old, count * sizeof *old);
    VEC_EACH(seen, recording->renamings) {
        struct thread_record *thread = &threads[seen->thread < count ? seen->thread : 0];
        /* Otherwise the runtime has learnt of a later name. */
        if (!thread->end_ns && memcmp(thread->name, seen->recorded, sizeof thread->name) == 0)
            memcpy(thread->name, seen->actual, sizeof thread->name);
    }
    image_take_table(image, TABLE_THREADS, sizeof *threads, count, threads);
}
