"""The split of what is not freed into lost and reachable."""
import collections
import os
import re

import pytest
from support import ROOT, execute
from support.needs import allocator_env, need

# The bytes that each case of roots.c loses: directly, and indirectly.
LOST = {
    "single": (1000, 0), "lost_list": (40, 999 * 40), "lost_tree": (48, 62 * 48),
    "cut_list": (24, 6 * 24), "ring": (32, 32), "ring_under_a_later_block": (200, 96),
    "past_the_end": (64, 0), "disguised": (72, 0), "no_size": (0, 0), "unaligned": (88, 0),
    "only_in_freed_memory": (136, 0), "beyond_a_shrunk_block": (152, 0),
    "under_a_huge_block": (1 << 20, 168), "in_unmapped": (312, 0), "at_underscore_exit": (360, 0),
    "at_quick_exit_call": (368, 0), "in_waiting_thread": (424, 0),
    "in_dead_thread": (472 + 488 + 504, 0), "after_main_thread": (536, 0),
    "in_child": (568 + 600, 0), "before_exec": (1000, 0),
    "in_dropped_results": (648 + 664, 0), "in_returned_break": (696, 0),
    "behind_half_a_pointer": (128 << 20, 0),
    **dict.fromkeys([
        "nothing", "kept_list", "interior", "aligned", "in_tls", "in_key", "in_environment",
        "in_library", "in_mapping", "in_shared_mapping", "in_huge_mapping", "in_read_only_data",
        "behind_a_guard_page", "on_stack_at_exit", "freed_by_handler", "handed_to_new_threads",
        "in_coroutine", "in_running_register", "in_sleeping_register", "in_unjoined_result",
        "in_own_break", "at_the_end"], (0, 0)),
}

# Where LeakSanitizer's answer is not the true one; docs/leaks.md gives the reasons.
SANITIZER_DIFFERS = {
    "no_size", "in_mapping", "in_shared_mapping", "in_huge_mapping", "behind_a_guard_page",
    "at_underscore_exit", "at_quick_exit_call", "in_child", "after_main_thread",
    "in_unjoined_result", "in_own_break", "behind_half_a_pointer", "at_the_end",
}


@pytest.fixture
def library(program):
    return {"ROOTS_LIBRARY": program("leaks/roots-library.c", "-shared", "-fPIC")}


def lost_to_sanitizer(command, env=None):
    need("LeakSanitizer")
    result = execute(command, status=None, env=env)
    assert result.returncode in (0, 23), result.stderr
    return sum(map(int, re.findall(r"SUMMARY: LeakSanitizer: (\d+) byte", result.stderr)))


def verdict(run):
    report = run.json()
    assert "lost_bytes" not in report["marks"], report["remarks"]
    return report["totals"]


@pytest.mark.parametrize("case", LOST)
def test_exactly_what_is_lost_is_found(cairn, program, library, case):
    run = cairn.run(program("leaks/roots.c"), case, env=library)
    totals = verdict(run)
    direct, indirect = LOST[case]
    assert (totals["lost_bytes"], totals["indirect_bytes"]) == (direct + indirect, indirect)
    assert run.inclusive("lose", "lost_count") == totals["lost_count"]
    assert (totals["lost_count"] > 0) == (direct > 0 or case == "no_size")
    if case not in SANITIZER_DIFFERS and "GUEST_WORK" not in os.environ:  # too slow if emulated
        sanitized = program("leaks/roots.c", "-fsanitize=leak")
        assert totals["lost_bytes"] == lost_to_sanitizer([sanitized, case, "wipe"], library)


def test_pointers_into_an_arena_at_a_multiple_of_4_gib_count(cairn, program):
    """One arena in 64 lies there, where a pointer looks like half of a stale one."""
    run = cairn.run(program("leaks/roots.c"), "in_arena_at_a_boundary")
    assert verdict(run)["lost_count"] == 0
    assert run.inclusive("hold", "reachable_count") == 3


@pytest.mark.parametrize("case, loses", [
    ("kept", False), ("lost", True), ("second_base", False), ("array", False),
    ("empty_array", False), ("shared_ring", True), ("method", True)])
