#include "launch/attach/attach.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "format/os/linux/file_systems.h"
#include "format/settings.h"
#include "launch/attach/remote_call.h"
#include "launch/closing_report.h"
#include "launch/interruptible_wait.h"
#include "launch/monitor/sampler.h"
#include "store/directory.h"

#define SAMPLING_INTERVAL (40 * MILLISECOND)
#define SAVING_INTERVAL SECOND
#define RELEASE_TIMEOUT (5 * SECOND)

enum { MAX_STOPS = 5, MAX_EXECS = 5, RELEASE_POLL_US = 1000 };

struct attachment {
    struct remote remote;
    struct run_directory output;
    /* Where a process that cannot reach our directory records: as it, and as we, must spell it. */
    char *stage_inside, *stage;
    struct child child;
    struct recordings recordings;
    bool has_begun;
};

static bool make_stage(struct attachment *attachment, struct error *err) {
    const struct target *target = &attachment->remote.target;
    uid_t user = target->status.users[1];
    if (target->shares_files && (user == geteuid() || user == 0)) return true;
    struct proc_path link = proc_path(getpid(), "fd/%d", target->root);
    const char *root = target->shares_files ? "" : link.text;
    static const char *const folders[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(folders) && !attachment->stage; i++) {
        /* The runtime would move on from an unsafe one, by a link that we cannot follow. */
        char *folder = concat(root, folders[i], NULL);
        struct statfs status;
        bool is_unsafe = i + 1 < COUNT_OF(folders) && statfs(folder, &status) == 0 &&
                         !file_system_is_safe(&status);
        free(folder);
        if (is_unsafe) continue;
        char *stage = concat(root, folders[i], "/cairn-attach-XXXXXX", NULL);
        if (mkdtemp(stage) &&
            (lchown(stage, user, target->status.group) == 0 || rmdir(stage) != 0)) {
            attachment->stage_inside = xstrdup(stage + strlen(root));
            attachment->stage = xstrdup(stage);
        }
        free(stage);
    }
    return attachment->stage ||
           error_set(err,
                     "process %d cannot reach our files, and has no /tmp to record into: %s; "
                     "give it one",
                     target->pid, strerror(errno));
}

static void remove_stage(const struct attachment *attachment) {
    struct directory files;
    struct error ignored;
    if (!attachment->stage || !directory_list(attachment->stage, &files, &ignored)) return;
    VEC_EACH(path, files.profiles) unlink(*path);
    directory_free(&files);
    if (rmdir(attachment->stage) != 0)
        text_complain("the program's snapshots are in its %s", attachment->stage_inside);
}

static bool add_setting(struct remote_request *request, size_t *used, const char *name,
                        const char *value) {
    size_t room = sizeof request->settings - 1 - *used;
    int length = snprintf(request->settings + *used, room, "%s=%s", name, value);
    if ((size_t)length >= room) return false;
    *used += (size_t)length + 1;
    return true;
}

static bool write_settings(const struct attachment *attachment, const char *events,
                           struct remote_request *request, struct error *err) {
    static const char *const passed_on[] = {SETTING_MAX_NODES, SETTING_MAX_DEPTH,
                                            SETTING_MAX_THREADS, SETTING_SEED};
    size_t used = 0;
    const char *folder = attachment->stage ? attachment->stage_inside : attachment->output.path;
    bool fits = add_setting(request, &used, SETTING_OUTPUT, folder) &&
                add_setting(request, &used, SETTING_RUN, attachment->output.run) &&
                add_setting(request, &used, SETTING_EVENTS, events);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const char *value = getenv(passed_on[i]);
        fits = fits && (!value || add_setting(request, &used, passed_on[i], value));
    }
    return fits || error_set(err, "the CAIRN_ variables are too long; shorten them");
}

static bool run_plain_call(struct remote *remote, enum remote_kind kind, uint32_t *answer,
                           struct error *err) {
    struct remote_request request = {.kind = kind};
    bool answered = remote_run(remote, &request, err);
    *answer = request.answer;
    return answered;
}

static bool detach(struct remote *remote, struct error *err) {
    uint32_t answer = ANSWER_STOP_AGAIN;
    for (int i = 0; i < MAX_STOPS && answer == ANSWER_STOP_AGAIN; i++) {
        if (!run_plain_call(remote, REMOTE_STOP, &answer, err)) return false;
        if (!remote_await_outside_runtime(remote))
            return error_set(err,
                             "process %d records no more, but a thread of it is still inside "
                             "the allocator, so cairn's memory stays; attach again to free it",
                             remote->target.pid);
        if (!run_plain_call(remote, REMOTE_RELEASE, &answer, err)) return false;
    }
    return true;
}

