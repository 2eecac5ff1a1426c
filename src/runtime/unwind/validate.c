#include "runtime/unwind/validate.h"

#include "runtime/base/counters.h"
#include "runtime/base/settings.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"
#include "runtime/unwind/calls.h"
#include "runtime/util/text.h"

/* Keys under a path, far above those of sites, whose nodes record that it has been seen. */
#define SEEN_AS_CALLEE UINT32_MAX
#define SEEN_AS_INNERMOST (UINT32_MAX - 1)

bool validation_is_on;
static bool validates_calls;

void validate_start(void) {
    validates_calls = setting_number(SETTING_VALIDATE, 0, 0, 1);
    validation_is_on = validates_calls || log_is_on(DEBUG_UNWIND);
    if (validates_calls) storage_process()->flags |= PROCESS_VALIDATED;
}

static bool is_new(cairn_context path, uint32_t key) {
    uint32_t id = path == call_tree.over_limit ? CAIRN_NO_CONTEXT : call_tree_child(path, key);
    return id != CAIRN_NO_CONTEXT &&
           !__atomic_exchange_n(&call_tree_node(id)->below, 1, __ATOMIC_RELAXED);
}

static void log_place(const char *label, const char *what, uintptr_t ip) {
    const struct module *module = module_at(ip);
    if (module)
        log_always(label, "%s %s+%x", what, module->id ? text_base_name(module->path) : "<no file>",
                   (uint64_t)(ip - module->bias));
}

/* `callee` is an address inside the function that returns there, or 0 for one of cairn's hooks. */
static enum counter classify_return(uintptr_t return_address, uintptr_t callee) {
    if (is_signal_return(return_address) || os_is_coroutine_base(return_address) ||
        (callee && is_signal_return(callee + 1)))
        return COUNTER_VALIDATED_OTHER;
    struct call call = call_before(return_address);
    if (call.kind == CALL_INDIRECT) return COUNTER_VALIDATED_INDIRECT;
    if (call.kind == CALL_NONE) return COUNTER_VALIDATED_WRONG;
    if (!callee)
        return os_module_at(call.final_target) == os_module_at((uintptr_t)classify_return)
                   ? COUNTER_VALIDATED_CONFIRMED
                   : COUNTER_VALIDATED_TAIL;
    struct cfi_entry entry;
    if (!call_frame_entry(callee, &entry)) return COUNTER_VALIDATED_OTHER;
    struct address_range function = {entry.start, entry.end - entry.start};
    return range_holds(function, call.target) || range_holds(function, call.final_target)
               ? COUNTER_VALIDATED_CONFIRMED
               : COUNTER_VALIDATED_TAIL;
}

static void validate_return(uintptr_t return_address, uintptr_t callee) {
    if (!validates_calls || !return_address) return; /* a scan's marker has no address */
    enum counter outcome = classify_return(return_address, callee);
    counter_add(outcome, 1);
    if (outcome == COUNTER_VALIDATED_WRONG)
        log_place("validate", "no call precedes the return address", return_address);
}

/* The innermost frame of a slow walk from a signal is the interrupted instruction itself. */
static uintptr_t address_inside(const struct walker *walker, uint32_t index, uintptr_t leaf_ip) {
    while (!walker->kept[index].state.ip && index < walker->depth) index++;
    uintptr_t ip = walker->kept[index].state.ip;
    bool is_exact = ip == leaf_ip ||
                    (index < walker->depth && is_signal_return(walker->kept[index + 1].state.ip));
    return ip - !is_exact;
}

void validate_walk(const struct walker *walker, uintptr_t leaf_ip, cairn_context leaf_path) {
    const struct kept_frame *kept = walker->kept;
    uint32_t index = walker->depth;
    if (!index) return;
    if (leaf_path != kept[index].context ? is_new(leaf_path, SEEN_AS_CALLEE)
                                         : !leaf_ip && is_new(leaf_path, SEEN_AS_INNERMOST))
        validate_return(kept[index].state.ip, leaf_ip);
    for (; index && is_new(kept[index].context, SEEN_AS_CALLEE); index--) {
        if (index > 1)
            validate_return(kept[index - 1].state.ip, address_inside(walker, index, leaf_ip));
        else if (kept[0].context == call_tree.partial && log_is_on(DEBUG_UNWIND))
            log_place("unwind", "a stack stopped at", kept[1].state.ip);
    }
}
