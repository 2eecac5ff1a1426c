/* remote_calls.c: the tool's requests, made on a thread that it has borrowed at a safe point.
 *
 * Between attachments the process is in PHASE_FAILED, in which every hook only passes its call on.
 * So is a child that is forked during one: nobody would ever detach from it. */
#include <errno.h>

#include "format/remote_call.h"
#include "runtime/attach/bindings.h"
#include "runtime/attach/forget.h"
#include "runtime/core/arena.h"
#include "runtime/core/guard.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/core/settings.h"
#include "runtime/profile/counters.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/text.h"

/* A forked child inherits both, and tells from the second that the profile is not its own. */
static uint32_t owner, attached_pid;

static void release(void *unused) {
    (void)unused;
    storage_close(attached_pid == os_process_id());
    arena_restart_after_fork();
    forget_blocks();
    STORE_RELEASE(attachments_released, attachments_released + 1);
    gate_code_changed(); /* every thread's pass expires */
    owner = attached_pid = 0;
}

static void prepare(void *argument) {
    struct errand *errand = argument;
    char *settings[ERRAND_MOST_SETTINGS + 1] = {0};
    const char *period = "";
    char *entry = errand->settings;
    for (size_t i = 0; *entry && i < ERRAND_MOST_SETTINGS; entry += strlen(entry) + 1) {
        settings[i++] = entry;
        if (text_value_of(entry, SETTING_EVENTS) && strchr(entry, '@'))
            period = strchr(entry, '@') + 1;
    }
    errand->answer = ANSWER_MUST_SAMPLE;
    if (sampling.period && !*period) return;
    heap_source.claim("MEMLEAK", period); /* the registry asks only the first time */
    owner = errand->owner;
    attached_pid = os_process_id();
    errand->answer = process_prepare_attached(settings) ? ANSWER_DONE : ANSWER_NO_PROFILE;
}

static void stop(void) {
    gate_open(false); /* first, so that all threads cease to record at one instant */
    /* A call in flight may yet meet a block whose free came too late: that is no fault. */
    counters_move_to(NULL);
    if (process_owns_profile()) process_detach();
    bindings_remove();
}

static void attach(struct errand *errand) {
    errand->detail = owner;
    errand->answer = ANSWER_IN_USE;
    if (attached_pid == os_process_id()) return;
    if (attached_pid) { /* a forked child, whose hooks have never recorded */
        stop();
        run_locked(release, NULL);
    }
    errand->settings[ERRAND_TEXT_SIZE - 2] = errand->settings[ERRAND_TEXT_SIZE - 1] = '\0';
    run_locked(prepare, errand);
    if (errand->answer == ANSWER_DONE && !bindings_install()) errand->answer = ANSWER_CANNOT_HOOK;
    if (errand->answer != ANSWER_DONE) {
        stop();
        run_locked(release, NULL);
        return;
    }
    storage_note(NOTE_WARNING, "cairn attached while the program ran: blocks from before then are "
                               "ignored until they are freed, "
                               "child processes are not recorded, and what is lost is unknown; "
                               "cairn run records them all");
    /* Only now: a block must not be recorded while its free could still go unseen. */
    STORE_RELEASE(fork_page.phase, PHASE_RECORDING);
}

static void serve_attachment(struct errand *errand) {
    /* By process, since a child may be forked in the middle of an errand. */
    static uint32_t serving_in;
    errand->answer = ANSWER_BUSY;
    if (__atomic_exchange_n(&serving_in, os_process_id(), __ATOMIC_ACQ_REL) == os_process_id())
        return;
    errand->answer = ANSWER_DONE;
    if (!os_runtime_came_late())
        errand->answer = ANSWER_PRELOADED;
    else if (errand->kind == ERRAND_ATTACH)
        attach(errand);
    else if (errand->kind == ERRAND_STOP)
        stop();
    else if (LOAD_ACQUIRE(fork_page.gate) || fork_page.phase == PHASE_RECORDING)
        errand->answer = ANSWER_STOP_AGAIN;
    else
        run_locked(release, NULL);
    STORE_RELEASE(serving_in, 0);
}

EXPORTED void cairn_run_errand(struct errand *errand);
void cairn_run_errand(struct errand *errand) {
    int saved_errno = errno;
    if (errand->kind >= ERRAND_ATTACH && errand->kind <= ERRAND_RELEASE) serve_attachment(errand);
    if (errand->kind == ERRAND_SCAN) {
        errand->detail = leaks_scan();
        errand->answer = ANSWER_DONE;
    }
    errno = saved_errno;
}
