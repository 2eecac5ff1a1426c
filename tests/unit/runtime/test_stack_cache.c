/* The stack cache, filled from real walks of stacks that are laid out by hand. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "eh_frame.h"
#include "harness.h"
#include "runtime/unwind/stack_cache.h"

enum { TAGS = 1 << STACK_CACHE_TAG_BITS };

static struct walker walker;
static struct stack_cache cache;
static struct site_table sites;
static cairn_group group;

static int start(void **state) {
    if (runtime_start(state) != 0) return -1;
    group = group_declare("TEST", NULL, TAG_SIZE_CLASS, TAGS);
    return group ? 0 : -1;
}

static int new_cache(void **state) {
    (void)state;
    cache = (struct stack_cache){0};
    walker_move_to_this_thread(&walker);
    return 0;
}

/* 0 for a miss. */
static site_id find(const struct fake_stack *stack, uint32_t tag) {
    const struct cached_stack *hit = stack_cache_find(&cache, stack->innermost, tag);
    if (hit) assert_ptr_equal(hit->counters, site_counters_own(&sites, hit->site));
    return hit ? hit->site : 0;
}

/* As a hook does it: after a miss, and a walk. */
static site_id add(const struct fake_stack *stack, uint32_t tag) {
    assert_int_equal(find(stack, tag), 0);
    site_id site = site_for(&sites, walk_from_call(&walker, &stack->innermost), group, tag);
    assert_int_not_equal(site, 0);
    stack_cache_add(&cache, &walker, tag, site, site_counters_own(&sites, site));
    return site;
}

/* Bit n of `twins` chooses the function of call n. */
static void lay_out_plain(struct fake_stack *stack, size_t depth, uint64_t twins) {
    stack->depth = depth;
    for (size_t i = 0; i < depth; i++, twins >>= 1)
        stack->calls[i].function = twins & 1 ? PLAIN_TWIN : PLAIN;
    fake_stack_lay_out(stack);
}

static void a_hit_needs_the_same_tag_and_registers(void **state) {
    (void)state;
    struct fake_stack stack = {.calls = {{USES_FP, 1}, {PLAIN, 0}}, .depth = 2};
    fake_stack_lay_out(&stack);
    site_id site = add(&stack, 5);
    for (uint32_t tag = 0; tag < TAGS; tag++)
        assert_int_equal(find(&stack, tag), tag == 5 ? site : 0);
    uintptr_t *registers[] = {&stack.innermost.ip, &stack.innermost.sp, &stack.innermost.fp};
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        *registers[i] -= 16;
        assert_int_equal(find(&stack, 5), 0);
        *registers[i] += 16;
    }

    lay_out_plain(&stack, 3, 0);
    site = add(&stack, 5);
    stack.innermost.fp ^= 0xff0; /* no frame of this stack is found from it */
    assert_int_equal(find(&stack, 5), site);
}

static void exactly_the_words_that_a_walk_needs_are_compared(void **state) {
    (void)state;
    /* From the innermost word outwards. The path depends on r, a return address; f, a saved fp that
     * a caller is found from; and c, a saved CFA. */
    static const struct {
        struct fake_call calls[4];
        const char *words;
    } rows[] = {
        {{{PLAIN, 0}}, ".r"},
        {{{PLAIN, 0}, {CLOBBERS_FP, 0}}, "...r.r"},
        {{{USES_FP, 1}, {CLOBBERS_FP, 0}}, "..fr...r"},
        {{{USES_FP, 0}, {PLAIN, 0}, {USES_FP, 0}}, "fr.r.r"},
        {{{USES_FP, 0}, {CLOBBERS_FP, 0}, {CLOBBERS_FP, 0}}, "...r..fr.r"},
        {{{USES_FP, 0}, {REALIGNS, 1}}, "cf...r.r"},
    };
    for (uint32_t row = 0; row < COUNT_OF(rows); row++) {
        struct fake_stack stack = {0};
        for (; rows[row].calls[stack.depth].function != OUTERMOST; stack.depth++)
            stack.calls[stack.depth] = rows[row].calls[stack.depth];
        fake_stack_lay_out(&stack);
        site_id site = add(&stack, row);
        uintptr_t *words = (uintptr_t *)stack.innermost.sp;
        for (size_t i = 0; rows[row].words[i]; i++) {
            words[i] ^= 16;
            if (find(&stack, row) != (rows[row].words[i] == '.' ? site : 0))
                fail_msg("row %u, word %zu", row, i);
            words[i] ^= 16;
        }
    }
}

/* The comparison is unrolled, so each length of its list is tried with each place in it. */
static void any_caller_that_differs_is_a_miss(void **state) {
    struct fake_stack stack = {0};
    for (size_t depth = 1; depth <= 40; depth++) {
        new_cache(state);
        lay_out_plain(&stack, depth, 0);
        site_id site = add(&stack, 0);
        assert_int_equal(find(&stack, 0), site);
        for (size_t i = 0; i < depth; i++) {
            lay_out_plain(&stack, depth, (uint64_t)1 << i);
            assert_int_equal(find(&stack, 0), 0);
        }
    }
}

static void stacks_with_one_key_are_kept_side_by_side(void **state) {
    (void)state;
    struct fake_stack stack = {0};
    site_id added[4];
    for (size_t i = 0; i < COUNT_OF(added); i++) {
        lay_out_plain(&stack, 6, i);
        added[i] = add(&stack, 0);
    }
    for (size_t i = 0; i < COUNT_OF(added); i++) {
        lay_out_plain(&stack, 6, i);
        assert_int_equal(find(&stack, 0), added[i]);
    }
}

