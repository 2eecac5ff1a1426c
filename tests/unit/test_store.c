#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "store/image.h"
#include "store/table_writer.h"
#include "test.h"

enum { FUTURE_TABLE = 9999, PER_SECTION = PROFILE_ALIGNMENT / sizeof(uint64_t) };

/* As a process leaves it: one table in two sections, of which the first is over-claimed. */
static const struct sample {
    struct profile_header header;
    struct profile_section first;
    uint64_t first_records[PER_SECTION];
    struct profile_section strings;
    char text[PROFILE_ALIGNMENT];
    struct profile_section second;
    uint64_t second_records[PER_SECTION];
} sample = {
    .header = {.magic = PROFILE_MAGIC, .version = PROFILE_VERSION, .used = sizeof sample},
    .first = {FUTURE_TABLE, sizeof(uint64_t), PER_SECTION, PER_SECTION + 3, {0}},
    .first_records = {0, 1, 2, 3, 4, 5, 6, 7},
    .strings = {TABLE_STRINGS, 1, PROFILE_ALIGNMENT, 10, {0}},
    .text = "\0whole\0cut off",
    .second = {FUTURE_TABLE, sizeof(uint64_t), PER_SECTION, 2, {0}},
    .second_records = {8, 9, 10},
};

static char path[] = "/tmp/cairn-test-store-XXXXXX";
static struct error err;

static int write_file(const void *bytes, size_t size) {
    unlink(path);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    assert_int_equal(write(fd, bytes, size), size);
    return fd;
}

static size_t count_right_records(struct image *image) {
    size_t count;
    const uint64_t *records = image_table(image, FUTURE_TABLE, sizeof *records, &count);
    for (size_t i = 0; i < count; i++) assert_int_equal(records[i], i);
    return count;
}

static void sections_are_joined_and_records_resized(void **state) {
    (void)state;
    struct image *image = image_from_bytes(&sample, sizeof sample, "sample", &err);
    assert_int_equal(count_right_records(image), 10);
    size_t count;
    const uint64_t *wider = image_table(image, FUTURE_TABLE, 2 * sizeof *wider, &count);
    assert_true(count == 10 && wider[18] == 9 && wider[19] == 0);
    assert_string_equal(image_string(image, 1), "whole");
    assert_string_equal(image_string(image, 7), "");
    assert_string_equal(image_string(image, UINT32_MAX), "");
    assert_null(image_damage(image));
    image_close(image);
}

static void every_truncation_is_refused_or_marked(void **state) {
    (void)state;
    for (size_t size = 0; size < sizeof sample; size++) {
        struct image *image = image_from_bytes(&sample, size, "sample", &err);
        if (!image) continue;
        assert_non_null(image_damage(image));
        count_right_records(image);
        image_close(image);
    }
}

static void corrupt_tables_stay_inside_the_file(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct sample copy = sample;
        for (int i = 0; i < 3; i++)
            ((char *)&copy)[rand_r(&seed) % sizeof copy] = (char)rand_r(&seed);
        struct image *image = image_from_bytes(&copy, sizeof copy, "sample", &err);
        size_t count = 0;
        if (image) image_table(image, FUTURE_TABLE, sizeof(uint64_t), &count);
        assert_true(count <= sizeof copy);
        image_close(image);
    }
}

static void bad_headers_are_explained(void **state) {
    (void)state;
    static const struct {
        struct profile_header header;
        const char *hint;
    } rows[] = {
        {{.used = 0}, "could not record"},
        {{.magic = "#!/bin/s"}, "not a cairn profile"},
        {{.magic = PROFILE_MAGIC, .version = PROFILE_VERSION + 1, .used = 64}, "upgrade"},
        {{.magic = PROFILE_MAGIC, .version = 1, .flags = PROFILE_COMPRESSED, .used = 1ULL << 34},
         "claims to unpack"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_null(image_from_bytes(&rows[i].header, sizeof rows[i].header, "sample", &err));
        if (!strstr(err.text, rows[i].hint)) fail_msg("row %zu gave \"%s\"", i, err.text);
    }
}

static void only_an_unlocked_file_is_compacted(void **state) {
    (void)state;
    const struct process_record process = {.pid = 42};
    int fd = write_file(&sample, sizeof sample);
    assert_int_equal(ftruncate(fd, 4LL << 30) | flock(fd, LOCK_EX), 0);
    struct image *image = image_open(path, &err);
    assert_true(image_is_running(image) && !image_compact(image, &process, path, &err));
    image_close(image);
    close(fd);

    image = image_open(path, &err);
    assert_true(!image_is_running(image) && image_compact(image, &process, path, &err));
    image_close(image);
    image = image_open(path, &err);
    assert_true(image_is_finished(image) && !image_damage(image));
    assert_int_equal(image_process(image)->pid, 42);
    assert_int_equal(count_right_records(image), 10);
    image_close(image);
}

static void a_table_of_zeros_is_not_taken_for_a_bomb(void **state) {
    (void)state;
    size_t count = 32 << 20;
    char *zeros = xcalloc(count, 1);
    assert_true(tables_write(path, &(struct stored_table){FUTURE_TABLE, 1, count, zeros}, 1, &err));
    free(zeros);
    struct image *image = image_open(path, &err);
    assert_non_null(image);
    image_table(image, FUTURE_TABLE, 1, &count);
    assert_int_equal(count, 32 << 20);
    image_close(image);
}

static void a_symlink_is_replaced_and_not_followed(void **state) {
    (void)state;
    char *target = concat(path, ".target", NULL);
    unlink(path);
    assert_int_equal(symlink(target, path), 0);
    assert_true(tables_write(path, NULL, 0, &err));
    struct stat status;
    assert_true(lstat(path, &status) == 0 && status.st_mode == (S_IFREG | 0600));
    assert_int_not_equal(access(target, F_OK), 0);
    free(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sections_are_joined_and_records_resized),
        cmocka_unit_test(every_truncation_is_refused_or_marked),
        cmocka_unit_test(corrupt_tables_stay_inside_the_file),
        cmocka_unit_test(bad_headers_are_explained),
        cmocka_unit_test(only_an_unlocked_file_is_compacted),
        cmocka_unit_test(a_table_of_zeros_is_not_taken_for_a_bomb),
        cmocka_unit_test(a_symlink_is_replaced_and_not_followed),
    };
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