def test_containers_agree_with_leak_sanitizer(cairn, program, case, loses):
    lost = verdict(cairn.run(program("leaks/roots-containers.cpp"), case))["lost_bytes"]
    assert lost == lost_to_sanitizer([program("leaks/roots-containers.cpp", "-fsanitize=leak"),
                                      case])
    assert (lost > 0) == loses


@pytest.mark.parametrize("shape", ["map", "unordered_map", "bare_list", "moved_list",
                                   "intrusive_list", "object_tree", "array"])
def test_the_owner_is_lost_directly_and_its_parts_hang_from_it(cairn, program, shape):
    run = cairn.run(program("leaks/owners.cpp"), shape)
    direct = run.folded("lost_count") - run.folded("indirect_count")
    assert list(direct.values()) == [1] and run.folded("indirect_count")
    assert any("make_owner" in name for name in next(iter(direct)))


@pytest.mark.parametrize("scene", ["plain", "nested", "disarmed", "other_thread", "on_own_stack",
                                   "lost_in_handler", "returned"])
def test_dead_stack_is_no_root_around_a_handler_on_an_alternate_stack(cairn, program, scene):
    run = cairn.run(program("leaks/signal-stacks.c"), scene)
    assert (verdict(run)["lost_count"], run.inclusive("lose", "lost_count")) == (20, 20)
    assert run.inclusive("hold", "reachable_bytes") == 500


def test_a_coroutine_that_began_as_a_handler_leaves_the_threads_stack_live(cairn, program):
    run = cairn.run(program("leaks/signal-stacks.c"), "coroutine")
    assert (verdict(run)["lost_count"], run.inclusive("hold", "reachable_count")) == (0, 2)


@pytest.mark.parametrize("allocator", ["c", "jemalloc", "tcmalloc_minimal", "mimalloc"])
@pytest.mark.parametrize("scene, lost", [("aligned_new", 50 * 128), ("dangling", 1024),
                                         ("stack_top", 0)])
def test_blocks_beside_others_and_from_any_operator(cairn, program, allocator, scene, lost):
    run = cairn.run(program("leaks/neighbours.cpp", "-std=c++17"), scene,
                    env=allocator_env(allocator))
    assert verdict(run)["lost_bytes"] == lost


@pytest.mark.needs("mimalloc.h")
def test_heaps_that_a_program_makes_with_mimalloc(cairn, program):
    binary = program("leaks/mimalloc-heaps.c", "-lmimalloc")
    run = cairn.run(binary)
    assert [run.inclusive(function, metric) for function in ("fill", "grow")
            for metric in ("alloc_bytes", "leaked_bytes")] == [30000 + (1 << 20), 0, 4005, 3000]
    assert (verdict(run)["lost_bytes"], run.inclusive("churn", "alloc_count")) == (11, 200000)
    for metric in "alloc_bytes", "freed_bytes":
        assert run.inclusive("use_newer_functions", metric) == 100 * int(run.stdout)
        assert run.inclusive("resolve_paths", metric) == 2 * len("/dev\0")
    sampled = cairn.run(binary, flags=["--quiet", "-e", "MEMLEAK@4096"], env={"CAIRN_SEED": "1"})
    assert sampled.inclusive("churn", "alloc_count") == pytest.approx(200000, rel=0.1)
    assert sampled.inclusive("fill", "leaked_bytes") < 1 << 20


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal", "mimalloc"])
def test_other_allocators_heaps_are_not_roots(cairn, program, library, allocator):
    for case in ["single", "lost_list", "only_in_freed_memory", "under_a_huge_block", "interior",
                 "in_mapping", "in_library", "in_key", "in_waiting_thread", "in_dead_thread"]:
        run = cairn.run(program("leaks/roots.c"), case, env={**library, **allocator_env(allocator)})
        assert verdict(run)["lost_bytes"] == sum(LOST[case]), case


def test_an_allocators_thread_local_storage_is_no_root(cairn, program, library):
    allocator = program("leaks/remembering-allocator.c", "-shared", "-fPIC")
    for case in ["single", "in_key", "in_waiting_thread"]:
        run = cairn.run(program("leaks/roots.c"), case, env={**library, "LD_PRELOAD": allocator})
        assert verdict(run)["lost_bytes"] == sum(LOST[case]), case


