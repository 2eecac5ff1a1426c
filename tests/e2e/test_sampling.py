"""MEMLEAK@PERIOD against the exact totals that the program's source gives."""
import math
import re
import statistics

import pytest

from support.cairn import inclusive

PERIOD = 65536
SEEDS = range(1, 13)
TRUTH = {  # bytes, blocks
    "tiny_churn": (32_000_000, 2_000_000),
    "resized": (40_000_000, 8_000),
    "kept": (20_000_000, 4_000),
    "near_the_period": (32_000_000, 500),
    "huge": (40_000_000, 10),
}


def margin(estimate):
    half = 4.5 * PERIOD
    return half + math.sqrt(half * (half + 2 * estimate))


def sampled(cairn, binary, seed, **options):
    environment = {"CAIRN_SEED": str(seed), **options}
    return cairn.run(binary, flags=["--quiet", "-e", f"MEMLEAK@{PERIOD}"], env=environment)


@pytest.mark.parametrize("preload", ["", "libjemalloc.so.2"])
def test_estimates_are_unbiased_and_within_their_margins(cairn, program, preload):
    binary = program("heap/size-mix.c")
    runs = [sampled(cairn, binary, seed, LD_PRELOAD=preload) for seed in SEEDS]
    for column, metric in enumerate(("alloc_bytes", "alloc_count")):
        stacks = [run.folded(metric) for run in runs]
        for function, truth in TRUTH.items():
            estimates = [inclusive(folded, function) for folded in stacks]
            assert statistics.mean(estimates) == pytest.approx(truth[column], rel=0.08), function
            if metric == "alloc_bytes":
                misses = [e for e in estimates if abs(e - truth[0]) > margin(e)]
                assert len(misses) <= 1, function


def test_a_freed_sample_takes_back_exactly_what_it_added(cairn, program):
    run = sampled(cairn, program("heap/size-mix.c"), 1)
    for metric in ("leaked_bytes", "leaked_count"):
        stacks = run.folded(metric)
        assert [name for name in TRUTH if inclusive(stacks, name)] == ["kept"]
    temporary = run.folded("temp_count")
    assert inclusive(temporary, "tiny_churn") == run.inclusive("tiny_churn", "alloc_count")
    assert inclusive(temporary, "resized") == pytest.approx(4000, rel=0.5)  # the calloc half


def test_estimates_are_marked_with_their_margin(cairn, program):
    run = sampled(cairn, program("heap/size-mix.c"), 1)
    report = run.json()
    assert report["marks"]["alloc_bytes"] == ["estimated"]
    assert report["margins"]["alloc_bytes"] == int(margin(report["totals"]["alloc_bytes"]))
    assert report["stats"]["samples_recorded"] < report["totals"]["alloc_count"] / 100
    assert re.search(r"heap peak ~[\d.]+ MiB \+/- [\d.]+ MiB", run.report())
    assert "(exact)" not in run.report()
    assert re.search(r"alloc_bytes +\+/-", run.report("--view", "sites", "-m", "alloc_bytes"))


def test_samples_are_taken_back_by_any_thread_and_after_a_fork(cairn, program):
    run = cairn.run(program("heap/swapped.c"), flags=["--quiet", "-e", "MEMLEAK@200"])
    assert run.inclusive("make", "alloc_count") == pytest.approx(500_000, rel=0.02)
    assert run.inclusive("make", "leaked_count") == run.inclusive("make", "leaked_bytes") == 0
    assert run.json()["stats"]["frees_missed"] == 0


@pytest.mark.parametrize("how", ["fork", "syscall", "clone", "exec", "vfork", "spawn", "threads"])
def test_siblings_sample_independently_and_repeatably(cairn, program, how):
    def estimates(seed):
        run = cairn.run(program("heap/siblings.c"), how, env={"CAIRN_SEED": seed},
                        flags=["--quiet", "-e", "MEMLEAK@200000"])
        parts = run.json()["threads" if how == "threads" else "processes"]
        return sorted(filter(None, (part["totals"].get("alloc_bytes", 0) // 200_000
                                    for part in parts)))

    first = estimates(1)
    assert first == estimates(1) != estimates(2)
    # Each of 60 takes a Poisson number of samples with a mean of 2, so about 8 take none.
    assert 42 <= len(first) < 60 and len(set(first)) > 3
    assert sum(first) == pytest.approx(120, abs=44)


@pytest.mark.parametrize("children, blocks, rounds", [
    (1, 1000, 2000), (60, 1, 20), (60, 30, 100), (60, 1000, 2), (60, 1000, 50), (20, 20_000, 5)])
def test_a_sampled_peak_is_within_its_margin(cairn, program, children, blocks, rounds):
    run = cairn.run(program("heap/steady-heaps.c"), children, blocks, rounds, env={"CAIRN_SEED": 1},
                    flags=["--quiet", "-e", f"MEMLEAK@{PERIOD}"])
    cairn("merge", run.profile, "-o", "merged")
    report = run.json()
    estimate, stated = report["totals"]["peak_bytes"], report["margins"]["peak_bytes"]
    error = abs(estimate - children * blocks * 1000)
    assert error <= stated <= 2 * error + margin(estimate)
    assert cairn.json("merged")["margins"]["peak_bytes"] == stated


def test_a_finding_shows_the_margin_of_its_estimate(cairn, program):
    run = cairn.run(program("heap/steady-heaps.c"), 1, 20_000, 5, env={"CAIRN_SEED": 1},
                    flags=["--quiet", "-e", f"MEMLEAK@{PERIOD}"])
    assert re.search(r" 1 [A-Z ]+~\S+ MiB \+/- \S+ \S+ in ~", run.report())


def test_a_budget_shows_the_margin_of_its_estimate(cairn, program):
    run = cairn.run(program("heap/size-mix.c"), flags=("--quiet", "-e", "MEMLEAK@4096"))
    verdict = cairn("check", run.profile, "--max", "alloc_bytes=1", status=1).stdout
    assert re.search(r"alloc_bytes is ~\S+ \S+ \+/- \S+ \S+, over the limit", verdict)
