#include "launch/attach/remote_call.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "launch/attach/inject.h"
#include "launch/attach/safety.h"

#define SEARCH_TIMEOUT (5 * SECOND)
#define CALL_TIMEOUT (10 * SECOND)
#define SCAN_TIMEOUT (600 * SECOND)
#define STARTUP_TIMEOUT SECOND

enum { RETRY_US = 300, LARGEST_STACK_READ = 256 << 10 };

static uint64_t find_restorer(struct remote *remote) {
    struct extent libc = code_extent(remote->code, CODE_LIBC);
    struct proc_maps memory = proc_maps(remote->target.live_thread);
    uint64_t found = 0;
    VEC_EACH(mapping, memory.mappings) {
        bool is_systems =
            strcmp(mapping->path, "[vdso]") == 0 || mapping->start - libc.start < libc.size;
        if (found || !mapping->executable || !is_systems) continue;
        size_t size = mapping->end - mapping->start;
        char *code = xmalloc(size);
        long offset = target_read(&remote->target, mapping->start, code, size)
                          ? arch_find_restorer(code, size)
                          : -1;
        if (offset >= 0) found = mapping->start + (uint64_t)offset;
        free(code);
    }
    proc_maps_free(&memory);
    return found;
}

static bool find_libc(struct remote *remote, struct error *err) {
    pid_t pid = remote->target.pid;
    bool has_loader = target_auxiliary(&remote->target, AT_BASE) != 0;
    /* A program that has only just started may not have loaded it yet. */
    for (uint64_t deadline = clock_now() + STARTUP_TIMEOUT;
         !(remote->restorer = find_restorer(remote)) && has_loader && clock_now() < deadline &&
         !target_is_gone(&remote->target);) {
        usleep(10 * RETRY_US);
        code_refresh(remote->code);
    }
    if (!remote->restorer && !has_loader)
        return error_set(err,
                         "process %d is a static binary, into which no library can be loaded; "
                         "link it dynamically",
                         pid);
    uint64_t errno_location = code_symbol(remote->code, CODE_LIBC, "__errno_location").start;
    if (!remote->restorer || !errno_location)
        return error_set(
            err, "process %d does not use glibc, which attaching needs; start it with cairn run",
            pid);
    return true;
}

bool remote_open(struct remote *remote, pid_t pid, struct error *err) {
    *remote = (struct remote){0};
    if (!target_open(&remote->target, pid, err)) return false;
    remote->code = code_open(&remote->target);
    return find_libc(remote, err);
}

void remote_close(struct remote *remote) {
    code_close(remote->code);
    remote->code = NULL;
    target_close(&remote->target);
}

/* A stop makes a write that has been done in part return early, so such threads come last. */
static bool is_worth_stopping(pid_t id, bool is_last_resort) {
    struct proc_status status;
    if (!proc_status(id, &status) || (status.state != 'R' && status.state != 'S')) return false;
    long call = proc_syscall(id).number;
    return is_last_resort ||
           (call != SYS_write && call != SYS_writev && call != SYS_sendto && call != SYS_sendmsg);
}

/* Leaves a thread stopped in `tracee`, or else says what stood in the way. */
static const char *try_threads(struct remote *remote, struct tracee *tracee, bool is_last_resort,
                               const char *hazard) {
    proc_ids threads = target_threads(&remote->target);
    struct proc_maps memory = proc_maps(remote->target.live_thread);
    code_refresh(remote->code);
    const char *first = NULL;
    VEC_EACH(id, threads) {
        if (!is_worth_stopping(*id, is_last_resort)) continue;
        const char *found = NULL;
        if (tracee_stop(tracee, &remote->target, *id)) {
            found = target_is_gone(&remote->target)
                        ? "gone"
                        : safety_find_hazard(remote->code, tracee, &threads, &memory);
            if (!found) break;
            tracee_release(tracee);
        } else if (errno == EPERM) {
            found = "traced by another process, or barred from ptrace";
        }
        if (!first) first = found;
    }
    VEC_FREE(threads);
    proc_maps_free(&memory);
    return first ? first : hazard;
}

static bool stop_safe_thread(struct remote *remote, struct tracee *tracee, struct error *err) {
    pid_t pid = remote->target.pid;
    const char *hazard = "stopped, or waiting for a disk";
    *tracee = (struct tracee){0};
    progress_show("waiting for a safe point", 0, 0);
    for (uint64_t start = clock_now(), waited = 0;
         !tracee->id && waited < SEARCH_TIMEOUT && !target_is_gone(&remote->target);
         waited = clock_now() - start) {
        if (waited) usleep(RETRY_US);
        hazard = try_threads(remote, tracee, waited > SEARCH_TIMEOUT / 2, hazard);
    }
    progress_end();
    if (tracee->id) return true;
    if (target_is_gone(&remote->target))
        return error_set(err, "process %d has ended, or become another program; try again", pid);
    return error_set(err,
                     "no thread of process %d came to a safe point in %d s: it was %s; try "
                     "again later, or start it with cairn run",
                     pid, (int)(SEARCH_TIMEOUT / SECOND), hazard);
}