static bool is_running_cairn(pid_t owner) {
    struct proc_status ours;
    struct proc_status theirs;
    return owner != getpid() && proc_status(owner, &theirs) && !proc_has_ended(theirs.state) &&
           proc_status(getpid(), &ours) && strcmp(ours.name, theirs.name) == 0;
}

static bool explain_answer(const struct attachment *attachment,
                           const struct remote_request *request, struct error *err) {
    pid_t pid = attachment->remote.target.pid;
    switch (request->answer) {
    case ANSWER_DONE: return true;
    case ANSWER_PRELOADED:
        return error_set(err,
                         "process %d was started under cairn; use cairn top %d or cairn "
                         "snapshot %d",
                         pid, pid, pid);
    case ANSWER_IN_USE:
        return error_set(err, "cairn (process %u) is attached to process %d already; end it first",
                         request->detail, pid);
    case ANSWER_NO_PROFILE:
        return error_set(err,
                         "process %d could not create its profile in %s; check its free "
                         "descriptors and limits, or choose another directory with -o",
                         pid,
                         attachment->stage ? attachment->stage_inside : attachment->output.shown);
    case ANSWER_MUST_SAMPLE:
        return error_set(err,
                         "process %d has been sampled, and cannot be counted exactly until it "
                         "restarts; give a period, as in -e MEMLEAK@4k",
                         pid);
    default:
        return error_set(err,
                         "process %d may not change its libraries' pages, so its allocator "
                         "cannot be hooked; start it with cairn run",
                         pid);
    }
}

static bool start_recording(struct attachment *attachment, const char *events, struct error *err) {
    struct remote *remote = &attachment->remote;
    struct remote_request request = {.kind = REMOTE_ATTACH, .owner = (uint32_t)getpid()};
    if (!write_settings(attachment, events, &request, err) || !remote_run(remote, &request, err))
        return false;
    /* A cairn that was killed has left the process recording. */
    if (request.answer == ANSWER_IN_USE && !is_running_cairn((pid_t)request.detail) &&
        (!detach(remote, err) || !remote_run(remote, &request, err)))
        return false;
    return explain_answer(attachment, &request, err);
}

/* A staged profile is linked into our directory, so that it can be read there all along. */
static void adopt_file(struct attachment *attachment) {
    struct directory files;
    struct error ignored;
    if (!directory_list(attachment->stage ? attachment->stage : attachment->output.path, &files,
                        &ignored))
        return;
    if (files.profiles.count) {
        const char *file = files.profiles.items[0];
        char *path = concat(attachment->output.path, "/", text_basename(file), NULL);
        if (attachment->stage && symlink(file, path) != 0) path = reconcat(path, file, NULL);
        VEC_PUSH(
            attachment->recordings.open,
            (struct recording){.path = path, .pid = (uint32_t)attachment->child.pid, .fd = -1});
        run_directory_release(&attachment->output);
    }
    directory_free(&files);
}

static void watch(struct attachment *attachment, uint64_t duration_ns) {
    uint64_t end = duration_ns ? clock_now() + duration_ns : UINT64_MAX;
    uint64_t saving_due = 0;
    for (uint64_t now; (now = clock_now()) < end && !target_is_gone(&attachment->remote.target);) {
        sampler_read(&attachment->recordings);
        if (now > saving_due) {
            recordings_want_names(&attachment->recordings);
            sampler_save(&attachment->recordings);
            saving_due = clock_now() + SAVING_INTERVAL;
        }
        if (!wait_until(end - now < SAMPLING_INTERVAL ? end : now + SAMPLING_INTERVAL)) return;
    }
}

/* A process's memory is out of reach some time before the kernel lets go of its files. */
static void await_release(const struct attachment *attachment) {
    const struct recording *recording = attachment->recordings.open.items;
    uint64_t deadline = clock_now() + RELEASE_TIMEOUT;
    while (recording && image_file_is_running(recording->path) && clock_now() < deadline)
        usleep(RELEASE_POLL_US);
}

static void settle_end(const struct target *target, const struct image *image,
                       struct process_record *process) {
    if (image_is_running(image))
        process->flags |= PROCESS_RAN_ON;
    else if (!(process->flags & PROCESS_RAN_ON) && process->end == END_UNKNOWN &&
             target_was_replaced(target))
        process->end = END_EXEC;
    if (!process->end_ns) process->end_ns = clock_now() - process->start_monotonic_ns;
}