static void keys_that_share_a_slot_are_told_apart(void **state) {
    (void)state;
    struct fake_stack stack = {0};
    struct owner {
        size_t depth;
        uint32_t tag;
    } owners[1 << STACK_CACHE_SLOT_BITS] = {0};
    /* There are more keys than slots. */
    for (size_t depth = 1; depth <= COUNT_OF(owners) / TAGS + 1; depth++) {
        lay_out_plain(&stack, depth, 0);
        for (uint32_t tag = 0; tag < TAGS; tag++) {
            uint32_t hash = stack_cache_first_hash(stack_cache_key(stack.innermost.ip, tag),
                                                   stack.innermost.sp);
            struct owner *owner = &owners[stack_cache_slot(&cache, hash) - cache.slots];
            if (!owner->depth) {
                *owner = (struct owner){depth, tag};
                continue;
            }
            site_id first = add(&stack, tag);
            lay_out_plain(&stack, owner->depth, 0);
            site_id second = add(&stack, owner->tag);
            assert_int_equal(find(&stack, owner->tag), second);
            lay_out_plain(&stack, depth, 0);
            assert_int_equal(find(&stack, tag), first);
            return;
        }
    }
    fail_msg("no two keys share a slot");
}

static void forgotten_stacks_miss_until_added_again(void **state) {
    (void)state;
    struct fake_stack stack = {0};
    lay_out_plain(&stack, 4, 0);
    for (int round = 0; round < 3; round++) {
        site_id site = add(&stack, 1);
        assert_int_equal(find(&stack, 1), site);
        stack_cache_forget(&cache);
        assert_int_equal(find(&stack, 1), 0);
    }
}

static void a_stack_that_is_too_deep_is_not_kept(void **state) {
    (void)state;
    struct fake_stack stack = {0};
    lay_out_plain(&stack, MAX_CALLS, 0);
    add(&stack, 0);
    assert_int_equal(find(&stack, 0), 0);
}

/* With enough stacks to fill the cache many times over. */
static void every_hit_is_the_stacks_own_path(void **state) {
    (void)state;
    uint64_t seed = 3;
    struct fake_stack stack = {0};
    size_t hits = 0;
    size_t restarts = 0;
    for (int i = 0; i < 100000; i++) {
        fake_stack_mutate(&stack, i % 10000 < 8000 ? 4 : 30, &seed);
        uint32_t tag = (uint32_t)random_below(&seed, 2);
        site_id site = find(&stack, tag);
        if (site) {
            hits++;
            assert_int_equal(site_at(site)->tag, tag);
            assert_path(site_at(site)->node, stack.addresses, stack.depth + 1);
        } else {
            add(&stack, tag);
            restarts += cache.lines_used == 0;
        }
    }
    assert_true(hits > 20000);
    assert_true(restarts > 10);
}

static sigjmp_buf before_abort;

static void leave_abort(int number) { siglongjmp(before_abort, number); }

/* Whether verifying the hit on this stack aborts. If it does, it must say why. */
static bool is_refused(const struct cached_stack *hit, const struct fake_stack *stack) {
    int messages = memfd_create("stderr", 0);
    int saved = dup(STDERR_FILENO);
    dup2(messages, STDERR_FILENO);
    signal(SIGABRT, leave_abort);
    volatile bool aborted = true;
    if (!sigsetjmp(before_abort, 1)) {
        stack_cache_verify(hit, stack->innermost);
        aborted = false;
    }
    signal(SIGABRT, SIG_DFL);
    dup2(saved, STDERR_FILENO);
    char message[256] = "";
    assert_true(pread(messages, message, sizeof message - 1, 0) >= 0);
    close(saved);
    close(messages);
    assert_int_equal(strstr(message, "the stack cache gave a wrong call path") != NULL, aborted);
    return aborted;
}

static void verification_aborts_on_a_wrong_hit(void **state) {
    (void)state;
    struct fake_stack stack = {0};
    lay_out_plain(&stack, 5, 0);
    add(&stack, 0);
    const struct cached_stack *hit = stack_cache_find(&cache, stack.innermost, 0);
    assert_false(is_refused(hit, &stack));
    static const struct {
        size_t depth;
        uint64_t twins;
    } others[] = {{5, 1}, {5, 16}, {4, 0}, {6, 0}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        lay_out_plain(&stack, others[i].depth, others[i].twins);
        assert_true(is_refused(hit, &stack));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_hit_needs_the_same_tag_and_registers, new_cache),
        cmocka_unit_test_setup(exactly_the_words_that_a_walk_needs_are_compared, new_cache),
        cmocka_unit_test(any_caller_that_differs_is_a_miss),
        cmocka_unit_test_setup(stacks_with_one_key_are_kept_side_by_side, new_cache),
        cmocka_unit_test_setup(keys_that_share_a_slot_are_told_apart, new_cache),
        cmocka_unit_test_setup(forgotten_stacks_miss_until_added_again, new_cache),
        cmocka_unit_test_setup(a_stack_that_is_too_deep_is_not_kept, new_cache),
        cmocka_unit_test_setup(every_hit_is_the_stacks_own_path, new_cache),
        cmocka_unit_test_setup(verification_aborts_on_a_wrong_hit, new_cache),
    };
    return cmocka_run_group_tests(tests, start, runtime_stop);
}
