#include "runtime/core/control.h"

#include "format/fraction.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/os/os.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

struct control control;

static bool has_remarked;

bool control_draw_process(void) {
    double fraction = 1;
    fraction_read(setting(SETTING_PROCESS_FRACTION), &fraction);
    uint64_t random = os_monotonic_ns() ^ hash_word(os_process_id()) ^ os_unix_ns() << 32;
    for (int round = 0; round < 3; round++) random = hash_word(random ^ random >> 31);
    control.is_left_out = (double)(random >> 11) / (double)(UINT64_C(1) << 53) >= fraction;
    return !control.is_left_out;
}

static void remark_on_fraction(const char *given) {
    double fraction = 1;
    if (!fraction_read(given, &fraction))
        storage_note(NOTE_WARNING, SETTING_PROCESS_FRACTION
                     " was ignored; set it to a fraction from 0 to 1, such as 0.25 or 1/4");
    if (fraction >= 1) return;
    char buffer[160];
    struct text remark = text_in(buffer, sizeof buffer);
    text_add(&remark, "the totals cover only some processes: each was profiled with a chance of ");
    text_add(&remark, given);
    storage_note(NOTE_REMARK, buffer);
}

static void note_pause(void) {
    counter_add(COUNTER_PAUSES, 1);
    if (!has_remarked)
        storage_note(NOTE_REMARK, "recording was paused for part of the run; the figures leave out "
                                  "what began during a pause");
    has_remarked = true;
}

void control_start(bool forked) {
    control.paused_context = call_tree_child(CAIRN_ROOT, cairn_synthetic_frame("<paused>"));
    if (!forked) control.program_has_paused = setting_number(SETTING_START_PAUSED, 0, 0, 1);
    control.is_paused = control.program_has_paused || control.is_left_out;
    control.was_ever_paused |= control.is_paused;
    has_remarked = false;
    if (control.is_paused) note_pause();
    if (setting(SETTING_PROCESS_FRACTION)) remark_on_fraction(setting(SETTING_PROCESS_FRACTION));
}

static void move_switch(void *argument) {
    bool pause = control.program_has_paused = *(const bool *)argument;
    if (control.is_left_out || control.is_paused == pause) return;
    STORE_RELAXED(control.was_ever_paused, true);
    STORE_RELEASE(control.is_paused, pause);
    if (pause) note_pause();
    log_debug(DEBUG_PROCESS, pause ? "paused" : "resumed");
    (pause ? registry_pause : registry_resume)();
}

static uint64_t set_paused(bool pause) {
    /* The second is for a handler that has interrupted cairn. */
    if (!cairn_enter() && !cairn_enter_signal()) return 0;
    run_locked(move_switch, &pause);
    cairn_leave();
    return 0;
}

uint64_t control_request_pause(const struct request *request) {
    (void)request;
    return set_paused(true);
}

uint64_t control_request_resume(const struct request *request) {
    (void)request;
    return set_paused(false);
}

uint64_t control_request_is_active(const struct request *request) {
    (void)request;
    return process_is_recording() && !control_is_paused();
}

bool cairn_paused(void) { return control_is_paused(); }