static bool save(struct attachment *attachment, struct error *err) {
    const struct recording *recording = attachment->recordings.open.items;
    if (!recording)
        return error_set(err,
                         "the profile was removed from %s; give -o a directory that is left "
                         "alone",
                         attachment->output.shown);
    struct image *image = image_open(recording->path, err);
    if (!image) return false;
    struct names *names = attachment->recordings.names;
    names_want(names, image);
    struct process_record process = *image_process(image);
    settle_end(&attachment->remote.target, image, &process);
    sampler_add_to_image(recording, image);
    bool saved = image_compact(image, &process, recording->path, err);
    image_close(image);
    if (!saved) return false;
    sampler_remove_saved(recording);
    remove_stage(attachment);
    names_set_effort(names, NAMES_EFFORT_QUICK);
    names_resolve(names);
    return run_directory_save_names(&attachment->output, attachment->output.run, names, err);
}

static void announce(const struct attachment *attachment, uint64_t duration_ns) {
    const struct target *target = &attachment->remote.target;
    text_complain("recording %s (%d) into %s%s%s; Ctrl-C detaches", target->status.name,
                  target->pid, attachment->output.shown, duration_ns ? " for " : "",
                  duration_ns ? units_duration((int64_t)duration_ns).text : "");
}

static bool record(struct attachment *attachment, const struct attach_options *options,
                   struct error *err) {
    struct remote *remote = &attachment->remote;
    if (!make_stage(attachment, err) || !start_recording(attachment, options->events, err)) {
        remove_stage(attachment);
        run_directory_withdraw(&attachment->output);
        return false;
    }
    attachment->has_begun = true;
    adopt_file(attachment);
    if (!options->quiet) announce(attachment, options->duration_ns);
    watch(attachment, options->duration_ns);
    bool has_left = target_is_gone(&remote->target) || detach(remote, err);
    if (!has_left && target_is_gone(&remote->target)) {
        has_left = true;
        err->text[0] = '\0';
    }
    if (!has_left) {
        struct error cause = *err;
        error_set(err, "could not detach in full, which another cairn attach will do: %s",
                  cause.text);
    }
    if (target_is_gone(&remote->target)) await_release(attachment);
    if (!save(attachment, err)) return false;
    closing_report(&(struct closing){.directory = attachment->output.shown,
                                     .names = attachment->recordings.names,
                                     .quiet = options->quiet,
                                     .fold = options->fold});
    return has_left;
}

static bool validate_allocator(struct remote *remote, struct error *err) {
    uint64_t entry_point = target_auxiliary(&remote->target, AT_ENTRY);
    return code_owner_at(remote->code, entry_point) != CODE_ALLOCATOR ||
           error_set(err,
                     "process %d has its malloc built in, and calls it where cairn cannot see; "
                     "link it with its allocator as a shared library",
                     remote->target.pid);
}

/* A filter that we have too, such as a container's, evidently allows what cairn does. */
static bool validate_sandbox(const struct target *target, struct error *err) {
    struct proc_status ours;
    proc_status(getpid(), &ours);
    return (target->status.seccomp <= ours.seccomp &&
            target->status.seccomp_filters <= ours.seccomp_filters) ||
           error_set(err,
                     "process %d has a seccomp filter, which may kill it for opening or "
                     "mapping a file; add --force if it allows that, as Docker's does",
                     target->pid);
}

static bool attempt(const struct attach_options *options, bool *came_too_soon, struct error *err) {
    struct attachment attachment = {0};
    const struct target *target = &attachment.remote.target;
    bool ok = remote_open(&attachment.remote, options->pid, err) &&
              validate_allocator(&attachment.remote, err) &&
              (options->force || validate_sandbox(target, err)) &&
              run_directory_prepare(&attachment.output, options->output, target->status.name, err);
    if (ok) {
        struct names *names = names_new();
        names_keep_files_open(names, proc_path(target->live_thread, "exe").text);
        attachment.child.pid = target->pid;
        attachment.recordings = (struct recordings){
            .output = &attachment.output, .child = &attachment.child, .names = names};
        ok = record(&attachment, options, err);
        names_free(names);
    }
    *came_too_soon = !ok && !attachment.has_begun && target_was_replaced(target);
    recordings_free(&attachment.recordings);
    run_directory_free(&attachment.output);
    remote_close(&attachment.remote);
    free(attachment.stage);
    free(attachment.stage_inside);
    return ok;
}

/* A process that has only just been started may still be its shell, or a wrapper. */
bool attach(const struct attach_options *options, struct error *err) {
    wait_begin();
    bool ok = false;
    bool came_too_soon = true;
    for (int i = 0; i < MAX_EXECS && came_too_soon; i++) {
        err->text[0] = '\0';
        ok = attempt(options, &came_too_soon, err);
    }
    return ok;
}
