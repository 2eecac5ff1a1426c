#include "runtime/unwind/calls.h"

#include "runtime/unwind/os/bare_code.h"

static bool can_read(uintptr_t start, size_t size) {
    uintptr_t last = start + size - 1;
    return os_can_read(start) && ((start ^ last) < os_page_size() || os_can_read(last));
}

static uintptr_t value_in(uintptr_t slot) {
    return slot % sizeof slot == 0 && os_can_read(slot) ? *(const uintptr_t *)slot : 0;
}

bool follows_call(uintptr_t return_address) {
    return can_read(return_address - ARCH_LONGEST_CALL, ARCH_LONGEST_CALL) &&
           arch_follows_call(return_address);
}

struct call call_before(uintptr_t return_address) {
    if (!follows_call(return_address)) return (struct call){CALL_NONE, 0, 0};
    bool is_slot = false;
    uintptr_t target = arch_call_target(return_address, &is_slot);
    if (is_slot) target = value_in(target);
    if (!target || !can_read(target, ARCH_LONGEST_STUB)) return (struct call){CALL_INDIRECT, 0, 0};
    uintptr_t slot = arch_stub_slot(target);
    uintptr_t final_target = slot ? value_in(slot) : 0;
    return (struct call){CALL_DIRECT, target, final_target ? final_target : target};
}

enum cfi_result find_entry(const struct module *module, uintptr_t *address, struct cfi_entry *out) {
    enum cfi_result result = cfi_find(&module->tables, *address, out);
    if (result == CFI_FOUND && !out->is_signal_frame) return result;
    uintptr_t stand_in = arch_signal_stand_in(*address, os_can_read);
    if (!stand_in && result != CFI_FOUND) stand_in = os_signal_stand_in(*address);
    const struct module *own = stand_in ? module_at(stand_in) : NULL;
    if (!own) return result;
    *address = stand_in;
    return cfi_find(&own->tables, stand_in, out);
}

bool call_frame_entry(uintptr_t address, struct cfi_entry *out) {
    const struct module *module = os_module_at(address) ? module_at(address) : NULL;
    return module && find_entry(module, &address, out) == CFI_FOUND;
}

bool has_call_frame_entry(uintptr_t address) {
    struct cfi_entry unused;
    return call_frame_entry(address, &unused);
}

bool is_signal_return(uintptr_t return_address) {
    struct cfi_entry entry;
    return call_frame_entry(return_address - 1, &entry) && entry.is_signal_frame;
}
