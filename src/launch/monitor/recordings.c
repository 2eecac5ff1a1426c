#include "launch/monitor/recordings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "launch/monitor/sampler.h"
#include "launch/monitor/thread_names.h"
#include "store/writer.h"

enum { MAX_OPEN_FILES = 256, FEW_FILES = 32 };

bool recording_parse_name(const char *name, const char *run, struct recording *recording) {
    if (!text_starts(name, run) || name[strlen(run)] != '.') return false;
    char *end;
    recording->pid = (uint32_t)strtoul(name + strlen(run) + 1, &end, 10);
    if (*end != '.') return false;
    recording->sequence = (uint32_t)strtoul(end + 1, &end, 10);
    return strcmp(end, PROFILE_SUFFIX) == 0;
}

/* Returns how many of our files are there. */
static size_t find_new_files(struct recordings *all) {
    DIR *directory = opendir(all->output->path);
    if (!directory) return 0;
    size_t present = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct recording found = {.fd = -1};
        if (!recording_parse_name(entry->d_name, all->output->run, &found)) continue;
        present++;
        uint32_t id = (uint32_t)all->known.count;
        if (idmap_add(&all->known, idmap_pair(found.pid, found.sequence), id) != id) continue;
        found.path = concat(all->output->path, "/", entry->d_name, NULL);
        if (all->open.count < MAX_OPEN_FILES)
            found.fd = open(found.path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (found.pid == (uint32_t)all->child->pid && found.sequence > all->child_sequence)
            all->child_sequence = found.sequence;
        VEC_PUSH(all->open, found);
    }
    closedir(directory);
    return present;
}

static bool is_childs_last(const struct recordings *all, const struct recording *recording) {
    return recording->pid == (uint32_t)all->child->pid &&
           recording->sequence == all->child_sequence;
}

/* Only a parent learns how a process ended, if a signal ended it. */
static void add_childs_end(const struct recordings *all, struct process_record *process) {
    const struct child *child = all->child;
    if (process->end == END_EXEC) return; /* the status is that of a program that we did not see */
    bool exited = WIFEXITED(child->status);
    process->end = exited ? END_EXIT : END_SIGNAL;
    process->end_code = (uint32_t)(exited ? WEXITSTATUS(child->status) : WTERMSIG(child->status));
    if ((!exited || !process->end_ns) && child->end_ns > process->start_monotonic_ns)
        process->end_ns = child->end_ns - process->start_monotonic_ns;
    /* The kernel's figure may be a descendant's or an earlier image's, if there were any. And
     * the process's own leaves out the memory of the leak scan. */
    if (all->known.count == 1 && !process->resident_peak)
        process->resident_peak = child->resident_peak;
}

static bool was_removed(const struct recording *recording) {
    struct stat status;
    return recording->fd >= 0 && fstat(recording->fd, &status) == 0 && status.st_nlink == 0;
}

static char *readable_path(const struct recording *recording) {
    return was_removed(recording) ? text_format("/proc/self/fd/%d", recording->fd)
                                  : xstrdup(recording->path);
}

bool recordings_are_many(const struct recordings *all) { return all->known.count > FEW_FILES; }

static void compact(struct recordings *all, const struct recording *recording, const char *source) {
    struct error err;
    struct image *image = image_open(source, &err);
    if (!image) return; /* the closing report says what is wrong with it */
    names_want(all->names, image);
    signalled_add(&all->signalled, image);
    struct process_record process = *image_process(image);
    if (is_childs_last(all, recording)) add_childs_end(all, &process);
    bool is_rescue = was_removed(recording);
    if (is_rescue) run_directory_restore(all->output);
    sampler_add_to_image(recording, image);
    thread_names_add_to_image(recording, image);
    bool is_saved = image_compact(image, &process, recording->path, &err);
    if (is_saved) {
        all->rescued += is_rescue;
        sampler_remove_saved(recording);
    } else if (!all->failure.text[0]) {
        all->failure = err;
    }
    if (is_saved && all->loader && recordings_are_many(all) && !is_childs_last(all, recording))
        loader_sum_image(all->loader, image, recording->path);
    else
        image_close(image);
}

