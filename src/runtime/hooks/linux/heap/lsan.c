/* LeakSanitizer's interface. The names are exported, since the loader binds weak references before
 * any of cairn's code runs. That puts them ahead of a sanitizer's shared runtime, so each call is
 * passed on too. */
#include "runtime/hooks/linux/startup.h"

#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/process.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/sources/leaks/exemptions.h"
#include "runtime/sources/leaks/leaks.h"

#define FUNCTIONS(X)                                        \
    X(void, ignore_object, (const void *))                  \
    X(void, disable, (void))                                \
    X(void, enable, (void))                                 \
    X(void, register_root_region, (const void *, size_t))   \
    X(void, unregister_root_region, (const void *, size_t)) \
    X(void, do_leak_check, (void))                          \
    X(int, do_recoverable_leak_check, (void))

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define AS_DECLARATION(result, name, parameters) EXPORTED result __lsan_##name parameters;
FUNCTIONS(AS_DECLARATION)

#define AS_INDEX(result, name, parameters) INDEX_OF_##name,
#define AS_NAME(result, name, parameters) "__lsan_" #name,
enum { FUNCTIONS(AS_INDEX) FUNCTION_COUNT };
static const char *const names[] = {FUNCTIONS(AS_NAME)};

/* NULL if no later module defines it, which is the usual case and so is remembered too. */
static void *next_function(size_t index) {
    static void *found[FUNCTION_COUNT];
    static bool has_searched[FUNCTION_COUNT];
    if (!LOAD_ACQUIRE(has_searched[index])) {
        STORE_RELAXED(found[index], os_next_function(names[index]));
        STORE_RELEASE(has_searched[index], true);
    }
    return LOAD_RELAXED(found[index]);
}

#define NEXT(name) ((__typeof__(&__lsan_##name))next_function(INDEX_OF_##name))

static bool is_honoured(void) { return process_is_recording() && leaks_takes_requests(); }

void __lsan_ignore_object(const void *pointer) {
    if (is_honoured()) exempt_block((uintptr_t)pointer);
    if (NEXT(ignore_object)) NEXT(ignore_object)(pointer);
}

void __lsan_disable(void) {
    if (is_honoured()) exempt_allocations_begin();
    if (NEXT(disable)) NEXT(disable)();
}

void __lsan_enable(void) {
    exempt_allocations_end();
    if (NEXT(enable)) NEXT(enable)();
}

void __lsan_register_root_region(const void *start, size_t size) {
    if (is_honoured()) exempt_region_add((struct address_range){(uintptr_t)start, size});
    if (NEXT(register_root_region)) NEXT(register_root_region)(start, size);
}

void __lsan_unregister_root_region(const void *start, size_t size) {
    if (is_honoured()) exempt_region_remove((struct address_range){(uintptr_t)start, size});
    if (NEXT(unregister_root_region)) NEXT(unregister_root_region)(start, size);
}

/* A library of stubs, which lets a program link without a sanitizer, is not one. */
static bool has_sanitizer(void) {
    return NEXT(do_leak_check) && os_next_function("__sanitizer_set_report_path");
}

/* A sanitizer takes the runtime's variables for roots, and a scan leaves pointers among them. */
static bool scan_for_leaks(bool is_final) {
    bool has_losses = is_honoured() && leaks_scan_on_request(is_final);
    if (has_sanitizer()) lock_wipe_stack();
    return has_losses;
}

void __lsan_do_leak_check(void) {
    if (NEXT(do_leak_check)) NEXT(do_leak_check)();
    scan_for_leaks(true);
}

int __lsan_do_recoverable_leak_check(void) {
    int theirs = NEXT(do_recoverable_leak_check) ? NEXT(do_recoverable_leak_check)() : 0;
    bool ours = scan_for_leaks(false);
    return has_sanitizer() ? theirs : ours;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void lsan_hide_if_asked(void) {
    if (!setting_number(SETTING_LSAN, 1, 0, 1)) rebind_past_exports(names, FUNCTION_COUNT);
}
