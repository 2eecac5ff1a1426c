#include "runtime/sources/touch/touch.h"

#include "format/events.h"
#include "runtime/base/settings.h"
#include "runtime/os/perf.h"
#include "runtime/profile/metrics.h"
#include "runtime/sources/resident/resident.h"
#include "runtime/sources/resident/snapshot_metrics.h"
#include "runtime/sources/touch/faults.h"
#include "runtime/sources/touch/objects.h"
#include "runtime/sources/touch/owners.h"
#include "runtime/sources/touch/pages.h"
#include "runtime/sources/touch/statics.h"
#include "runtime/util/text.h"

#define EVENT "MEMCENTRIC"

enum { PAGE_FAULTS = 2, DEFAULT_THRESHOLD = 64 << 10 };

static struct cairn_perf_event page_faults = {
    .name = EVENT, .type = PERF_KIND_SOFTWARE, .config = PAGE_FAULTS, .handler = faults_record};
static bool is_on;

static const char *implies(const char *event) {
    return strcmp(event, EVENT) == 0 ? "MEMLEAK" : NULL;
}

static bool claim(const char *event, const char *period) {
    if (strcmp(event, EVENT) != 0) return false;
    page_faults.period = *period ? text_read_number(&period, 10) : 1;
    return !*period && page_faults.period && page_faults.period <= UINT32_MAX;
}

static void warn_of_no_faults(int failure) {
    char buffer[400];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, EVENT " has untouched, pinned and resident memory, but not page_faults, nor "
                             "who touched what. That needs a perf event, and ");
    text_add(&warning, os_ring_advice(&page_faults, failure));
    cairn_note(CAIRN_WARNING, buffer);
}

static void process_start(bool forked) {
    uint64_t threshold = setting_number(SETTING_TOUCH_THRESHOLD, DEFAULT_THRESHOLD,
                                        SMALLEST_INDEXED, (uint64_t)1 << ARCH_ADDRESS_BITS);
    page_faults.group = faults_start(EVENT, page_faults.period);
    snapshot_metrics_start();
    pages_start();
    origins_start();
    owners_start(forked);
    statics_start(threshold);
    objects_start(EVENT, threshold);
    resident_track(EVENT, objects_measure);
    is_on = true;
    int failure = page_faults.group ? cairn_perf_register(&page_faults) : 0;
    if (!failure) return;
    group_mark(page_faults.group, METRIC_UNKNOWN, true);
    warn_of_no_faults(failure);
}

cairn_context touch_attribute(const struct cairn_perf_sample *sample, cairn_context path) {
    bool has_address = sample->address && !(sample->address >> ARCH_ADDRESS_BITS);
    return is_on && has_address ? faults_path_of_access(sample, path) : path;
}

const struct cairn_source touch_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY | CAIRN_SOURCE_EAGER_AFTER_FORK,
    .claim = claim,
    .implies = implies,
    .process_start = process_start,
    .process_end = resident_finish,
    .before_exec = resident_finish,
    .exec_failed = resident_resume,
};
