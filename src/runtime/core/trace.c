#include "runtime/core/trace.h"

#include "runtime/base/settings.h"
#include "runtime/base/state.h"
#include "runtime/core/control.h"
#include "runtime/core/threads.h"
#include "runtime/profile/storage.h"

static struct table records = TABLE(TABLE_TRACE, 256);
static bool is_on;

void trace_start(void) { is_on = setting_number(SETTING_TRACE, 0, 0, 1); }

void trace_add(enum trace_kind kind, cairn_context path) {
    if (!LOAD_RELAXED(is_on) || path == CAIRN_NO_CONTEXT ||
        (control_is_paused() && kind != TRACE_WAIT_END))
        return;
    uint32_t id = 0;
    struct trace_record *record = table_append(&records, &id);
    if (record) {
        *record = (struct trace_record){.time_ns = storage_time_ns(), .node = path};
        STORE_RELEASE(record->thread_and_kind, this_thread.thread->record_id * TRACE_KINDS + kind);
    }
    if ((!record || id >= MAX_TRACE_RECORDS) &&
        __atomic_exchange_n(&is_on, false, __ATOMIC_RELAXED))
        storage_note(NOTE_REMARK,
                     "the trace filled up and ends early, though the figures are whole; "
                     "give the events a longer period");
}
