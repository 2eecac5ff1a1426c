/* Whole walks: of stacks laid out by hand, and of this program's own against backtrace(). */
#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>

#include "eh_frame.h"
#include "harness.h"
#include "runtime/profile/call_tree.h"
#include "runtime/unwind/walker.h"

static struct walker walker;

static int new_walker(void **state) {
    (void)state;
    walker = (struct walker){0};
    walker_move_to_this_thread(&walker);
    return 0;
}

static void assert_walk(const struct fake_stack *stack) {
    assert_path(walk_from_call(&walker, &stack->innermost), stack->addresses, stack->depth + 1);
}

/* Shallow stacks often meet the last one's registers with other callers behind them. Deep ones
 * make the walker's arrays grow in the middle of a walk. */
static void random_stacks_give_their_own_paths(void **state) {
    uint64_t seed = 1;
    for (size_t max_depth = 3; max_depth < MAX_CALLS; max_depth *= 2) {
        new_walker(state);
        struct fake_stack stack = {0};
        for (size_t i = 0; i < 150000 / max_depth; i++) {
            fake_stack_mutate(&stack, max_depth, &seed);
            assert_walk(&stack);
        }
    }
}

static void a_walk_stops_where_it_meets_the_last(void **state) {
    (void)state;
    struct fake_stack stack = {.depth = 20};
    for (size_t i = 0; i < stack.depth; i++) stack.calls[i].function = PLAIN;
    fake_stack_lay_out(&stack);
    assert_walk(&stack);
    assert_int_equal(walker.fresh_count, 21);
    assert_walk(&stack);
    assert_int_equal(walker.fresh_count, 0);
    for (size_t i = 0; i < stack.depth; i++) {
        stack.calls[i].function = PLAIN_TWIN;
        fake_stack_lay_out(&stack);
        assert_walk(&stack);
        assert_int_equal(walker.fresh_count, stack.depth - i);
    }
    walker_forget(&walker);
    assert_walk(&stack);
    assert_int_equal(walker.fresh_count, 21);
}

static void a_wild_frame_pointer_gives_a_partial_path(void **state) {
    (void)state;
    struct fake_stack stack = {.calls = {{PLAIN, 0}, {USES_FP, 1}, {PLAIN, 0}}, .depth = 3};
    fake_stack_lay_out(&stack);
    const uintptr_t wild[] = {0, stack.innermost.sp - 64, stack.innermost.fp + 1,
                              ARCH_ADDRESS_MASK - 31};
    for (size_t i = 0; i < COUNT_OF(wild); i++) {
        assert_walk(&stack);
        struct frame_state damaged = stack.innermost;
        damaged.fp = wild[i];
        cairn_context context = walk_from_call(&walker, &damaged);
        assert_int_equal(call_tree_parent(call_tree_parent(context)), call_tree.partial);
    }
}

/* Real stacks. A route is a string with a letter for each kind of call to make. */

enum { MAX_FRAMES = 1024 };

/* Checked afterwards, as cmocka cannot fail on another thread. */
static struct {
    cairn_context context, interrupted;
    uintptr_t caller;
    void *frames[MAX_FRAMES];
    size_t count;
} seen;

static void follow(const char *route);

