#include <unistd.h>

#include "base/alloc.h"
#include "store/image.h"
#include "store/packing.h"
#include "store/table_writer.h"
#include "test.h"

enum { CELLS = PACKED_ROWS * PACKED_COLUMNS, FUTURE_TABLE = 9999, RECORDS = 40001 };

static uint32_t random_cell(unsigned *seed) {
    return (uint32_t)rand_r(seed) << 16 ^ (uint32_t)rand_r(seed);
}

static void every_width_comes_back_and_any_flipped_bit_is_noticed(void **state) {
    (void)state;
    unsigned seed = 1;
    for (unsigned round = 0; round < 200; round++) {
        uint32_t cells[CELLS];
        for (size_t column = 0; column < PACKED_COLUMNS; column++) {
            uint32_t shared = random_cell(&seed);
            uint32_t varying = (uint32_t)((UINT64_C(1) << (round + column) % 33) - 1);
            for (size_t i = column; i < CELLS; i += PACKED_COLUMNS)
                cells[i] = shared ^ (random_cell(&seed) & varying);
        }
        char packed[PACKING_ROOM] = {0};
        char plain[PACKED_BLOCK];
        size_t size = packing_pack((const char *)cells, packed);
        assert_int_equal(packing_check(packed, size), size);
        assert_int_equal(packing_check(packed, size - 1), 0);
        packing_unpack(packed, plain);
        assert_memory_equal(plain, cells, sizeof cells);
        for (size_t bit = round; bit < 8 * size; bit += 97) {
            ((unsigned char *)packed)[bit / 8] ^= 1U << bit % 8;
            assert_int_equal(packing_check(packed, size), 0);
            ((unsigned char *)packed)[bit / 8] ^= 1U << bit % 8;
        }
    }
}

static size_t count_right_records(const char *path, bool is_damaged) {
    struct error err;
    struct image *image = image_open(path, &err);
    assert_non_null(image);
    assert_int_equal(image_damage(image) != NULL, is_damaged);
    size_t count;
    const uint32_t *records = image_table(image, FUTURE_TABLE, sizeof *records, &count);
    for (size_t i = 0; i < count; i++) assert_int_equal(records[i], i);
    image_close(image);
    return count;
}

static void a_packed_file_that_is_cut_keeps_its_whole_blocks(void **state) {
    (void)state;
    char path[] = "/tmp/cairn-test-packing-XXXXXX";
    close(mkstemp(path));
    static uint32_t records[RECORDS];
    for (uint32_t i = 0; i < RECORDS; i++) records[i] = i;
    struct error err;
    struct stored_table table = {FUTURE_TABLE, sizeof *records, RECORDS, records};
    assert_true(tables_write_quickly(path, &table, 1, &err));
    assert_int_equal(count_right_records(path, false), RECORDS);
    assert_int_equal(truncate(path, RECORDS / 2), 0);
    assert_in_range(count_right_records(path, true), RECORDS / 4, RECORDS / 2);
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_comes_back_and_any_flipped_bit_is_noticed),
        cmocka_unit_test(a_packed_file_that_is_cut_keeps_its_whole_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
