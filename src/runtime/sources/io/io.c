/* The IO event, which counts the bytes that the program's calls read and write. */
#include <string.h>

#include "runtime/core/control.h"
#include "runtime/core/guard.h"
#include "runtime/core/samples.h"
#include "runtime/sources/watch.h"

enum { COLUMN_READ, COLUMN_WRITTEN, COLUMN_CALLS };

static const struct cairn_metric metrics[] = {
    [COLUMN_READ] = {"read_bytes", "bytes read", .unit = CAIRN_BYTES},
    [COLUMN_WRITTEN] = {"written_bytes", "bytes written", .unit = CAIRN_BYTES},
    [COLUMN_CALLS] = {"io_count", "calls that moved bytes", .flags = CAIRN_COUNTS_SAMPLES},
};

static cairn_group group;
static bool has_missed[2]; /* by column */

static void on_moved(const struct libc_call *call, uint64_t read, uint64_t written) {
    struct thread_context *tc = control_is_paused() ? NULL : guard_enter_either(call->caller.sp);
    if (!tc) return;
    site_id site = group ? site_for(&tc->site_table, sample_path(tc, &call->caller), group, 0) : 0;
    if (site) {
        uint64_t *columns = site_counters_own(&tc->site_table, site)->columns;
        columns[COLUMN_READ] += read;
        columns[COLUMN_WRITTEN] += written;
        columns[COLUMN_CALLS]++;
    } else {
        sample_dropped(group);
    }
    guard_leave(tc);
}

static void on_uncounted(bool is_write) {
    if (control_is_paused() || !cairn_enter()) return;
    int column = is_write ? COLUMN_WRITTEN : COLUMN_READ;
    if (group && !__atomic_exchange_n(&has_missed[column], true, __ATOMIC_RELAXED)) {
        __atomic_fetch_or(&group_at(group)->metrics[column]->flags, METRIC_INCOMPLETE,
                          __ATOMIC_RELAXED);
        cairn_note(CAIRN_REMARK,
                   is_write
                       ? "written_bytes leaves out wide characters and inlined putc_unlocked, "
                         "which the program uses; build it with -fno-inline to count the latter"
                       : "read_bytes leaves out scanf, wide characters and inlined "
                         "getc_unlocked, one of which the program uses");
    }
    cairn_leave();
}

static bool claim(const char *event, const char *period) {
    return strcmp(event, "IO") == 0 && !period[0];
}

static void process_start(bool forked) {
    static const struct transfer_watcher watcher = {on_moved, on_uncounted};
    (void)forked;
    memset(has_missed, 0, sizeof has_missed);
    group = cairn_declare("IO", metrics, COUNT_OF(metrics));
    if (watch_transfers(&watcher)) return;
    group_mark(group, METRIC_INCOMPLETE, true);
    cairn_note(CAIRN_WARNING, "read and write could not be hooked, so bytes are missing; allow "
                              "mprotect on libraries in the security policy");
}

const struct cairn_source io_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY,
    .claim = claim,
    .process_start = process_start,
};
