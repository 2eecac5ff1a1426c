"""Threads' stacks and arenas are known from the C library's records, whatever their mappings look
like. These tests matter most with a new glibc, but fail without those records on any."""
import contextlib
import json
import subprocess

import pytest
from support import background, execute, wait_until

MIB = 1 << 20
MEMCENTRIC = ("--quiet", "-e", "MEMCENTRIC")
FREED = 150_000 * 1008
SMALL_HEAPS = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=2"}  # 8 MiB each, up to glibc 2.42
SPLIT_HEAPS = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # madvise cuts their mappings


@pytest.fixture
def scenes(program):
    return program("resident/thread-memory.c", "-ldl")


def split_from_outside(cairn, *command, env=None):
    def split():
        report = cairn("report", "out", "--json", status=None).stdout
        end = report and json.loads(report)["resident"]["end"]
        return end and end["total"] == pytest.approx(kernels, rel=0.04) and end

    with background(cairn.command(*command, "wait", output="out"), cwd=cairn.folder,
                    env=env) as launcher:
        kernels = int(launcher.stdout.readline())
        return wait_until(split)


def split(cairn, way, *command, env=None):
    if way == "outside":
        return split_from_outside(cairn, *command, env=env)
    flags = MEMCENTRIC if way == "MEMCENTRIC" else ("--quiet",)
    return cairn.run(*command, flags=flags, env=env).json()["resident"]["end"]


@pytest.mark.parametrize("scene, lost", [
    ("dead_among_live", 6000), ("dead_in_child", 2000), ("in_library_tls", 1000),
    ("results_unannounced", 1000), ("detached_after_end", 1000), ("given_stack_reused", 0),
    ("in_freed_heaps", 1000), ("guard_inside_block", 0), ("result_under_next_thread", 1000),
    ("in_freed_heap_without_brk", 1000), ("in_empty_heaps_without_brk", 1000),
    ("given_stack_points_far_inside", 80 * MIB)])
def test_dead_threads_hide_no_leak_and_invent_none(cairn, program, scenes, scene, lost):
    library = program("resident/thread-memory.c", "-shared", "-fPIC", "-DLIBRARY")
    run = cairn.run(scenes, scene, env={"LIBRARY": library})
    report = run.json()
    assert "lost_bytes" not in report["marks"]
    assert report["totals"]["lost_bytes"] == run.inclusive("lose", "lost_bytes") == lost


def test_free_memory_in_heaps_of_another_size_is_no_root(cairn, scenes):
    run = cairn.run(scenes, "in_freed_heaps", env=SMALL_HEAPS)
    assert run.json()["totals"]["lost_bytes"] == 1000


def test_a_main_heap_that_cannot_be_followed_passes_no_check(cairn, scenes):
    run = cairn.run(scenes, "overrun_heap_without_brk")
    assert "C library's records" in " ".join(cairn("check", run.profile, status=2).stdout.split())


@pytest.mark.parametrize("scene", ["other_descriptor", "other_heap"])
def test_records_that_are_not_recognised_leave_figures_unknown(cairn, scenes, scene):
    run = cairn.run(scenes, scene)
    report = run.json()
    assert "leaked_bytes" in report["totals"] and "lost_bytes" not in report["totals"]
    assert "C library's records" in " ".join(cairn("check", run.profile, status=2).stdout.split())
    end = report["resident"]["end"]
    assert end["estimated"] and end["parts"]["mappings"] == 0 and end["remainder"] >= 20 * MIB
    assert "C library's records" in " ".join(run.report("--view", "resident").split())


def test_pinned_memory_is_unknown_if_heaps_are_not_recognised(cairn, scenes):
    assert "pinned_bytes" not in cairn.run(scenes, "other_heap", flags=MEMCENTRIC).json()["totals"]


def test_descriptors_are_checked_from_outside_too(cairn, scenes):
    end = split_from_outside(cairn, scenes, "other_descriptor")
    assert end["parts"]["mappings"] == 0 and end["remainder"] >= 19 * MIB


