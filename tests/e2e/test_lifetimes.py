"""Lifetimes and regrowth, against programs that work out their own."""
import collections
import json
import re
import signal

import pytest
from support import PROGRAMS, execute
from support.cairn import inclusive
from support.needs import allocator_env, need

SHORT_CLASSES = 4
NEW_METRICS = {"short_lived_count", "regrown_bytes"}


@pytest.fixture(scope="module")
def timed(program):
    return program("lifetimes/timed.c")


class Truth:
    """What timed.c printed, by the function that allocated."""

    def __init__(self, output):
        self.histograms = collections.defaultdict(lambda: [0] * 8)
        self.freers = collections.defaultdict(collections.Counter)
        for maker, freer, *counts in map(str.split, output.splitlines()):
            for number, count in enumerate(map(int, counts)):
                self.histograms[maker][number] += count
                self.freers[maker][freer] += count


def measured(report, functions):
    """The report's lifetimes, in the form of a Truth."""
    found = Truth("")
    for place in report["lifetimes"]:
        if place["function"] not in functions:
            continue
        for number, entry in enumerate(place["histogram"]):
            found.histograms[place["function"]][number] += entry["count"]
        for freer in place["freed_at"]:
            found.freers[place["function"]][freer["function"]] += freer["count"]
    return found


def own(stacks, function):
    return sum(value for path, value in stacks.items() if path[-1] == function)


def assert_exact(run):
    truth, report = Truth(run.stdout), run.json()
    found = measured(report, truth.histograms)
    assert truth.histograms and found.histograms == truth.histograms
    assert found.freers == truth.freers
    short = run.folded("short_lived_count")
    for function, counts in truth.histograms.items():
        assert own(short, function) == sum(counts[:SHORT_CLASSES]), function
    assert not NEW_METRICS & set(report["marks"])


@pytest.mark.parametrize("words", ["0 edge", "3000 cache", "0 threads", "0 fork", "5000 large",
                                   "0 pause", "0 refused", "0 signals"])
def test_a_small_run_is_exact(cairn, timed, words):
    assert_exact(cairn.run(timed, *words.split()))


@pytest.mark.parametrize("allocator", ["jemalloc", "mimalloc"])
def test_other_allocators_are_timed_too(cairn, timed, allocator):
    assert_exact(cairn.run(timed, "1000", "cache", "large", env=allocator_env(allocator)))


def test_an_observed_heap_is_timed_too(cairn, timed):
    assert_exact(cairn.run(timed, "1000", "cache", "large", flags=["-q", "-e", "MEMCENTRIC"]))


def test_a_killed_process_keeps_its_lifetimes(cairn, timed):
    assert_exact(cairn.run(timed, "3000", "cache", "kill", status=-signal.SIGKILL))


def test_a_large_run_is_estimated_well_for_hot_rare_and_periodic_paths(cairn, timed):
    run = cairn.run(timed, "500000", "cache", "periodic", "large", "edge")
    truth, report = Truth(run.stdout), run.json()
    found = measured(report, truth.histograms)
    short, freed = run.folded("short_lived_count"), run.folded("freed_count")
    for function, counts in truth.histograms.items():
        error = 0.07 * sum(counts)
        assert found.histograms[function] == pytest.approx(counts, abs=error), function
        assert own(short, function) == sum(found.histograms[function][:SHORT_CLASSES])
        for freer, count in truth.freers[function].items():
            assert found.freers[function][freer] == pytest.approx(count, abs=error), function
    assert all(count <= freed[path] for path, count in short.items())
    assert report["marks"] == {name: ["estimated"] for name in NEW_METRICS}
    assert report["stats"]["samples_total"] == report["totals"]["alloc_count"]
    assert "allocations (exact)" in run.report()


def test_equal_runs_give_equal_estimates(cairn, timed):
    old, new = (cairn.run(timed, "100000", "cache") for _ in range(2))
    assert old.folded("short_lived_count") == new.folded("short_lived_count")
    assert "No call path changed." in cairn("diff", old.profile, new.profile).stdout
    cairn("check", new.profile, "--baseline", old.profile)


def test_a_comparison_lists_only_estimates_that_moved_beyond_their_noise(cairn, timed):
    def listed(new, *flags):
        result = cairn("diff", old.profile, new.profile, "--json", *flags)
        paths = json.loads(result.stdout)["paths"]
        return {entry["path"][-1] for entry in paths if "short_lived_count" in entry["metrics"]}

    old = cairn.run(timed, "100000", "cache")
    near = cairn.run(timed, "100500", "cache")
    assert not listed(near) and "cache" in listed(near, "--metric", "short_lived_count")
    assert listed(cairn.run(timed, "150000", "cache")) == {"cache"}


