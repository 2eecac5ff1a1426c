/* Built only with CAIRN_VERIFY_STACK_CACHE. The walk here starts from nothing and interprets each
 * frame's call-frame information again, so it also verifies the walker's reuse of its last walk. */
#include <stdlib.h>
#include <unistd.h>

#include "runtime/profile/call_tree.h"
#include "runtime/profile/log.h"
#include "runtime/unwind/stack_cache.h"
#include "runtime/unwind/steps.h"

static bool is_path_of(cairn_context context, struct frame_state state) {
    struct walker walker = {0};
    walker_move_to_this_thread(&walker);
    stack_walk_from(&walker.stack, state.sp);
    registers_from_state(&walker.registers[0], state);
    enum walk_end end = WALK_CONTINUE;
    for (bool is_return = true; end == WALK_CONTINUE; context = call_tree_parent(context)) {
        uint32_t frame = 0;
        end = slow_step(&walker, &is_return, &frame);
        if (context == CAIRN_ROOT || frame != call_tree_frame(context)) return false;
    }
    return context == (end == WALK_COMPLETE ? CAIRN_ROOT : call_tree.partial);
}

void stack_cache_verify(const struct cached_stack *stack, struct frame_state state) {
    static const char message[] =
        "cairn: the stack cache gave a wrong call path; this is a bug in cairn\n";
    static uint64_t verified;
    if (!is_path_of(site_at(stack->site)->node, state)) {
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        abort();
    }
    uint64_t count = FETCH_ADD(verified, 1) + 1;
    if (!(count & (count - 1))) log_always("verify", "%u stack cache hits were right", count);
}
