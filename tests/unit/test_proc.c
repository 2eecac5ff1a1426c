#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/os/linux/proc.h"
#include "test.h"

static void a_name_cannot_pass_for_other_fields(void **state) {
    (void)state;
    uint32_t start = proc_stat(getpid()).start;
    assert_int_equal(prctl(PR_SET_NAME, ") Z 9\nPPid:\t1"), 0);
    struct proc_stat stat = proc_stat(getpid());
    assert_int_equal(stat.state, 'R');
    assert_int_equal(stat.threads, 1);
    assert_int_equal(stat.start, start);
    struct proc_status status;
    assert_true(proc_status(getpid(), &status));
    assert_int_equal(status.parent, getppid());
    assert_int_equal(status.inner_id, getpid());
    assert_int_equal(status.users[1], geteuid());
}

static void a_missing_process_has_nothing(void **state) {
    (void)state;
    assert_int_equal(proc_stat(INT_MAX).state, 0);
    assert_false(proc_status(INT_MAX, &(struct proc_status){0}));
    assert_int_equal(proc_syscall(INT_MAX).number, -1);
    assert_null(proc_find_entry(INT_MAX, "environ", '\0', ""));
    struct proc_maps maps = proc_maps(INT_MAX);
    assert_false(maps.is_whole);
    assert_int_equal(maps.mappings.count, 0);
    proc_maps_free(&maps);
}

static void a_mapped_file_keeps_the_spaces_in_its_path(void **state) {
    (void)state;
    int fd = memfd_create("a (b)  c", MFD_CLOEXEC);
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    struct proc_maps maps = proc_maps(getpid());
    const struct mapping *mapping = proc_maps_find(&maps, (uintptr_t)page);
    assert_true(maps.is_whole);
    assert_string_equal(mapping ? mapping->path : "", "/memfd:a (b)  c");
    proc_maps_free(&maps);
    munmap(page, 1);
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_pass_for_other_fields),
        cmocka_unit_test(a_missing_process_has_nothing),
        cmocka_unit_test(a_mapped_file_keeps_the_spaces_in_its_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