def test_the_view_shows_each_place_with_the_lines_that_free_its_blocks(cairn, timed):
    run = cairn.run(timed, "3000", "cache")
    truth = Truth(run.stdout)
    section = run.report("--view", "lifetimes").split("\n\n")[1]
    counts = truth.histograms["cache"]
    assert section.startswith("cache timed.c:")
    assert f"{sum(counts):,} freed | {sum(counts[:SHORT_CLASSES]):,} short-lived" in section
    assert re.search(rf"^ +{counts[3]:,} +\S+%  101 to 1,000 ", section, re.M)
    line = 1 + next(number for number, text in enumerate(
        (PROGRAMS / "lifetimes/timed.c").read_text().splitlines()) if "void evict(" in text)
    assert re.search(rf"^ +{truth.freers['cache']['evict']:,} +\S+%  evict timed.c:{line} < cache",
                     section, re.M)


def test_filters_keep_their_part(cairn, timed):
    run = cairn.run(timed, "0", "edge", "threads")
    assert {place["function"] for place in run.json("--function", "just_long")["lifetimes"]} == {
        "just_long", "pass_time"}
    second = run.json()["threads"][2]["tid"]
    produce, = (place for place in run.json("--thread", str(second))["lifetimes"]
                if place["function"] == "produce")
    assert (produce["freed_count"], produce["short_lived_count"]) == (10, 0)
    assert [(freer["function"], freer["count"]) for freer in produce["freed_at"]] == [("drain", 10)]


def test_merges_keep_lifetimes_and_their_marks(cairn, timed):
    run = cairn.run("sh", "-c", f"{timed} 20000 cache; {timed} 900 cache large; :")
    cairn("merge", run.profile, "-o", "once.cairn")
    cairn("merge", "once.cairn", "-o", "twice.cairn")
    before = run.json()
    functions = Truth(run.stdout).histograms
    for merged in "once.cairn", "twice.cairn":
        after = cairn.json(merged)
        assert vars(measured(after, functions)) == vars(measured(before, functions))
        assert after["marks"] == before["marks"] != {}
        assert cairn.folded(merged, "short_lived_count") == run.folded("short_lived_count")


def test_a_sampled_heap_has_unknown_lifetimes(cairn, timed):
    run = cairn.run(timed, "20000", "cache", flags=["-q", "-e", "MEMLEAK@4k"])
    report = run.json()
    assert all(report["marks"][name] == ["unknown"] for name in NEW_METRICS)
    assert not NEW_METRICS & set(report["totals"]) and "lifetimes" not in report
    refusal = cairn("report", run.profile, "--view", "lifetimes", status=2)
    assert "a sampled heap has no lifetimes" in refusal.stderr


def test_paths_too_many_to_time_still_add_up(cairn, program):
    run = cairn.run(program("lifetimes/many_paths.c"))
    expected = json.loads(run.stdout)
    short, freed = run.folded("short_lived_count"), run.folded("freed_count")
    assert sum(place["untimed_count"] for place in run.json()["lifetimes"]) > expected["brief"] / 2
    assert inclusive(short, "brief") == pytest.approx(expected["brief"], rel=0.05)
    assert inclusive(short, "lasting") <= 0.05 * expected["lasting"]
    assert all(count <= freed[path] for path, count in short.items())


@pytest.mark.parametrize("case", ["large_heap", "freed_at_exit", "threads", "late_growth"])
def test_what_came_before_does_not_hide_what_comes_late(cairn, program, case):
    run = cairn.run(program("lifetimes/crowded.c"), case)
    expected = collections.defaultdict(collections.Counter)
    for function, metric, value in map(str.split, run.stdout.splitlines()):
        expected[metric][function] += int(value)
    assert any(any(values.values()) for values in expected.values())
    for metric, values in expected.items():
        stacks = run.folded(metric)
        found = {function: inclusive(stacks, function) for function in values}
        assert found == pytest.approx(dict(values), rel=0.03)


def test_a_block_of_a_handler_that_interrupted_cairn_is_not_taken_for_short_lived(cairn, program):
    run = cairn.run(program("lifetimes/interrupted.c"))
    assert run.inclusive("on_fault", "freed_count") == 1
    assert run.inclusive("on_fault", "short_lived_count") == 0
    assert run.json()["marks"]["short_lived_count"] == ["estimated"]


def assert_regrowth(run):
    regrown = run.folded("regrown_bytes")
    expected = {name: int(size) for name, size in map(str.split, run.stdout.splitlines())}
    assert any(expected.values())
    found = {name: inclusive(regrown, name) for name in expected}
    assert found == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("compiler, level", [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O2")])
def test_containers_that_grow_are_told_from_values_that_are_replaced(cairn, compiler, level):
    need(compiler)
    execute([compiler, level, "-g", PROGRAMS / "lifetimes/growing.cpp", "-o", "case"],
            cwd=cairn.folder)
    assert_regrowth(cairn.run("./case"))


@pytest.mark.needs("rustc")
@pytest.mark.parametrize("level", "03")
def test_rust_containers_that_grow(cairn, level):
    execute(["rustc", f"-Copt-level={level}", "-g", PROGRAMS / "lifetimes/growing.rs",
             "-o", cairn.folder / "growing"])
    assert_regrowth(cairn.run("./growing"))
