"""CPUTIME, REALTIME and BLOCKTIME, against the kernel's clocks as the program reads them."""
import re
import signal
import time

import pytest
from support import ROOT, execute, inclusive, workloads

MS = 1_000_000


@pytest.fixture
def timed(cairn, program):
    binary = program("time/timed.c", f"-I{ROOT / 'include'}")

    def run(mode, events, **options):
        result = cairn.run(binary, mode, flags=["--quiet", "-e", events], **options)
        assert result.stderr == ""
        return result, {name: int(ns) for name, ns in re.findall(r"(\w+) (\d+)", result.stdout)}
    return run


def first_finding(run, kind):
    return [finding["function"] for finding in run.json()["findings"] if finding["kind"] == kind][0]


@pytest.mark.parametrize("events", ["CPUTIME", "cputime@f100", "MEMLEAK,CPUTIME@1ms,REALTIME"])
def test_processor_time_is_split_as_it_was_spent(timed, events):
    run, measured = timed("split", events)
    stacks = run.folded("cpu_time")
    heavy, light = inclusive(stacks, "heavy"), inclusive(stacks, "light")
    stalled = measured["stalled"] / (heavy + light)
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.03 + stalled)
    assert sum(stacks.values()) == pytest.approx(measured["process"], rel=0.05)
    assert first_finding(run, "HOT") in ("heavy", "burn") or stalled > 0.3


def test_each_wait_is_on_the_call_that_made_it(timed):
    run, measured = timed("waits", "REALTIME,CPUTIME,BLOCKTIME")
    real, blocked = run.folded("real_time"), run.folded("block_time")
    for function in ("locks", "reads_a_line", "sleeps", "on_futex"):
        assert inclusive(real, function) == pytest.approx(measured[function], rel=0.05)
        assert inclusive(blocked, function) == pytest.approx(measured[function], rel=0.05)
    assert max((path for path in real if "sleeps" in path), key=real.get)[-2:] == (
        "sleeps", "sleep")
    # A long jump is noticed at the next tick, so the wait may take in a little of what follows,
    # with any time for which that was held up.
    held_up = measured["computes"] - 200 * MS
    jumps_out, computes, unseen = (inclusive(real, function) for function in (
        "jumps_out", "computes", "<unattributed wait>"))
    assert 0.7 * measured["jumps_out"] <= jumps_out <= 1.3 * measured["jumps_out"] + held_up
    assert 0.7 * 200 * MS <= computes <= 1.3 * measured["computes"]
    assert jumps_out + computes + unseen >= 0.95 * (measured["jumps_out"] + measured["computes"])
    totals = run.json()["totals"]
    assert totals["real_time"] == totals["cpu_time"] + totals["block_time"]
    # A stall can make another wait the longest.
    rivals = (measured["locks"] + measured["reads_a_line"], measured["on_futex"],
              measured["jumps_out"] + held_up)
    assert first_finding(run, "WAITING") == "sleeps" or max(rivals) > 0.9 * measured["sleeps"]


def test_a_wait_that_no_hook_sees_is_shown_as_such(timed):
    run, measured = timed("hidden-wait", "BLOCKTIME")
    assert run.inclusive("<unattributed wait>", "block_time") >= 0.95 * measured["unseen"]
    assert "<unattributed wait> is waiting outside" in run.report()


@pytest.mark.parametrize("end, status", [("exit", 0), ("kill", -signal.SIGKILL)])
def test_a_wait_that_never_ends_is_counted(timed, end, status):
    """A killed process ends when its parent is told, which no clock inside it can show."""
    run, at = timed(end, "REALTIME", status=status)
    reaped = time.monotonic_ns()
    stacks = run.folded("real_time")
    assert at["ending"] - at["asleep"] - MS <= inclusive(stacks, "stuck") <= reaped - at["begun"]
    assert inclusive(stacks, "usleep") >= 495 * MS


@pytest.mark.wall_clock  # the wait counts until the launcher last saw the child
def test_a_killed_child_s_wait_is_counted_and_marked(timed):
    run, _ = timed("kills-child", "REALTIME")
    assert run.inclusive("nanosleep", "real_time") > 300 * MS
    assert "incomplete" in run.json()["marks"]["real_time"]


def test_a_pause_is_left_out(timed):
    run, measured = timed("paused", "CPUTIME,REALTIME,IO")
    for metric in ("cpu_time", "real_time", "written_bytes"):
        assert run.inclusive("while_paused", metric) == 0
    assert run.json()["totals"]["cpu_time"] == pytest.approx(measured["unpaused"], rel=0.08)


def test_a_forked_child_is_sampled_from_zero(timed):
    run, measured = timed("forks", "CPUTIME")
    times = [process["totals"]["cpu_time"] for process in run.json()["processes"]]
    assert times == pytest.approx([measured["parent"], measured["child"]], rel=0.1)
    assert 135 * MS <= run.inclusive("light", "cpu_time") <= 165 * MS + measured["stalled"]


@pytest.mark.parametrize("events", ["CPUTIME", "CPUTIME,REALTIME,MEMLEAK"])
def test_the_total_includes_threads_that_libc_starts(timed, events):
    run, measured = timed("notifies", events)
    assert run.json()["totals"]["cpu_time"] == pytest.approx(measured["process"], rel=0.1)


def test_samples_unwind_from_the_allocator_the_loader_and_the_vdso(timed):
    run, _ = timed("everywhere", "MEMLEAK,CPUTIME@1000")
    stacks = run.folded("cpu_time")
    for function in ("in_allocator", "in_loader", "in_vdso", "<cairn>"):
        assert inclusive(stacks, function) > 0
    assert all(path == ("<cairn>",) for path in stacks if "<cairn>" in path)
    assert inclusive(stacks, "<partial unwind>") < 0.02 * sum(stacks.values())
    assert "is cairn's" in run.report()


@pytest.mark.wall_clock  # perf counts a stall as one sample, and cairn as its length
@pytest.mark.needs("perf", "perf events", "sqlite3")
def test_the_top_functions_agree_with_perf(cairn, tmp_path):
    command = workloads.prepare("sqlite", tmp_path, full=True)
    perf = ["perf", "record", "-q", "-No", "perf.data", "-e", "cpu-clock:u", "-F", "2000", "--"]
    profiled = cairn.command(*command, output="out", flags=["--quiet", "-e", "CPUTIME@1000"])
    execute([*perf, *profiled], cwd=tmp_path)
    listing = execute(["perf", "report", "-i", "perf.data", "--stdio", "--sort", "symbol"],
                      cwd=tmp_path).stdout
    stacks = cairn.folded("out", "cpu_time")
    hottest = re.findall(r"([\d.]+)%\s+\[\.\] (sqlite3\w+)", listing)[:3]
    assert len(hottest) == 3
    for percent, function in hottest:
        own = sum(ns for path, ns in stacks.items() if path[-1] == function)
        assert 100 * own / sum(stacks.values()) == pytest.approx(float(percent), abs=9)


def test_a_run_too_short_for_a_sample_says_so(cairn):
    """Whatever the period, a thread is sampled at the kernel's first tick, if it lives to see one.
    Under a fifth of these runs do, so fewer than one series in 10**11 has a sample in each."""
    runs = [cairn.run("true", flags=["-e", "CPUTIME@500ms"]) for _ in range(16)]
    unsampled = [run.json()["stats"]["samples_recorded"] == 0 for run in runs]
    assert any(unsampled)
    assert ["No samples were taken" in run.stderr for run in runs] == unsampled
    assert not any("allocator" in run.stderr for run in runs)
