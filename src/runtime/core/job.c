#include "runtime/core/job.h"

#include "runtime/os/os.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

static struct job_place place;
static struct table records = TABLE(TABLE_JOB, struct job_record, 2);

static const char *variable(const char *name) {
    for (char *const *entry = os_environment(); *entry; entry++) {
        const char *value = **entry == *name ? text_value_of(*entry, name) : NULL;
        if (value) return *value ? value : NULL;
    }
    return NULL;
}

const struct job_place *job_read(void) {
    place = job_place_find(variable);
    return &place;
}

void job_describe(void) {
    if (place.rank < 0) return;
    storage_process()->rank = place.rank;
    storage_process()->job = storage_string(place.id);
    uint32_t id = 0;
    struct job_record *record = table_append(&records, &id);
    if (record) record->size = place.size;
}