@pytest.mark.parametrize("way", ["exit", "MEMCENTRIC", "outside"])
@pytest.mark.parametrize("scene, env, expected", [
    ("stacks_among_mappings", {}, {"stacks": 18 * MIB, "mappings": 12 * MIB}),
    ("heaps_among_mappings", {}, {"allocator": FREED, "mappings": 10 * MIB}),
    ("heaps_among_mappings", {"UNRESERVED": "1"}, {"allocator": FREED, "mappings": 10 * MIB}),
    ("pinned_heaps", SMALL_HEAPS, {"allocator": FREED}),
    ("pinned_heaps", SPLIT_HEAPS, {"allocator": FREED}),
    ("mapping_like_heap", {}, {"allocator": 0, "mappings": 30 * MIB})])
def test_resident_memory_goes_to_whoever_mapped_it(cairn, scenes, way, scene, env, expected):
    end = split(cairn, way, scenes, scene, env=env)
    # From outside, the last look may be a little early, and static data passes for a mapping.
    margin = 2 * MIB + (end["total"] // 25 if way == "outside" else 0)
    assert {part: end["parts"][part] for part in expected} == pytest.approx(expected, abs=margin)


@pytest.mark.parametrize("way", ["exit", "MEMCENTRIC"])
def test_a_stack_that_the_program_gave_counts_once(cairn, scenes, way):
    parts = split(cairn, way, scenes, "given_stacks")["parts"]
    assert parts["stacks"] == pytest.approx(9 * MIB, abs=MIB)
    assert parts["live_heap"] == pytest.approx(9 * MIB, abs=MIB)
    assert parts["mappings"] < MIB


@pytest.mark.parametrize("scene, env", [
    ("pinned_heaps", {}), ("pinned_heaps", SMALL_HEAPS), ("cached_heaps", {})])
def test_trimmable_memory_of_arenas_is_what_malloc_trim_returns(cairn, scenes, scene, env):
    returned = int(execute([scenes, scene, "trim"], env=env).stdout)
    run = cairn.run(scenes, scene, flags=MEMCENTRIC, env=env)
    assert run.json()["resident"]["end"]["free"]["trimmable"] == pytest.approx(returned, abs=MIB)
    assert returned > FREED * 0.9
    if scene == "pinned_heaps":
        assert run.inclusive("newest", "trimmable_bytes") == pytest.approx(returned, abs=MIB)
        assert run.inclusive("newest", "pinned_count") == 1


def test_stacks_may_come_and_go_during_a_look(cairn, scenes):
    run = cairn.run(scenes, "growth_amid_breeding", flags=MEMCENTRIC)
    assert run.json()["totals"]["lost_bytes"] == 0
    assert "C library's records" not in " ".join(run.report("--view", "resident").split())


@pytest.mark.needs("the right to attach")
def test_attach_borrows_only_a_stack_with_room(cairn, program):
    """A refusal takes five seconds, so all run at once."""
    tight, enough = 3000, 49 << 10
    cases = {(place, room): room == enough for place in ("main", "thread", "given")
             for room in (tight, enough)}
    cases.update({("coroutine", tight): False, ("main-coroutine", tight): False})
    binary = program("resident/tight-stack.c", "-Wl,-z,now")
    with contextlib.ExitStack() as stack:
        targets = {case: stack.enter_context(background([binary, *case], stdin=subprocess.PIPE))
                   for case in cases}
        assert all(target.stdout.readline() == "ready\n" for target in targets.values())
        tools = {case: stack.enter_context(background(
            [cairn.binary, "attach", target.pid, "-q", "-d", "10ms", "-o", target.pid],
            cwd=cairn.folder)) for case, target in targets.items()}
        messages = {case: tool.stderr.read() for case, tool in tools.items()}
        assert {case: tool.wait() == 0 for case, tool in tools.items()} == cases, messages
        assert all("small or unknown stack" in messages[case] for case in cases if not cases[case])
        for target in targets.values():
            target.stdin.close()
        assert [case for case, target in targets.items() if target.wait(60) != 0] == []