@pytest.mark.parametrize("command", [
    ["perl", "-e", "my %h = map { $_ => [$_] } 1..1000"],
    ["sqlite3", ":memory:", "create table t(a); insert into t values(1); select * from t"],
    ["git", "config", "--get", "--default", "x", "a.b"],
    ["sort", "/etc/passwd"]], ids=lambda command: command[0])
def test_real_programs_agree_with_memcheck(cairn, command):
    need("valgrind", command[0])
    fixed = {"PERL_HASH_SEED": "1", "LC_ALL": "C"}
    memcheck = ["valgrind", "--undef-value-errors=no", *command]
    log = execute(memcheck, env=fixed, cwd=cairn.folder).stderr
    figures = re.findall(r"(?:definitely|indirectly) lost: ([\d,]+) bytes in ([\d,]+)", log)
    blocks = sum(int(count.replace(",", "")) for _, count in figures)
    size = sum(int(size.replace(",", "")) for size, _ in figures)
    totals = verdict(cairn.run(*command, env=fixed))
    assert totals["lost_count"] == blocks
    assert totals["lost_bytes"] == pytest.approx(size, rel=0.01)  # the environments differ


@pytest.mark.parametrize("mode", ["waiting", "resizing", "breeding"])
def test_threads_that_are_still_running_neither_notice_nor_mislead(cairn, program, mode):
    for _ in range(3):
        run = cairn.run(program("leaks/busy-at-exit.c"), mode)
        assert run.stderr == ""
        assert run.json()["totals"]["lost_bytes"] == 777
    parts = collections.Counter(run.folded("lost_bytes"))
    parts.update(run.folded("reachable_bytes"))
    assert parts == run.folded("leaked_bytes")


def test_exit_from_a_handler_that_may_have_interrupted_malloc(cairn, program):
    for _ in range(5):
        assert cairn.run(program("leaks/busy-at-exit.c"),
                         "handler").json()["totals"]["lost_bytes"] == 777


@pytest.mark.needs("root")
def test_a_process_that_changed_its_user(cairn, program):
    assert verdict(cairn.run(program("leaks/busy-at-exit.c"), "new-user"))["lost_bytes"] == 777


@pytest.mark.parametrize("mode, flags, status, reason", [
    ("vfork", [], -9, "did not reach its exit"),
    ("plain", ["--no-scan"], 0, "turned off"),
    ("plain", ["-e", "MEMLEAK@4096"], 0, "did not see every block"),
    ("sandbox", [], 0, "seccomp")])
def test_without_a_scan_the_split_is_unknown(cairn, program, mode, flags, status, reason):
    run = cairn.run(program("leaks/busy-at-exit.c"), mode, flags=flags, status=status)
    totals = run.json()["totals"]
    assert "leaked_bytes" in totals and not {"lost_bytes", "reachable_bytes"} & set(totals)
    report = " ".join(run.stderr.split())
    assert "unknown" in report and reason in report and "Nothing is lost" not in report
    assert reason in cairn("check", run.profile, status=2).stdout


def test_each_scan_replaces_the_last_and_none_outlives_a_kill(cairn, program):
    binary = program("leaks/scan-twice.c", f"-I{ROOT / 'include'}")
    run = cairn.run(binary)
    snapshots = sorted(run.profile.glob("*.snapshot"))
    assert [cairn.json(file)["totals"]["lost_bytes"] for file in snapshots] == [1000, 50]
    assert verdict(run)["lost_bytes"] == 100
    assert "lost_bytes" not in cairn.run(binary, "kill", status=-9).json()["totals"]


def test_a_shell_script_gets_a_verdict(cairn, program):
    run = cairn.run("sh", "-c", '"$0" single; ("$0" ring); exec "$0" kept_list',
                    program("leaks/roots.c"))
    assert verdict(run)["lost_bytes"] == 1064


def test_the_report_leads_with_what_is_lost(cairn, program):
    lost = cairn.run(program("leaks/roots.c"), "lost_list", flags=[])
    first = lost.json()["findings"][0]
    assert (first["kind"], first["value"]) == ("LOST", 40000)
    assert "lost 39.1 KiB" in lost.stderr
    clean = cairn.run(program("leaks/roots.c"), "kept_list", flags=[]).stderr
    assert "Nothing is lost" in clean and "NOT FREED" not in clean and len(clean.splitlines()) < 8
