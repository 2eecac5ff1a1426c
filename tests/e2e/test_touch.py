"""MEMCENTRIC's first touches and untouched memory, against programs that know what they touched."""
import collections
import os
import re
import signal

import pytest
from support import ROOT, execute, inclusive
from support.needs import need

PAGE = os.sysconf("SC_PAGESIZE")
MEMCENTRIC = ("--quiet", "-e", "MEMCENTRIC")
OWNERS = ("alloc_", "map_region", "grow", "static_array", "<")
TOUCHERS = ("touch_", "read_then_write", "deep_frame")


def facts(run):
    return {key: int(value) for key, value in map(str.split, run.stdout.splitlines())}


def innermost(path, prefixes):
    return next((frame for frame in reversed(path) if frame.startswith(prefixes)), None)


def by_pair(run, metric="page_faults", root="<first touch>"):
    """{(what names the object, the touching function): value}, for the program's own touches."""
    pairs = collections.Counter()
    for path, value in run.folded(metric).items():
        if path[0] == root:
            middle = path.index("<touched by>")
            if toucher := innermost(path[middle:], TOUCHERS):
                pairs[innermost(path[1:middle], OWNERS), toucher] += value
    return pairs


def origin(run, function):
    return next(entry for entry in run.json()["touch"] if function in entry["path"])


@pytest.fixture
def play(cairn, program):
    def run_scene(scene, flags=MEMCENTRIC, build=(), needs_perf=True, **options):
        if needs_perf:
            need("perf events")
        return cairn.run(program("touch/touches.c", *build), scene, flags=flags, **options)
    return run_scene


KNOWN = {
    ("alloc_first", "touch_on_main"): 10, ("alloc_first", "read_then_write"): 3,
    ("alloc_second", "touch_on_worker"): 20,
    ("alloc_third", "touch_on_main"): 150, ("alloc_third", "touch_on_worker"): 150,
    ("map_region", "touch_on_main"): 12, ("map_region", "touch_on_worker"): 7,
    ("static_array", "touch_on_main"): 9, ("static_array", "touch_on_worker"): 5,
}
UNTOUCHED = {"alloc_first": 87, "alloc_second": 180, "alloc_third": 0, "alloc_for_kernel": 20}


def untouched_pages(stacks):
    return {function: inclusive(stacks, function) / PAGE for function in UNTOUCHED}


@pytest.mark.parametrize("build", [(), ("-no-pie",)])
def test_known_touches_are_exact_under_both_paths(play, build):
    run = play("known", build=build)
    assert by_pair(run) == KNOWN
    assert by_pair(run, "touched_bytes") == {pair: pages * PAGE for pair, pages in KNOWN.items()}
    assert untouched_pages(run.folded("untouched_bytes")) == UNTOUCHED
    assert not run.json()["marks"] and not run.stderr


def test_touches_carry_thread_cpu_node_and_addresses(play):
    run = play("known")
    known = facts(run)
    touches = origin(run, "alloc_third")["touches"]
    for thread, first in (("main", 0), ("worker", 150)):
        own = [touch for touch in touches if touch["tid"] == known[thread]]
        offsets = [first * PAGE + 100, (first + 149) * PAGE + 100]
        assert sum(touch["faults"] for touch in own) == 150
        for key, base in (("offsets", 0), ("addresses", known["third"])):
            assert [min(touch[key][0] for touch in own) - base,
                    max(touch[key][1] for touch in own) - base] == offsets
    for touch in touches:
        assert os.path.isdir(f"/sys/devices/system/cpu/cpu{touch['cpu']}")
        assert touch["node"] is not None
    view = run.report("--view", "touch")
    assert "[" + "0" * 32 + "1" * 32 + "]" in view
    assert "became resident with no touch by the program" in view  # what read() filled


def test_small_blocks_stacks_the_allocator_and_no_object_are_told_apart(play):
    run = play("others")
    pairs = by_pair(run)
    assert pairs["alloc_medium", "touch_on_main"] == 8 * 4096 // PAGE
    assert pairs["<no object>", "touch_on_main"] == 6
    for stack in ("<main stack>", "<thread stack>"):
        assert pairs[stack, "deep_frame"] == pytest.approx(50 * 4096 / PAGE, abs=12)
    heap_pages = 100_000 * 32 / PAGE
    assert inclusive(run.folded("page_faults"), "<allocator>") == pytest.approx(heap_pages, abs=12)


