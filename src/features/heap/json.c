/* json.c: the heap's peak, for scripts. */
#include "features/heap/feature.h"

struct json *peak_error_json(struct report *report) {
    return json_integer(heap_peak_in(report)->total_error);
}

struct json *largest_peak_json(struct report *report) {
    const struct heap_peak *peak = heap_peak_in(report);
    if (!peak->process) return json_null();
    return JSON_OBJECT(
        {"bytes", json_integer(peak->bytes)}, {"error", json_integer(peak->error)},
        {"margin", json_integer(peak->margin)}, {"time_ns", json_integer(peak->time_ns)},
        {"pid", json_integer(peak->process->record.pid)}, {"host", json_text(peak->process->host)},
        {"command", json_text(peak->process->command)});
}
