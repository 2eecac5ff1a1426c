"""Intel's ITT in both directions: real instrumented code, and a collector of the test's own."""
import collections
import json
import os
from pathlib import Path

import pytest
from support import PROGRAMS, ROOT, execute, inclusive
from support.chrome import read_chrome_export

ITTAPI = Path(os.environ.get("ITTAPI_PREFIX", ROOT / "build" / "ittapi"))
COLLECT = ("--quiet", "-e", "itt")


@pytest.fixture
def pool(program):
    if not (ITTAPI / "lib" / "libittnotify.a").exists():
        pytest.skip("Intel's ITT library is missing: run scripts/install-oracles")
    return program("itt/itt-pool.c", f"-I{ITTAPI}/include", f"{ITTAPI}/lib/libittnotify.a", "-ldl")


def spans(run):
    return {(span["kind"], span["name"]): span["count"] for span in run.json()["timeline"]["spans"]}


def test_a_pool_has_exact_figures_for_each_path(cairn, pool):
    run = cairn.run(pool, "figures", flags=COLLECT)
    expected = {
        "alloc_bytes": (3000, 1000000, 2 * 350, 4 * 5000 * 24),
        "alloc_count": (1000, 100, 2 * 3, 4 * 5000),
        "leaked_bytes": (3000, 500000, 2 * 200, 0),
        "freed_count": (0, 50, 2 * 2, 4 * 5000),
        "peak_bytes": (3000, 1000000, 0, 0),
    }
    functions = ("keeps_odd_sizes", "frees_half", "resizes", "churns")
    for metric, values in expected.items():
        stacks = run.folded(metric, "--heap", "pool")
        assert tuple(inclusive(stacks, function) for function in functions) == values, metric
        assert sum(stacks.values()) == sum(values)
    assert inclusive(run.folded("temp_count", "--heap", "pool"), "churns") == 4 * 5000
    stats = run.json()["stats"]
    assert stats["named_frees_unknown"] == stats["named_frees_missed"] == stats["itt_unpaired"] == 0
    assert "NAMED HEAPS" in run.report() and "frees_half" in run.report("--heap", "pool")


def test_collecting_leaves_the_malloc_heap_unchanged(cairn, pool):
    plain, collected = cairn.run(pool, "figures"), cairn.run(pool, "figures", flags=COLLECT)
    assert (plain.json()["heaps"], collected.json()["heaps"]) == ([], ["pool"])
    for metric in ("alloc_bytes", "alloc_count", "leaked_bytes"):
        # Intel's library allocates three handles itself, but only if there is a collector.
        assert {path: value for path, value in collected.folded(metric).items()
                if not path[-1].endswith("_create_init_3_0")} == plain.folded(metric)


def test_collecting_needs_no_launcher_and_survives_an_empty_environment(cairn, pool):
    execute(["env", "-i", pool, "figures"], env={
        "LD_PRELOAD": cairn.runtime, "CAIRN_EVENTS": "ITT", "CAIRN_OUTPUT": cairn.folder / "out"})
    assert cairn.json("out", "--heap", "pool")["totals"]["peak_bytes"] == 1003000


def test_a_forked_child_starts_its_heap_from_zero(cairn, pool):
    report = cairn.run(pool, "forks", flags=COLLECT).json("--heap", "pool")
    assert [(process["totals"]["alloc_bytes"], process["totals"]["freed_bytes"])
            for process in report["processes"]] == [(700, 0), (3000, 0)]
    assert report["stats"]["named_frees_unknown"] == 0


def test_tasks_are_frames_and_spans(cairn, pool):
    run = cairn.run(pool, "tasks", flags=COLLECT)
    paths = {size: path[path.index("pipeline"):]
             for path, size in run.folded("alloc_bytes").items() if "pipeline" in path}
    assert paths == {1001: ("pipeline", "load", "work"),
                     1002: ("pipeline", "load", "parse", "work"),
                     1004: ("pipeline", "frees_half", "work"), 1005: ("pipeline", "work")}
    assert inclusive(run.folded("alloc_bytes", "--heap", "pool"), "parse") == 1003
    assert spans(run) == {("task", "load"): 1, ("task", "parse"): 1, ("task", "frees_half"): 1,
                          ("overlapped", "request"): 1, ("frame", "app"): 3}
    report = run.json()
    assert [mark["name"] for mark in report["timeline"]["marks"]] == ["ready"]
    assert {c["name"]: c["last"] for c in report["timeline"]["counters"]} == {"jobs": 40,
                                                                              "load": -2.5}
    assert [thread["name"] for thread in report["threads"][1:]] == ["a name past fifteen bytes"] * 4
    assert run.inclusive("work", "alloc_bytes") == 1001 + 1002 + 1004 + 1005 + 1008
    assert run.json("--heap", "pool")["totals"]["alloc_bytes"] == 1003
    assert report["stats"]["itt_unpaired"] == 0


def test_chromes_own_reader_nests_the_tasks(cairn, pool):
    read = read_chrome_export(cairn.run(pool, "tasks", flags=COLLECT))
    assert read["trees"] == [["load", ["parse"]], ["frees_half"], ["ready"]]
    assert read["intervals"] == ["request", "app", "app", "app"]
    assert (read["counters"]["jobs"], read["counters"]["load"]) == ([10, 20, 30, 40], [-2.5])


