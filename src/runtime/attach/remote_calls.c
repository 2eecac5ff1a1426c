/* remote_calls.c: the tool's requests, made on a thread that it has borrowed at a safe point.
 *
 * Between attachments the process is in PHASE_FAILED, in which every hook only passes its call on.
 * So is a child that is forked during one: nobody would ever detach from it. */
#include <errno.h>

#include "format/remote_call.h"
#include "runtime/attach/bindings.h"
#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/guard.h"
#include "runtime/core/process.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/sampled_blocks.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/util/text.h"

/* A forked child inherits both, and tells from the second that the profile is not its own. */
static uint32_t owner, attached_pid;

/* A leaf starts a mapping's page, and a few spare entries follow it on one more. */
static void empty_leaves(uint32_t *const *branch) {
    size_t size = (sizeof(uint32_t) << (BLOCKS_LEAF_BITS - blocks.granule_bits)) + os_page_size();
    for (size_t i = 0; i < 1 << BLOCKS_BRANCH_BITS; i++)
        if (branch[i]) os_discard(branch[i], size);
}

/* Empties the heap's tables, and gives back their memory. No other thread may be in cairn. */
static void forget_blocks(void) {
    for (size_t i = 0; i < COUNT_OF(blocks.roots); i++)
        if (blocks.roots[i]) empty_leaves(blocks.roots[i]);
    sampled_forget();
    timers_forget();
}

static void release(void *unused) {
    (void)unused;
    storage_close(attached_pid == os_process_id());
    arena_restart_after_fork();
    forget_blocks();
    STORE_RELEASE(attachments_released, attachments_released + 1);
    fast_path_code_changed(); /* no thread's guard word may still match */
    owner = attached_pid = 0;
}

static void prepare(void *argument) {
    struct remote_request *request = argument;
    char *settings[REMOTE_MAX_SETTINGS + 1] = {0};
    const char *period = "";
    char *entry = request->settings;
    for (size_t i = 0; *entry && i < REMOTE_MAX_SETTINGS; entry += strlen(entry) + 1) {
        settings[i++] = entry;
        if (text_value_of(entry, SETTING_EVENTS) && strchr(entry, '@'))
            period = strchr(entry, '@') + 1;
    }
    request->answer = ANSWER_MUST_SAMPLE;
    if (sampling.period && !*period) return;
    heap_source.claim("MEMLEAK", period); /* the registry asks only the first time */
    owner = request->owner;
    attached_pid = os_process_id();
    request->answer = process_prepare_attached(settings) ? ANSWER_DONE : ANSWER_NO_PROFILE;
}

static void stop(void) {
    fast_path_open(false); /* first, so that all threads cease to record at one instant */
    /* A call in flight may yet meet a block whose free came too late: that is no fault. */
    counters_move_to(NULL);
    if (process_owns_profile()) process_detach();
    bindings_remove();
}

static void attach(struct remote_request *request) {
    request->detail = owner;
    request->answer = ANSWER_IN_USE;
    if (attached_pid == os_process_id()) return;
    if (attached_pid) { /* a forked child, whose hooks have never recorded */
        stop();
        run_locked(release, NULL);
    }
    request->settings[REMOTE_TEXT_SIZE - 2] = request->settings[REMOTE_TEXT_SIZE - 1] = '\0';
    run_locked(prepare, request);
    if (request->answer == ANSWER_DONE && !bindings_install()) request->answer = ANSWER_CANNOT_HOOK;
    if (request->answer != ANSWER_DONE) {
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

static void serve_attachment(struct remote_request *request) {
    /* By process, since a child may be forked in the middle of a remote call. */
    static uint32_t serving_in;
    request->answer = ANSWER_BUSY;
    if (__atomic_exchange_n(&serving_in, os_process_id(), __ATOMIC_ACQ_REL) == os_process_id())
        return;
    request->answer = ANSWER_DONE;
    if (!os_runtime_came_late())
        request->answer = ANSWER_PRELOADED;
    else if (request->kind == REMOTE_ATTACH)
        attach(request);
    else if (request->kind == REMOTE_STOP)
        stop();
    else if (LOAD_ACQUIRE(fork_page.epoch) || fork_page.phase == PHASE_RECORDING)
        request->answer = ANSWER_STOP_AGAIN;
    else
        run_locked(release, NULL);
    STORE_RELEASE(serving_in, 0);
}

EXPORTED void cairn_run_errand(struct remote_request *request);
void cairn_run_errand(struct remote_request *request) {
    int saved_errno = errno;
    if (request->kind >= REMOTE_ATTACH && request->kind <= REMOTE_RELEASE)
        serve_attachment(request);
    if (request->kind == REMOTE_SCAN) {
        request->detail = leaks_scan();
        request->answer = ANSWER_DONE;
    }
    errno = saved_errno;
}
