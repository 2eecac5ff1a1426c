/* The side table of live blocks, against a plain array of them. It never reads the blocks
 * themselves, so any address will do. */
#include "harness.h"
#include "runtime/os/space.h"
#include "runtime/sources/heap/blocks.h"

#define LEAF ((uintptr_t)1 << BLOCKS_LEAF_BITS)
#define BRANCH ((uintptr_t)1 << BLOCKS_ROOT_SHIFT)

/* The table cannot be emptied, so each test takes addresses far from all the others'. */
static uintptr_t new_branch(void) {
    static uintptr_t last;
    return last += 2 * BRANCH;
}

static void expect_no_stale(struct block block) {
    fail_msg("site %u was called stale", block.site);
}

static void add(uintptr_t address, struct block block) {
    assert_true(blocks_add(address, block, expect_no_stale));
}

static void assert_block(struct block found, struct block expected) {
    assert_int_equal(found.site, expected.site);
    if (!expected.site) return;
    assert_int_equal(found.size, expected.size);
    assert_int_equal(found.is_ignored, expected.is_ignored);
}

static const struct block no_block;

static void assert_round_trip(uintptr_t address, struct block block) {
    add(address, block);
    for (uintptr_t near = address - 64; near <= address + 64; near += 4)
        assert_block(blocks_find(near), near == address ? block : no_block);
    assert_block(blocks_take(address + 16), no_block);
    assert_block(blocks_take(address), block);
    assert_block(blocks_take(address), no_block);
}

static void sizes_and_sites_survive_at_every_boundary(void **state) {
    (void)state;
    static const uint64_t sizes[] = {0,
                                     1,
                                     ENTRY_LONG - 1,
                                     ENTRY_LONG,
                                     ENTRY_CONTINUES,
                                     1024,
                                     (1 << 21) - 1,
                                     1 << 21,
                                     (uint64_t)1 << 32,
                                     ((uint64_t)1 << 42) - 1};
    static const site_id sites[] = {1, ENTRY_WIDE_SITE - 1, ENTRY_WIDE_SITE, ENTRY_WIDE_SITE + 1,
                                    INT32_MAX};
    for (int far_apart = 0; far_apart < 2; far_apart++) {
        blocks_start(far_apart);
        uintptr_t branch = new_branch();
        const uintptr_t addresses[] = {branch, branch - 16, branch + LEAF - 32, branch + LEAF - 16,
                                       branch + LEAF, ARCH_ADDRESS_MASK - 15 - far_apart * LEAF,
                                       /* These are only for allocators that align to 8 bytes. */
                                       branch + 8, branch + LEAF - 8};
        for (size_t a = 0; a < COUNT_OF(addresses) - 2 * far_apart; a++)
            for (size_t i = 0; i < COUNT_OF(sizes) * COUNT_OF(sites) * 2; i++)
                assert_round_trip(addresses[a],
                                  (struct block){.size = sizes[i / 2 % COUNT_OF(sizes)],
                                                 .site = sites[i / 2 / COUNT_OF(sizes)],
                                                 .is_ignored = i % 2});
    }
}

static void impossible_blocks_are_refused(void **state) {
    (void)state;
    blocks_start(false);
    uintptr_t branch = new_branch();
    const struct {
        uintptr_t address;
        uint64_t size;
    } rows[] = {{0, 8}, {branch + 4, 8}, {ARCH_ADDRESS_MASK + 1, 8}, {branch, (uint64_t)1 << 42}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct block block = {.size = rows[i].size, .site = 1};
        assert_false(blocks_add_quickly(rows[i].address, block));
        assert_false(blocks_add(rows[i].address, block, expect_no_stale));
        assert_block(blocks_find(rows[i].address), no_block);
    }
}

static uint64_t stale_bytes;

static void sum_stale(struct block block) { stale_bytes += block.size; }

/* Its address is given out again, although cairn never saw it freed. */
static void a_stale_block_is_handed_back_once(void **state) {
    (void)state;
    static const struct {
        uint64_t old_size;
        intptr_t new_offset;
        uint64_t new_size;
    } rows[] = {{24, 0, 40},      {5000, 0, 40},   {5000, 16, 40},
                {5000, 32, 7000}, {24, -16, 7000}, {5000, -32, 7000}};
    blocks_start(false);
    uintptr_t old = new_branch();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        old += 1 << 16;
        uintptr_t address = old + rows[i].new_offset;
        struct block block = {.size = rows[i].new_size, .site = 2};
        add(old, (struct block){.size = rows[i].old_size, .site = 1});
        stale_bytes = 0;
        assert_false(blocks_add_quickly(address, block));
        assert_true(blocks_add(address, block, sum_stale));
        assert_int_equal(stale_bytes, rows[i].old_size);
        assert_block(blocks_take(address), block);
        assert_block(blocks_find(old), no_block);
    }
}

/* Both leaves have the same place among the fast path's shortcuts, and only one can hold it. */
static void distant_blocks_with_the_same_low_bits_stay_apart(void **state) {
    (void)state;
    blocks_start(false);
    uintptr_t first = new_branch() + 5 * LEAF;
    uintptr_t second = new_branch() + 5 * LEAF;
    struct block block = {.size = 8, .site = 1};
    add(first, block);
    add(second, block);
    assert_true(blocks_add_quickly(first + 32, block));
    assert_false(blocks_add_quickly(second + 64, block));
    assert_block(blocks_find(first + 32), block);
    assert_block(blocks_find(second + 32), no_block);
    assert_block(blocks_find(first + 64), no_block);
}