def test_many_events_take_bounded_space_and_keep_what_matters(cairn, pool):
    run = cairn.run(pool, "many", flags=COLLECT)
    assert sum(file.stat().st_size for file in run.profile.iterdir()) < 4 << 20
    assert spans(run) == {("task", "whole"): 1, ("task", "load"): 65535}
    assert "gave way" in run.report("--view", "timeline")
    events = json.loads(cairn("export", run.profile, "--format", "chrome").stdout)["traceEvents"]
    values = [event["args"]["value"] for event in events if event["name"] == "depth"]
    assert (len(values) <= 256, max(values), values[-1]) == (True, 1000000, 999)


def test_bad_input_is_counted_and_harms_nothing(cairn, pool):
    run = cairn.run(pool, "bad", flags=COLLECT)
    report = run.json("--heap", "pool")
    assert {name: report["stats"][name] for name in (
        "itt_unpaired", "named_frees_unknown", "names_altered", "tasks_too_deep")} == {
        "itt_unpaired": 5, "named_frees_unknown": 1, "names_altered": 3,
        "tasks_too_deep": 100000 - 256}
    assert report["totals"]["leaked_bytes"] == 8 + 64 + 3000
    stacks = run.folded("alloc_bytes", "--heap", "pool")
    assert {size: path.count("load") for path, size in stacks.items()} == {8: 0, 64: 256, 3000: 0}


def test_tbb_shows_its_tasks(cairn, program):
    run = cairn.run(program("itt/tbb-tasks.cpp", "-ltbb"), flags=COLLECT)
    assert spans(run)[("task", "tbb_parallel_for")] >= 1
    assert sum(size for path, size in run.folded("alloc_bytes").items()
               if "tbb_parallel_for" in path and path[-1] == "body") == 2000 * 1000
    if len(os.sched_getaffinity(0)) > 1:
        assert "TBB Worker Thread" in [thread["name"] for thread in run.json()["threads"]]


def test_llvm_openmp_shows_its_threads_and_frames(cairn):
    binary = cairn.folder / "regions"
    execute(["clang", "-O2", "-g", "-fopenmp", PROGRAMS / "itt/omp-regions.c",
             "-o", binary])
    run = cairn.run(binary, flags=COLLECT)
    names = sorted(thread["name"].rpartition(" ")[0] for thread in run.json()["threads"])
    assert names == ["OMP Primary Thread", "OMP Worker Thread", "OMP Worker Thread"]
    assert [count for (kind, name), count in spans(run).items()
            if kind == "frame" and name.startswith("relax$omp$parallel")] == [5]


def by_thread(lines):
    threads = collections.defaultdict(list)
    for line in lines:
        thread, event = line.split(" ", 1)
        if event != "own" and not event.startswith("create"):
            threads[thread].append(event)
    return threads


def emit(cairn, recorder, *command, flags=()):
    log = cairn.folder / "events"
    run = cairn.run(*command, flags=("--quiet", "--itt-collector", recorder, *flags),
                    env={"RECORDER_LOG": log})
    return run, log.read_text().splitlines()


@pytest.mark.parametrize("binding, flags", [
    ("-DHANDSHAKE", ()), ("-DBY_NAME", ()), ("-DHANDSHAKE", ("-e", "MEMLEAK@1M", "-e", "ITT"))])
def test_a_collector_gets_exactly_the_programs_events(cairn, program, binding, flags):
    recorder = program("itt/itt-recorder.c", "-shared", "-fPIC", binding)
    run, lines = emit(cairn, recorder, program("itt/tells-its-calls.c"), flags=flags)
    assert lines[0].endswith("create CRT Memory")
    assert not any(" 7777 " in line for line in lines)
    received, made = by_thread(lines), by_thread(run.stdout.splitlines())
    assert len(made) == 4
    for thread, calls in made.items():
        assert received[thread][1::2] == calls
    for events in received.values():
        for begin, end in zip(events[::2], events[1::2], strict=True):
            assert begin.startswith("begin") and end.startswith(begin.replace("begin", "end"))


def test_a_collector_hears_of_blocks_from_before_it_was_loaded(cairn, program):
    recorder = program("itt/itt-recorder.c", "-shared", "-fPIC", "-DHANDSHAKE")
    binary = program("itt/tells-its-calls.c", "-Wl,--no-as-needed", "-lstdc++")
    _, lines = emit(cairn, recorder, binary)
    sizes = [int(line.split()[3]) for line in lines if " end allocate " in line]
    assert sizes[0] > 64000  # the C++ library's reserve for exceptions


def test_a_collector_that_cannot_be_loaded_is_refused(cairn, program):
    (cairn.folder / "text.so").write_text("not a library\n" * 10)
    other = program("heap/leak-and-wait.c", "-shared", "-fPIC")
    for collector, cause in (("missing.so", "cannot load"), ("text.so", "cannot load"),
                             (".", "not a file"), ("", "--itt-collector"),
                             (other, "no ITT collector"), (cairn.runtime, "-e ITT")):
        result = cairn("run", "--itt-collector", collector, "--", "touch", "ran", status=125)
        assert cause in result.stderr and result.stderr.count("\n") == 1
    assert sorted(file.name for file in cairn.folder.iterdir()) == ["text.so"]
