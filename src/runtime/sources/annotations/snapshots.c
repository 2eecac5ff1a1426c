#include "runtime/sources/annotations/snapshots.h"

#include "cairn/source.h"
#include "runtime/core/snapshot.h"
#include "runtime/sources/leaks/leaks.h"

uint64_t snapshots_request(const struct request *request) {
    if (request->arguments[1] & CAIRN_SNAPSHOT_SCAN) leaks_scan();
    if (!cairn_enter() && !cairn_enter_signal()) return 0;
    uint32_t number = snapshot_save((const char *)(uintptr_t)request->arguments[0]);
    cairn_leave();
    return number;
}
