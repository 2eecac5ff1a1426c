#include "launch/attach/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/records/leaks.h"
#include "launch/attach/remote_call.h"
#include "launch/interruptible_wait.h"
#include "launch/monitor/running.h"
#include "launch/run_directory.h"
#include "store/directory.h"
#include "symbols/names.h"

#define LIVENESS_INTERVAL (200 * MILLISECOND)

struct series {
    const struct snapshot_options *options;
    struct names *names;
    size_t number; /* of the last snapshot */
    bool scan_failed;
};

static bool scan_process(pid_t pid, const char *file, struct error *err) {
#define AS_TEXT(id, text) text,
    static const char *const outcomes[] = {SCAN_OUTCOMES(AS_TEXT)};
    char *mapped = running_file_of(pid);
    bool is_here = mapped && strcmp(text_basename(mapped), text_basename(file)) == 0;
    free(mapped);
    if (!is_here)
        return error_set(err, "it is another user's, or in another container or host; take the "
                              "snapshot as its user, where it runs");
    struct remote remote;
    struct remote_request request = {.kind = REMOTE_SCAN};
    bool answered = remote_open(&remote, pid, err) && remote_run(&remote, &request, err);
    remote_close(&remote);
    if (!answered || request.detail == SCAN_DONE) return answered;
    return error_set(err, "%s",
                     request.detail < COUNT_OF(outcomes) ? outcomes[request.detail] : "");
}

static void scan_file(struct series *series, const char *path) {
    struct error err;
    struct image *image = image_open_tables(path, IMAGE_TABLE(TABLE_PROCESS), &err);
    pid_t pid = image && image_is_running(image) ? (pid_t)image_process(image)->pid : 0;
    bool was_attached = image && image_process(image)->flags & PROCESS_ATTACHED;
    image_close(image);
    if (was_attached)
        error_set(&err, "cairn attached to it, and so has not seen every block; use cairn run");
    else if (!pid || scan_process(pid, path, &err) || !image_file_is_running(path))
        return;
    text_complain("warning: process %d was not scanned: %s", pid, err.text);
    series->scan_failed = true;
}

/* A file is also blank for a moment while its process starts. */
static bool is_unrecorded(const char *path) {
    enum { START_SECONDS = 2, START_POLL_US = 2000 };
    struct stat status;
    for (uint64_t deadline = clock_now() + START_SECONDS * SECOND; image_file_is_blank(path);
         usleep(START_POLL_US))
        if (clock_now() > deadline ||
            (stat(path, &status) == 0 && time(NULL) - status.st_mtime > START_SECONDS))
            return true;
    return false;
}

/* So that the snapshot, too, says that a process is missing. */
static bool copy_blank(const char *path, const char *folder, struct error *err) {
    char *copy = concat(folder, "/", text_basename(path), NULL);
    int fd = open(copy, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool copied = (fd >= 0 && close(fd) == 0) ||
                  error_set(err, "cannot write %s: %s; choose another directory with -o", copy,
                            strerror(errno));
    free(copy);
    return copied;
}

static bool copy_file(struct series *series, const char *path, const char *folder,
                      struct error *err) {
    if (is_unrecorded(path)) return copy_blank(path, folder, err);
    if (series->options->scan) scan_file(series, path);
    struct image *image = image_open(path, err);
    if (!image) return false;
    names_want(series->names, image);
    struct process_record process = *image_process(image);
    if (image_is_running(image)) {
        process.flags |= PROCESS_RAN_ON;
        uint64_t now = clock_read(CLOCK_REALTIME); /* it may be on another host */
        if (!process.end_ns && now > process.start_unix_ns)
            process.end_ns = now - process.start_unix_ns;
    }
    char *copy = concat(folder, "/", text_basename(path), NULL);
    bool copied = image_compact(image, &process, copy, err);
    free(copy);
    image_close(image);
    return copied;
}

static bool copy_run(struct series *series, const struct run_directory *output, struct error *err) {
    struct directory files;
    if (!directory_list(series->options->run, &files, err)) return false;
    struct error ignored; /* whatever is missing is looked up afresh */
    VEC_EACH(path, files.names) names_load(series->names, *path, &ignored);
    bool ok = true;
    VEC_EACH(path, files.profiles) ok = ok && copy_file(series, *path, output->path, err);
    directory_free(&files);
    names_resolve(series->names);
    return ok && run_directory_save_names(output, output->run, series->names, err);
}

static char *next_name(struct series *series) {
    const struct snapshot_options *options = series->options;
    if (options->output && !options->interval_ns) return xstrdup(options->output);
    char *run = realpath(options->run, NULL);
    char *name = NULL;
    do {
        free(name);
        series->number++;
        name = options->output ? text_format("%s/%zu", options->output, series->number)
                               : text_format("%s-snapshot-%zu", text_basename(run ? run : "cairn"),
                                             series->number);
    } while (access(name, F_OK) == 0);
    free(run);
    return name;
}

static bool take_one(struct series *series, struct error *err) {
    char *name = next_name(series);
    struct run_directory output;
    bool ok = run_directory_prepare(&output, name, "", err) && copy_run(series, &output, err);
    if (ok) {
        text_put_safe(stdout, name);
        putchar('\n');
        fflush(stdout);
    } else {
        run_directory_withdraw(&output);
    }
    run_directory_free(&output);
    free(name);
    return ok;
}

/* False if the run ends first, or we are interrupted. */
static bool wait_for_turn(const char *run, uint64_t due) {
    struct error ignored;
    for (uint64_t now; (now = clock_now()) < due;)
        if (!wait_until(due - now < LIVENESS_INTERVAL ? due : now + LIVENESS_INTERVAL) ||
            !running_require(run, &ignored))
            return false;
    return true;
}

bool snapshot_take(const struct snapshot_options *options, struct error *err) {
    struct series series = {.options = options, .names = names_new()};
    names_set_effort(series.names, NAMES_EFFORT_LOCAL);
    wait_begin();
    uint64_t due = clock_now();
    bool ok = take_one(&series, err);
    for (size_t taken = 1; ok && options->interval_ns && taken != options->count; taken++) {
        /* Turns that a slow snapshot has overrun are left out. */
        due += ((clock_now() - due) / options->interval_ns + 1) * options->interval_ns;
        if (!wait_for_turn(options->run, due)) break;
        ok = take_one(&series, err);
    }
    names_free(series.names);
    return ok && (!series.scan_failed ||
                  error_set(err, "the snapshot was saved without a new verdict; see the warning"));
}