static bool has_writer(const struct recording *recording) {
    if (recording->fd >= 0) return writer_watch(recording->fd);
    int fd = image_file_open(recording->path);
    if (fd < 0) return errno != ENOENT;
    bool is_running = writer_watch(fd);
    close(fd);
    return is_running;
}

bool recording_is_running(struct recording *recording) {
    if (recording->has_ended) return false;
    /* In this order, as a file that is blank at first may be running a moment later. */
    if (!recording->has_begun) {
        char *source = readable_path(recording);
        recording->has_begun = !image_file_is_blank(source);
        free(source);
        if (!recording->has_begun) return false;
    }
    recording->has_ended = !has_writer(recording);
    return !recording->has_ended;
}

/* Returns true if there is no more to do for it. */
static bool try_to_finish(struct recordings *all, struct recording *recording) {
    bool is_last_chance = all->child->has_ended;
    /* Making the directory again any sooner could get in the way of the program's `rm -r`. */
    if (!is_last_chance && (is_childs_last(all, recording) || was_removed(recording))) return false;
    if (recording_is_running(recording)) return false;
    if (!recording->has_ended) {
        if (!is_last_chance) return false;
        VEC_PUSH(all->blank,
                 (struct recording){.path = xstrdup(recording->path), .pid = recording->pid});
        return true;
    }
    char *source = readable_path(recording);
    compact(all, recording, source);
    free(source);
    return true;
}

static void forget(struct recording *recording) {
    if (recording->fd >= 0) close(recording->fd);
    free(recording->path);
    sampler_free(recording->sampler);
    VEC_FREE(recording->renamings);
}

static void finish_ended(struct recordings *all) {
    size_t kept = 0;
    VEC_EACH(recording, all->open) {
        if (try_to_finish(all, recording))
            forget(recording);
        else
            all->open.items[kept++] = *recording;
    }
    all->open.count = kept;
}

void recordings_update(struct recordings *all) {
    find_new_files(all);
    finish_ended(all);
}

void recordings_want_names(struct recordings *all) {
    VEC_EACH(recording, all->open) {
        if (!all->child->has_ended && !recording_is_running(recording)) continue;
        struct error err;
        char *source = readable_path(recording);
        struct image *image = image_open_tables(source, NAMES_TABLES, &err);
        if (image) names_want(all->names, image);
        image_close(image);
        free(source);
    }
}

void recordings_finish(struct recordings *all) {
    size_t present = find_new_files(all);
    size_t rescued_before = all->rescued;
    finish_ended(all);
    present += all->rescued - rescued_before;
    all->removed = all->known.count > present ? all->known.count - present : 0;
}

static void read_signals(struct recordings *all, struct recording *recording) {
    struct error err;
    char *source = readable_path(recording);
    struct image *image = image_open(source, &err);
    free(source);
    if (!image) return;
    recording->has_read_signals = true;
    recording->parent_pid = image_process(image)->parent_pid;
    signalled_add(&all->signalled, image);
    image_close(image);
}

bool recordings_have_signalled(struct recordings *all) {
    VEC_EACH(recording, all->open)
        if (!recording->has_read_signals) read_signals(all, recording);
    VEC_EACH(recording, all->open)
        if (signalled_may_include(&all->signalled, recording->pid, recording->parent_pid))
            return true;
    return signalled_any_is_alive(&all->signalled);
}

void recordings_remove_blank(struct recordings *all) {
    VEC_EACH(recording, all->blank) {
        struct stat status;
        if (stat(recording->path, &status) == 0 && image_file_is_blank(recording->path) &&
            signalled_was_killed_at(&all->signalled, recording->pid, status.st_mtime))
            unlink(recording->path);
    }
}

void recordings_free(struct recordings *all) {
    VEC_EACH(recording, all->blank) free(recording->path);
    VEC_FREE(all->blank);
    VEC_EACH(recording, all->open) forget(recording);
    VEC_FREE(all->open);
    idmap_free(&all->known);
    signalled_free(&all->signalled);
    loader_free(all->loader);
}