def test_partial_unmaps_reused_addresses_and_realloc(play):
    run = play("reshaped")
    assert by_pair(run) == {("map_region", "touch_on_main"): 80, ("map_region", "touch_again"): 30,
                            ("alloc_sized", "touch_on_main"): 100, ("grow", "touch_again"): 400}
    # A block that does not start a page has one whole page fewer.
    assert run.inclusive("alloc_sized", "untouched_bytes") == (999 - 100) * PAGE
    assert run.inclusive("grow", "untouched_bytes") == (2999 - 500) * PAGE


def test_bytes_touched_agree_with_huge_pages(play):
    run = play("huge")
    resident = facts(run)["resident"]
    assert by_pair(run, "touched_bytes")[None, "touch_on_main"] == resident
    assert run.json()["totals"]["untouched_bytes"] == (32 << 20) - resident


def test_lookups_hold_while_other_threads_free(play):
    pairs = by_pair(play("racing"))
    assert pairs == {("alloc_sized", "touch_on_worker"): 3000,
                     ("map_region", "touch_on_worker"): 3000}


def test_a_program_may_handle_block_and_reset_sigtrap(play):
    assert by_pair(play("trapping")) == {("alloc_third", "touch_on_main"): 150}


def test_a_child_is_followed_and_copies_on_write_are_no_first_touches(play):
    assert by_pair(play("forking")) == {("alloc_first", "touch_on_main"): 10,
                                        ("alloc_second", "touch_on_worker"): 30}


def test_a_kill_loses_no_touch_and_marks_what_was_not_measured(play):
    run = play("killed", status=-signal.SIGKILL)
    assert by_pair(run) == {("alloc_first", "touch_on_main"): 10}
    marks = run.json()["marks"]
    assert (marks["untouched_bytes"], marks["pinned_bytes"]) == (["incomplete"], ["unknown"])


def test_a_period_gives_marked_estimates(play):
    run = play("many", flags=("--quiet", "-e", "memcentric@37"))
    assert by_pair(run)["alloc_sized", "touch_on_main"] == pytest.approx(19000, rel=0.03)
    assert run.json()["marks"] == {"page_faults": ["estimated"], "touched_bytes": ["estimated"]}
    assert run.inclusive("alloc_sized", "untouched_bytes") == 999 * PAGE


def test_the_threshold_limits_untouched_memory_but_not_attribution(play):
    run = play("known", env={"CAIRN_TOUCH_THRESHOLD": 150 * PAGE})
    assert by_pair(run) == KNOWN
    assert untouched_pages(run.folded("untouched_bytes")) == {
        **dict.fromkeys(UNTOUCHED, 0), "alloc_second": 180}


def test_any_perf_event_with_an_address_is_attributed(play):
    run = play("known", flags=(*MEMCENTRIC, "-e", "page-faults"))
    assert by_pair(run) == KNOWN
    assert by_pair(run, "page-faults", "<data access>") == {
        **KNOWN, ("alloc_first", "read_then_write"): 6}


def test_without_perf_residency_is_still_right_and_the_run_says_what_it_lacks(cairn, program):
    command = cairn.command(program("touch/touches.c"), "known", output="out", flags=MEMCENTRIC)
    result = execute([program("perf/perf-events.c"), *command], cwd=cairn.folder)
    assert "not page_faults" in result.stderr and "kernel.perf_event_paranoid=2" in result.stderr
    assert untouched_pages(cairn.folded("out", "untouched_bytes")) == UNTOUCHED
    report = cairn.json("out")
    assert "page_faults" not in report["totals"] and "pinned_bytes" in report["totals"]
    view = cairn("report", "out", "--view", "touch").stdout
    assert "could not be watched" in view and "[" + "-" * 64 + "]" in view


def test_the_view_names_the_event_that_it_needs(play, cairn):
    run = play("known", flags=("--quiet",), needs_perf=False)
    assert "-e MEMCENTRIC" in cairn("report", run.profile, "--view", "touch", status=2).stderr


