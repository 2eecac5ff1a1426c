#include "runtime/base/epoch.h"

#include "runtime/base/lock.h"
#include "runtime/base/state.h"

uintptr_t current_epoch = GUARD_IDLE + 2;

static void set_epoch(void *open) {
    STORE_RELEASE(fork_page.epoch, *(const bool *)open ? current_epoch : 0);
}

void fast_path_open(bool open) { run_locked(set_epoch, &open); }

static void advance(void *unused) {
    (void)unused;
    STORE_RELEASE(current_epoch, current_epoch + 2);
    if (fork_page.epoch) STORE_RELEASE(fork_page.epoch, current_epoch);
}

void fast_path_code_changed(void) { run_locked(advance, NULL); }

void fast_path_hold_back(void) { advance(NULL); }
