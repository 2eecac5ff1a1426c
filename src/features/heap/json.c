/* json.c: the heap's peak, for scripts. */
#include "features/heap/feature.h"

json_t *peak_error_json(struct report *report) {
    return json_integer(heap_peak_in(report)->total_error);
}

json_t *largest_peak_json(struct report *report) {
    const struct heap_peak *peak = heap_peak_in(report);
    if (!peak->process) return json_null();
    return json_pack("{sI sI sI sI sI so so}", "bytes", (json_int_t)peak->bytes, "error",
                     (json_int_t)peak->error, "margin", (json_int_t)peak->margin, "time_ns",
                     (json_int_t)peak->time_ns, "pid", (json_int_t)peak->process->record.pid,
                     "host", json_text(peak->process->host), "command",
                     json_text(peak->process->command));
}
