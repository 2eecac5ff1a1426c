/* musl is built with no unwind tables, and every stack passes through it. */
#include "runtime/unwind/os/bare_code.h"

#include "instructions.h"
#include "runtime/base/lock.h"
#include "runtime/os/linux/libc.h"
#include "runtime/unwind/os/musl/ways_out.h"
#include "signal_return.h"

struct question {
    struct address_range code;
    uintptr_t ip;
    bool is_return, is_answered;
    uintptr_t function; /* the exported one that holds the address, or 0 */
    struct rule *rule;
};

static void match_function(void *argument, const char *name, uint64_t address, uint64_t size) {
    (void)name;
    struct question *question = argument;
    uintptr_t start = ((const struct link_map *)os_system_library())->l_addr + address;
    if (address_to_look_up(question->ip, question->is_return) - start < size)
        question->function = start;
}

/* Of the functions that never return, the exported ones are such as exit. The others are those in
 * which the process and its threads begin. */
static bool derive_without_return(struct question *question) {
    os_module_each_function(os_system_library(), match_function, question);
    if (question->function)
        return follow_way_in(question->code, question->function, question->ip, question->rule);
    *question->rule = (struct rule){.kind = RULE_OUTERMOST};
    return question->is_return;
}

static void derive(void *argument) {
    struct question *question = argument;
    enum way_out way =
        find_way_out(question->code, question->ip, question->is_return, question->rule);
    question->is_answered = way == WAY_NONE ? derive_without_return(question) : way == WAY_FOUND;
}

/* Empty unless the address is the library's. */
static struct address_range library_code_around(uintptr_t address) {
    return os_module_at(address) == os_system_library() ? os_code_around(address)
                                                        : (struct address_range){0};
}

bool os_derive_rule(uintptr_t ip, bool is_return, struct rule *out) {
    struct question question = {library_code_around(address_to_look_up(ip, is_return)), ip,
                                is_return, .rule = out};
    if (question.code.size) run_locked(derive, &question);
    out->is_derived = question.is_answered;
    return question.is_answered;
}

uintptr_t os_signal_stand_in(uintptr_t address) {
    bool is_restorer =
        range_holds(library_code_around(address), address + 2 * LONGEST_INSTRUCTION) &&
        (instructions_return_from_signal(address) || instructions_return_from_signal(address + 1));
    return is_restorer ? (uintptr_t)arch_signal_return : 0;
}
