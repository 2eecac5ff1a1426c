"""Verdicts for processes that may not be traced, or that exit behind the C library's back."""
import pytest
from support import PROGRAMS, execute
from support.needs import need


def totals(run):
    report = run.json()
    assert "lost_bytes" in report["totals"], report["remarks"]
    return report["totals"]


@pytest.mark.parametrize("restriction", [
    "user", pytest.param("root", marks=pytest.mark.needs("root"))])
@pytest.mark.parametrize("activity", ["waiting", "answering", "resizing", "breeding", "changing",
                                      "orphaned", "mapping"])
def test_a_daemon_without_privileges_gets_a_verdict(cairn, program, restriction, activity):
    if activity == "answering":
        need("x86-64")  # elsewhere, a wait that was cut short is not made again
    run = cairn.run(program("leaks/daemon.c"), restriction, activity)
    assert run.stderr == ""
    assert totals(run)["lost_bytes"] == 777
    if activity == "waiting":
        assert run.inclusive("hold", "reachable_count") == 9


def test_a_daemon_that_is_sampled_too(cairn, program):
    flags = ["--quiet", "-e", "MEMLEAK", "-e", "CPUTIME@1ms"]
    for activity in ["waiting", "resizing"]:
        run = cairn.run(program("leaks/daemon.c"), "user", activity, flags=flags)
        assert (run.stderr, totals(run)["lost_bytes"]) == ("", 777)


def test_threads_under_a_filter_that_forbids_ptrace(cairn, program):
    run = cairn.run(program("core/sandboxed.c", "-lseccomp"), "threads", "ptrace")
    assert totals(run)["lost_bytes"] == 777


@pytest.mark.parametrize("way", ["group", "thread", "checked"])
def test_an_exit_by_system_call_gets_a_verdict(cairn, program, way):
    run = cairn.run(program("leaks/raw-exit.c"), way, status=3)
    assert (totals(run)["lost_bytes"], totals(run)["reachable_bytes"]) == (777, 500)


def test_an_exit_that_cannot_be_seen_is_named_as_the_cause(cairn, program):
    binary = program("leaks/raw-exit.c")
    for command in [binary, "unseen"], ["sh", "-c", '"$0" unseen; exit 3', binary]:
        run = cairn.run(*command, status=3)
        said = " ".join(cairn("check", run.profile, status=2).stdout.split())
        assert "raw system call" in said and "return from main" not in said


@pytest.mark.needs("go", "x86-64")
def test_a_go_programs_c_heap_gets_a_verdict(cairn):
    binary = cairn.folder / "c-heap"
    env = {"GOCACHE": cairn.folder / "cache", "GOPATH": cairn.folder / "go", "CGO_ENABLED": 1}
    execute(["go", "build", "-ldflags=-s", "-o", binary, PROGRAMS / "leaks/c-heap.go"], env=env)
    for mode, status in [("return", 0), ("exit", 3)]:
        # A preempting signal would leave registers on its stack, and so could hide a block.
        run = cairn.run(binary, mode, status=status, env={"GODEBUG": "asyncpreemptoff=1"})
        assert (run.stdout, run.stderr) == ("done\n", "")
        assert totals(run)["lost_bytes"] == 10 * 1000
        assert totals(run)["reachable_bytes"] >= 3 * 500
    assert "panic: on purpose" in cairn.run(binary, "panic", status=2).stderr