static bool run_on(struct remote *remote, struct tracee *tracee, struct remote_request *request,
                   struct error *err) {
    struct remote_call call = {.restorer = remote->restorer, .wait_ns = CALL_TIMEOUT};
    if (!code_extent(remote->code, CODE_RUNTIME).size &&
        !inject_library(remote->code, tracee, call, err))
        return false;
    call.name = "cairn's call";
    call.function = code_symbol(remote->code, CODE_RUNTIME, REMOTE_FUNCTION).start;
    call.block = request;
    call.block_size = sizeof *request;
    if (request->kind == REMOTE_SCAN) call.wait_ns = SCAN_TIMEOUT;
    if (call.function && !tracee_call(tracee, &call, err)) return false;
    if (request->answer == ANSWER_BUSY)
        return error_set(err, "another cairn is at work in process %d; try again",
                         remote->target.pid);
    return request->answer != ANSWER_UNKNOWN_KIND ||
           error_set(err, "process %d holds the runtime of an older cairn; restart it",
                     remote->target.pid);
}

static bool run_once(struct remote *remote, struct remote_request *request, struct error *err) {
    struct tracee tracee;
    if (!stop_safe_thread(remote, &tracee, err)) return false;
    bool ok = run_on(remote, &tracee, request, err);
    tracee_release(&tracee);
    return ok;
}

/* Another cairn's remote call is short, and must not keep this one from detaching. */
bool remote_run(struct remote *remote, struct remote_request *request, struct error *err) {
    struct error failure = {0};
    for (uint64_t deadline = clock_now() + SEARCH_TIMEOUT;; usleep(10 * RETRY_US)) {
        request->answer = ANSWER_UNKNOWN_KIND;
        if (run_once(remote, request, &failure)) return true;
        if (request->answer != ANSWER_BUSY || clock_now() > deadline)
            return error_set(err, "%s", failure.text);
    }
}

/* A thread that is blocked, with no address of the runtime on its stack, need not be disturbed. */
static bool is_plainly_outside(const struct remote *remote, pid_t id,
                               const struct proc_maps *memory) {
    struct extent runtime = code_extent(remote->code, CODE_RUNTIME);
    struct proc_syscall call = proc_syscall(id);
    const struct mapping *stack = proc_maps_find(memory, call.stack_pointer);
    if (call.number < 0 || !stack || call.address - runtime.start < runtime.size ||
        stack->end - call.stack_pointer > LARGEST_STACK_READ)
        return false;
    size_t count = (stack->end - call.stack_pointer) / sizeof(uint64_t);
    uint64_t *words = xcalloc(count + 1, sizeof *words);
    bool outside = target_read(&remote->target, call.stack_pointer, words, count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        const struct mapping *mapping =
            words[i] - runtime.start < runtime.size ? proc_maps_find(memory, words[i]) : NULL;
        outside &= !mapping || !mapping->executable;
    }
    free(words);
    struct proc_syscall again = proc_syscall(id);
    return outside && again.number == call.number && again.stack_pointer == call.stack_pointer;
}

static bool is_outside(struct remote *remote, pid_t id, const struct proc_maps *memory) {
    struct proc_status status;
    if (!proc_status(id, &status) || proc_has_ended(status.state)) return true;
    if (is_plainly_outside(remote, id, memory)) return true;
    struct tracee tracee;
    if (!is_worth_stopping(id, true) || !tracee_stop(&tracee, &remote->target, id)) return false;
    code_frames frames = code_unwind(remote->code, id);
    tracee_release(&tracee);
    bool outside = frames.count > 0;
    VEC_EACH(frame, frames) outside &= frame->owner != CODE_RUNTIME;
    VEC_FREE(frames);
    return outside;
}

bool remote_await_outside_runtime(struct remote *remote) {
    proc_ids pending = target_threads(&remote->target);
    struct proc_maps memory = proc_maps(remote->target.live_thread);
    code_refresh(remote->code);
    for (uint64_t deadline = clock_now() + SEARCH_TIMEOUT;
         pending.count && clock_now() < deadline;) {
        size_t kept = 0;
        VEC_EACH(id, pending)
            if (!is_outside(remote, *id, &memory)) pending.items[kept++] = *id;
        pending.count = kept;
        if (kept) usleep(RETRY_US);
    }
    bool is_quiet = !pending.count;
    VEC_FREE(pending);
    proc_maps_free(&memory);
    return is_quiet;
}