enum { WINDOW = 128 << 10, SLOTS = WINDOW / 8 };

/* A small heap, with a slot for each 8 bytes. */
static struct heap_model {
    uintptr_t start;
    uint64_t alignment, min_size;
    struct block blocks[SLOTS]; /* at the slot where each starts */
    bool is_taken[SLOTS];
    size_t count, visited;
} model;

static size_t slots_of(struct block block) {
    return round_up(larger(block.size, model.min_size), model.alignment) / 8;
}

static void try_to_allocate(size_t slot, uint64_t *seed) {
    struct block block = {
        .size = random_below(seed, random_below(seed, 4) ? 64 : 2500),
        .site = 1 + (site_id)random_below(seed, random_below(seed, 8) ? 1000 : INT32_MAX)};
    if (slot + slots_of(block) > SLOTS || memchr(&model.is_taken[slot], true, slots_of(block)))
        return;
    uintptr_t address = model.start + 8 * slot;
    if (random_below(seed, 2) || !blocks_add_quickly(address, block)) add(address, block);
    memset(&model.is_taken[slot], true, slots_of(block));
    model.blocks[slot] = block;
    model.count++;
}

static void release(size_t slot) {
    assert_block(blocks_take(model.start + 8 * slot), model.blocks[slot]);
    memset(&model.is_taken[slot], false, slots_of(model.blocks[slot]));
    model.blocks[slot] = no_block;
    model.count--;
}

static void ignore(size_t offset) {
    blocks_ignore_around(model.start + offset);
    size_t slot = offset / 8;
    while (slot && !model.blocks[slot].site) slot--;
    struct block *block = &model.blocks[slot];
    if (block->site && offset - 8 * slot < larger(block->size, 1)) block->is_ignored = true;
}

static bool visit(void *context, uintptr_t address, struct block block) {
    (void)context;
    assert_in_range(address, model.start, model.start + WINDOW - 8);
    assert_block(block, model.blocks[(address - model.start) / 8]);
    model.visited++;
    return true;
}

static void assert_table_is_model(void) {
    for (size_t slot = 0; slot < SLOTS; slot++)
        assert_block(blocks_find(model.start + 8 * slot), model.blocks[slot]);
    static struct os_pages pages;
    pages = (struct os_pages){0};
    os_pages_open(&pages);
    model.visited = 0;
    struct address_range window = {model.start, WINDOW};
    blocks_each(&pages, window, BLOCKS_ALIGNED, visit, NULL);
    blocks_each(&pages, window, BLOCKS_UNALIGNED, visit, NULL);
    assert_int_equal(model.visited, model.count);
    blocks_each(&pages, window, BLOCKS_LONG, visit, NULL);
    os_pages_close(&pages);
    size_t long_count = 0;
    for (size_t slot = 0; slot < SLOTS; slot += 2) {
        struct block block = model.blocks[slot];
        long_count += block.site && block.size >= ENTRY_LONG;
        if (!block.site || !block.size) continue;
        uintptr_t start = 0;
        assert_block(blocks_holding(model.start + 8 * slot + block.size - 1, block.size, &start),
                     block);
        assert_int_equal(start, model.start + 8 * slot);
    }
    assert_int_equal(model.visited, model.count + long_count);
}

static void random_calls_agree_with_the_model(void **state) {
    (void)state;
    static const struct {
        bool far_apart;
        uint64_t alignment, min_size;
        uintptr_t middle;
    } heaps[] = {{true, 16, 32, 0},
                 {true, 16, 32, 9 * LEAF},
                 {false, 16, 16, 11 * LEAF},
                 {false, 8, 8, 0},
                 {false, 8, 8, 13 * LEAF}};
    uint64_t seed = 1;
    for (size_t heap = 0; heap < COUNT_OF(heaps); heap++) {
        blocks_start(heaps[heap].far_apart);
        memset(&model, 0, sizeof model);
        model.start = new_branch() + heaps[heap].middle - WINDOW / 2;
        model.alignment = heaps[heap].alignment;
        model.min_size = heaps[heap].min_size;
        for (int i = 1; i <= 200000; i++) {
            size_t slot = random_below(&seed, WINDOW / model.alignment) * model.alignment / 8;
            if (i % 100 == 0)
                ignore(random_below(&seed, WINDOW));
            else if (model.blocks[slot].site)
                release(slot);
            else
                try_to_allocate(slot, &seed);
            if (i % 5000 == 0) assert_table_is_model();
        }
        assert_true(model.count > 500);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_agree_with_the_model),
        cmocka_unit_test(sizes_and_sites_survive_at_every_boundary),
        cmocka_unit_test(impossible_blocks_are_refused),
        cmocka_unit_test(a_stale_block_is_handed_back_once),
        cmocka_unit_test(distant_blocks_with_the_same_low_bits_stay_apart),
    };
    return cmocka_run_group_tests(tests, runtime_start, runtime_stop);
}