@pytest.mark.needs("perf events")
def test_the_example_s_serial_initialisation_is_a_finding(cairn):
    source = ROOT / "examples" / "first_touch.c"
    execute(["gcc", "-O2", "-g", "-fopenmp", source, "-o", "example"], cwd=cairn.folder)
    line = next(number for number, text in enumerate(source.read_text().splitlines(), 1)
                if "void init_serial" in text) + 1
    serial, parallel = (cairn.run("./example", mode, 16, flags=MEMCENTRIC,
                                  env={"OMP_NUM_THREADS": 4}) for mode in ("serial", "parallel"))
    found = {finding["kind"]: finding for finding in serial.json()["findings"]}
    assert (found["ONE THREAD"]["function"], found["ONE THREAD"]["line"]) == ("init_serial", line)
    assert found["UNTOUCHED"]["function"] == "alloc_scratch"
    assert re.search(rf"One thread of 4 first touched .* in init_serial first_touch.c:{line}\.",
                     serial.report("--view", "touch"))
    assert "ONE THREAD" not in parallel.report()
    assert "4 of 4 threads" in parallel.report("--view", "touch")


def test_a_page_that_left_memory_was_still_touched(play):
    assert play("evicted").inclusive("alloc_sized", "untouched_bytes") == 99 * PAGE


@pytest.fixture
def on_two_nodes(cairn, program, tmp_path):
    """Runs where the machine seems to have two nodes, and some system calls are refused."""
    need("the right to mount", "one NUMA node", "perf events")
    online = "/sys/devices/system/node/online"
    (tmp_path / "online").write_text("0-1\n")
    inside = ["unshare", "--mount", "sh", "-ec", f'mount --bind online {online}; exec "$@"', "sh"]

    def run(refused):
        command = cairn.command(program("touch/touches.c"), "known", output="out", flags=MEMCENTRIC)
        execute([*inside, program("core/refusing.c"), refused, *command], cwd=tmp_path)
        nodes = {touch["node"] for entry in cairn.json("out")["touch"]
                 for touch in entry["touches"]}
        return nodes, " ".join(cairn("report", "out", "--view", "touch").stdout.split())
    return run


def test_a_page_s_node_is_found_without_move_pages(on_two_nodes):
    assert on_two_nodes("move_pages")[0] == {0}


def test_a_node_that_the_kernel_does_not_tell_is_unknown(on_two_nodes):
    nodes, view = on_two_nodes("move_pages,get_mempolicy")
    assert nodes == {None}
    assert "on unknown NUMA nodes" in view and "--cap-add SYS_NICE" in view
    assert not re.search(r"node \d", view)


@pytest.mark.needs("perf events")
def test_a_merged_file_says_that_it_has_no_pictures(cairn, play):
    cairn("merge", play("known").profile, "-o", "merged")
    assert "merged file" in cairn("report", "merged", "--view", "touch", status=2).stderr


def pictures(view):
    return dict(re.findall(r"make_(in_turn|in_parts) .*\n(?:.*\n)*? +threads \[(.*)\]", view))


@pytest.mark.needs("perf events")
@pytest.mark.parametrize("pages", [120, 240, 1280])
def test_threads_that_take_pages_in_turn_are_drawn_as_several(cairn, program, pages):
    run = cairn.run(program("report/page-turns.c"), pages, flags=MEMCENTRIC)
    drawn = pictures(run.report("--view", "touch"))
    assert drawn["in_turn"].count("*") >= 56
    assert len(set(drawn["in_parts"]) - {"*"}) == 20
    worker = run.json()["threads"][-1]["tid"]
    assert "1 of 21 threads first touched 5.0% of it" in run.report("--view", "touch", "--thread",
                                                                    worker)


@pytest.mark.needs("perf events")
def test_origins_with_the_same_nearest_callers_are_told_apart(cairn, program):
    run = cairn.run(program("report/same_paths.cpp"), 1, flags=MEMCENTRIC)
    view = run.report("--view", "touch", env={"COLUMNS": 200})
    assert re.findall(r"block: make_table .* < \.\.\. < (\w+)", view) == [
        "from_input", "from_cache"]
    assert re.search(r"in make_table same_paths\.cpp:\d+ \[(memset|libc\S*)\]\.", view)