/* Keeps a call from becoming a jump, and a variable on the stack. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

NOINLINE static void walk_here(void) {
    struct frame_state caller = ARCH_CALLER();
    seen.caller = caller.ip;
    seen.context = walk_from_call(&walker, &caller);
    seen.count = (size_t)backtrace(seen.frames, MAX_FRAMES);
}

NOINLINE static void with_large_frame(const char *route) {
    char buffer[5000];
    follow(route);
    KEEP(buffer);
}

NOINLINE static void with_alloca(const char *route) {
    char *buffer = alloca(16 * strlen(route) + 1);
    follow(route);
    KEEP(buffer);
}

NOINLINE static void with_realigned_frame(const char *route) {
    _Alignas(128) char aligned[128];
    char *buffer = alloca(strlen(route) + 1);
    follow(route);
    KEEP(aligned);
    KEEP(buffer);
}

static int compare_by_following(const void *a, const void *b, void *route) {
    if (*(const char **)route) follow(*(const char **)route);
    *(const char **)route = NULL;
    return *(const int *)a - *(const int *)b;
}

static const char *volatile route_in_handler;

static void handler(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    uint32_t leaf = 0;
    cairn_context path = walk_from_signal(&walker, context, &leaf);
    seen.interrupted = leaf ? call_tree_child(path, leaf) : path;
    follow(route_in_handler);
    KEEP(context);
}

NOINLINE static void follow(const char *route) {
    const char *rest = route + 1;
    switch (*route) {
    case 'l': with_large_frame(rest); break;
    case 'a': with_alloca(rest); break;
    case 'r': with_realigned_frame(rest); break;
    case 'q': qsort_r((int[]){2, 1}, 2, sizeof(int), compare_by_following, &rest); break;
    case 's':
        route_in_handler = rest;
        raise(SIGUSR1);
        break;
    default: walk_here();
    }
    KEEP(route);
}

/* backtrace() begins further in, by a number of frames that depends on the sanitizers. */
static void assert_same_as_backtrace(void) {
    const uintptr_t *frames = (const uintptr_t *)seen.frames;
    size_t first = 0;
    while (first < seen.count && frames[first] != seen.caller) first++;
    assert_in_range(seen.count, first + 2, MAX_FRAMES - 1);
    assert_path(seen.context, frames + first, seen.count - first);
}

static void real_stacks_agree_with_backtrace(void **state) {
    (void)state;
    uint64_t seed = 2;
    char route[41] = "";
    size_t reused = 0;
    for (int i = 0; i < 2000; i++) {
        size_t at = random_below(&seed, smaller(strlen(route) + 1, sizeof route - 1));
        for (size_t end = smaller(at + 1 + random_below(&seed, 8), sizeof route - 1); at < end;
             at++)
            route[at] = "larq"[random_below(&seed, 4)];
        if (random_below(&seed, 4) == 0) route[at] = '\0';
        follow(route);
        assert_same_as_backtrace();
        reused += walker.fresh_count < walker.depth;
    }
    assert_true(reused > 1900);
}

static void walks_cross_and_start_from_signal_frames(void **state) {
    (void)state;
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_NODEFER};
    assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
    static const char *const routes[] = {"s", "las", "sqr", "rsasl", "qsss", "s"};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        follow(routes[i]);
        assert_same_as_backtrace();
        /* The last interrupted instruction is the innermost frame that made no call. */
        cairn_context context = seen.context;
        while (context != CAIRN_ROOT &&
               call_tree_frame_record(call_tree_frame(context))->flags & FRAME_RETURN)
            context = call_tree_parent(context);
        assert_int_not_equal(context, CAIRN_ROOT);
        assert_int_equal(seen.interrupted, context);
    }
}

static void *follow_on_thread(void *route) {
    walker_move_to_this_thread(&walker);
    follow(route);
    return NULL;
}

static void a_walker_moves_between_threads(void **state) {
    (void)state;
    static char routes[][8] = {"lar", "laq", "", "lar"};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, follow_on_thread, routes[i]), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_same_as_backtrace();
        assert_int_equal(walker.fresh_count, walker.depth);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_give_their_own_paths),
        cmocka_unit_test_setup(a_walk_stops_where_it_meets_the_last, new_walker),
        cmocka_unit_test_setup(a_wild_frame_pointer_gives_a_partial_path, new_walker),
        cmocka_unit_test_setup(real_stacks_agree_with_backtrace, new_walker),
        cmocka_unit_test_setup(walks_cross_and_start_from_signal_frames, new_walker),
        cmocka_unit_test_setup(a_walker_moves_between_threads, new_walker),
    };
    return cmocka_run_group_tests(tests, runtime_start, runtime_stop);
}
