"""Processor time that keeps in step with the kernel's tick, or is spent in the kernel."""
import shutil
import tempfile
from pathlib import Path

import pytest
from support import BUILD_DIR, Cairn, execute, inclusive
from support.needs import need

NO_TASK_CLOCK = "sampled at the kernel's ticks"


def measured(result):
    """The program's own figures, and the time by which its clock leapt during stalls."""
    figures = {name: int(value) for name, value in map(str.split, result.stdout.splitlines())}
    stalled = figures.pop("stalled")
    return {name: value for name, value in figures.items() if value}, stalled


def assert_near(stacks, function, result, tolerance):
    parts, stalled = measured(result)
    least, most = parts[function] * (1 - tolerance), parts[function] * (1 + tolerance) + stalled
    assert least <= inclusive(stacks, function) <= most, function


@pytest.fixture
def paced(cairn, program):
    need("perf events", "a kernel that is not real-time")

    def run(mode, events="CPUTIME@500"):
        result = cairn.run(program("time/paced.c"), mode, flags=["--quiet", "-e", events])
        assert NO_TASK_CLOCK not in " ".join(result.report().split())
        return result
    return run


@pytest.mark.parametrize("mode, events", [
    ("user", "CPUTIME@500"), ("user", "CPUTIME@500,REALTIME,MEMLEAK"),
    ("large-reads", "CPUTIME@500"), ("small-reads", "CPUTIME@500"), ("mixed", "CPUTIME@500"),
    ("quick-calls", "CPUTIME"), ("across-ticks", "CPUTIME@500")])
def test_each_part_gets_the_time_that_it_took(paced, mode, events):
    run = paced(mode, events)
    stacks, (parts, _) = run.folded("cpu_time"), measured(run)
    assert parts
    for function in parts:
        assert_near(stacks, function, run, 0.4)


def test_system_time_that_no_sample_finds_is_not_given_to_later_code(paced):
    run = paced("unhooked")
    assert_near(run.folded("cpu_time"), "batch", run, 0.4)


def test_without_perf_the_bias_is_stated_and_later_code_is_spared(cairn, program):
    command = cairn.command(program("time/paced.c"), "user", output="out",
                            flags=["-e", "CPUTIME"])
    result = execute([program("core/refusing.c"), "perf_event_open", *command], cwd=cairn.folder)
    assert NO_TASK_CLOCK in " ".join(result.stderr.split()) and "PERFMON" in result.stderr
    (parts, _), stacks = measured(result), cairn.folded("out", "cpu_time")
    assert_near(stacks, "batch", result, 0.5)
    assert sum(stacks.values()) >= sum(parts.values())


@pytest.mark.needs("root")
def test_many_threads_leave_the_program_its_locked_memory(program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD_DIR / part, folder / part)
        shutil.copy(program("time/paced.c"), folder)
        cairn = Cairn(folder / "bin" / "cairn", folder)
        command = cairn.command("./paced", "crowd", output="out", flags=["-qe", "CPUTIME"])
        found, _ = measured(execute(
            ["prlimit", f"--memlock={1 << 20}", "setpriv", "--reuid=65534", "--regid=65534",
             "--clear-groups", *command], cwd=folder))
        assert found.get("pinned_kib", 0) <= 768
        assert NO_TASK_CLOCK in " ".join(cairn("report", "out").stdout.split())
        assert cairn.json("out")["totals"]["cpu_time"] == pytest.approx(found["process"], rel=0.2)
