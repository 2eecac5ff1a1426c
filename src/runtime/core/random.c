#include "runtime/core/random.h"

#include "runtime/base/settings.h"
#include "runtime/os/modules.h"
#include "runtime/os/os.h"
#include "runtime/profile/storage.h"

static struct {
    uint64_t seed;
    uint64_t other_threads; /* those whose creation was not seen */
    uint32_t pid;           /* whose seed it is; 0 until started */
    bool must_repeat;
    void (*forget)(void);
} process;

static __thread uint64_t position;

static uint64_t mix(uint64_t value) {
    for (int round = 0; round < 3; round++) value = hash_word(value ^ value >> 31);
    return value ^ value >> 32;
}

uint64_t random_word(void) {
    if (!position) position = mix(FETCH_ADD(process.other_threads, 1) + 1);
    return mix(++position + process.seed);
}

static void read_seed(void) {
    uint64_t unseeded = mix(os_unix_ns()) + os_process_id();
    uint64_t seed = setting_number(SETTING_SEED, unseeded, 0, UINT64_MAX);
    process.must_repeat = seed != unseeded;
    /* A job's ranks are started from outside cairn. */
    process.seed = mix(seed + mix(setting_number(SETTING_STREAM, 0, 0, UINT64_MAX) +
                                  mix((uint64_t)storage_process()->rank + 1)));
}

void random_start(bool forked, void (*forget)(void)) {
    if (!forked || os_runtime_came_late())
        read_seed();
    else if (process.pid != os_process_id()) /* a fork that no hook saw: better not to repeat */
        process.seed = mix(process.seed + os_process_id());
    process.pid = os_process_id();
    process.forget = forget;
}

bool random_is_started(void) { return process.pid; }

uint64_t random_split(void) { return random_word() | 1; }

void random_adopt(uint64_t stream) { position = stream; }

uint64_t random_split_for_exec(void) { return process.must_repeat ? random_split() : 0; }

void random_before_fork(void) { random_word(); }

void random_after_fork(void) {
    if (!process.pid || process.pid == os_process_id()) return;
    process.seed = mix(random_word());
    process.pid = os_process_id();
    process.forget();
}
