"""Programs that call LeakSanitizer's functions. LeakSanitizer itself is the oracle."""
import os
import re

import pytest
from support import execute
from support.needs import allocator_env, need

# The bytes that each case of lsan-calls.c loses.
LOST = {
    "ignored": 11, "ignored_by_interior_pointers": 12, "ignored_nothing": 13,
    "ignored_until_freed": 2014, "ignored_until_resized": 16, "ignored_after_a_failed_resize": 0,
    "disabled": 18, "disabled_in_one_thread": 19, "stray_ends": 20, "region_in_a_block": 32 + 21,
    "region_removed": 16 + 16 + 22, "region_with_holes": 23, "turned_off": 0, "checked_early": 0,
    "checked_with_a_leak": 25, "checked_and_recovered": 26, "in_child": 27,
    "in_many_threads": 8 * 28, "checked_by_an_exit_handler": 31,
}
# LeakSanitizer aborts these.
FATAL = {"stray_ends", "ignored_after_a_failed_resize"}


def lost(run):
    report = run.json()
    assert "lost_bytes" not in report["marks"], report["remarks"]
    return report["totals"]["lost_bytes"]


def summaries(result):
    return [int(size) for size in re.findall(r"SUMMARY: \w+: (\d+) byte", result.stderr)]


@pytest.mark.parametrize("case", LOST)
def test_the_verdict_is_leak_sanitizers(cairn, program, case):
    run = cairn.run(program("leaks/lsan-calls.c"), case)
    assert (lost(run), run.stdout, run.stderr) == (LOST[case], "", "")
    if case not in FATAL and "GUEST_WORK" not in os.environ:  # too slow if emulated
        need("LeakSanitizer")
        theirs = summaries(execute([program("leaks/lsan-calls.c", "-fsanitize=leak"), case],
                                   status=None))
        assert (theirs or [0])[-1] == LOST[case]


def test_ignored_blocks_are_reachable_and_their_frees_are_counted(cairn, program):
    run = cairn.run(program("leaks/lsan-calls.c"), "ignored")
    assert run.inclusive("make", "reachable_bytes") == 300
    run = cairn.run(program("leaks/lsan-calls.c"), "ignored_until_freed")
    assert run.inclusive("make", "leaked_bytes") == 2014


def test_a_program_that_turns_checking_off_passes_with_a_remark(cairn, program):
    run = cairn.run(program("leaks/lsan-calls.c"), "turned_off", flags=["--check"])
    assert "__lsan_is_turned_off" in run.report()


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal", "mimalloc"])
def test_other_allocators(cairn, program, allocator):
    for case in ["ignored_by_interior_pointers", "disabled", "region_in_a_block"]:
        run = cairn.run(program("leaks/lsan-calls.c"), case, env=allocator_env(allocator))
        assert lost(run) == LOST[case], case


def test_strong_references_reach_cairn_before_a_library_of_stubs(cairn, program):
    binary = program("leaks/lsan-calls.c", "-DSTRONG",
                     program("leaks/lsan-stubs.c", "-shared", "-fPIC"))
    for case in ["ignored", "checked_and_recovered"]:
        assert lost(cairn.run(binary, case)) == LOST[case]
    assert lost(cairn.run(binary, "ignored", env={"CAIRN_LSAN": 0})) == 311


def test_a_variable_hides_the_names(cairn, program):
    shown = cairn.run(program("leaks/lsan-calls.c"), "probe")
    assert (shown.stdout, lost(shown)) == ("1 1 0\n", 0)
    hidden = cairn.run(program("leaks/lsan-calls.c"), "probe", env={"CAIRN_LSAN": 0})
    assert (hidden.stdout, lost(hidden)) == ("0 0 0\n", 29)


@pytest.mark.parametrize("flags", [["-e", "MEMLEAK@4096"], ["-e", "IO"], ["--no-scan"]])
def test_the_calls_are_harmless_where_there_is_no_scan(cairn, program, flags):
    for case in ["in_many_threads", "in_child", "checked_early", "turned_off"]:
        run = cairn.run(program("leaks/lsan-calls.c"), case, flags=["--quiet", *flags])
        assert run.stderr == "" and "lost_bytes" not in run.json()["totals"]


@pytest.mark.needs("LeakSanitizer")
@pytest.mark.skipif("GUEST_WORK" in os.environ, reason="too slow if emulated")
@pytest.mark.parametrize("sanitizer", ["leak", "address"])
def test_a_sanitizer_still_gets_every_call(cairn, program, sanitizer):
    binary = program("leaks/lsan-calls.c", f"-fsanitize={sanitizer}")
    for case, env in [("ignored", {}), ("disabled", {}), ("disabled", {"CAIRN_LSAN": 0}),
                      ("region_with_holes", {}), ("checked_early", {}),
                      ("checked_with_a_leak", {}), ("checked_and_recovered", {})]:
        native = execute([binary, case], status=None)
        run = cairn.run(binary, case, status=native.returncode, env=env)
        assert summaries(run) == summaries(native), case
