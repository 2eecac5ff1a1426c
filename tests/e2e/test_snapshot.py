"""cairn snapshot, and cairn_snapshot of cairn.h."""
import json
import shutil
import signal

import pytest
from support import background, inclusive
from support.server import SERVER_FLAGS, serving


@pytest.fixture
def server(cairn, program):
    path = shutil.copy(program("attach/server.c", *SERVER_FLAGS), cairn.folder)
    with serving(cairn.command(path, output="run"), cwd=cairn.folder) as running:
        yield running


def snapshot(cairn, *words):
    return cairn("snapshot", *words).stdout.strip()


def test_two_snapshots_show_the_growth_and_not_the_cache(cairn, server):
    server.tell("bk")
    first = snapshot(cairn)
    server.tell("kkk")
    second = snapshot(cairn, server.program_pid())
    server.tell("f")
    third = snapshot(cairn, server.pid)
    assert (first, second, third) == tuple(f"run-snapshot-{n}" for n in (1, 2, 3))
    (cairn.folder / "server").unlink()
    difference = cairn("diff", first, second, "--json", "-m", "leaked_bytes")
    (change,) = json.loads(difference.stdout)["paths"]
    assert change["path"][-2:] == ["open_sessions", "keep_block"]
    assert change["metrics"] == {"leaked_bytes": {"old": 10000, "new": 40000, "change": 30000}}
    report = cairn.json(third)
    assert (report["totals"]["leaked_bytes"], report["processes"][0]["end"]) == (0, "running")
    assert "lost_bytes" not in report["totals"]
    assert inclusive(cairn.folded(third, "short_lived_count"), "open_sessions") == 40
    assert cairn("report", second).stdout == cairn("report", second).stdout, "it must not age"


@pytest.mark.parametrize("threads", ["", "tt"])
def test_a_scan_finds_what_is_lost_so_far(cairn, server, threads):
    server.tell(threads + "klc")
    for lost in 2100, 4200:
        saved = snapshot(cairn, "run", "--scan")
        assert inclusive(cairn.folded(saved, "lost_bytes"), "lose_blocks") == lost
        assert inclusive(cairn.folded(saved, "reachable_bytes"), "keep_block") == 10000
        server.tell("lc")


def test_a_series_ends_at_its_count_an_interrupt_or_the_programs_end(cairn, server):
    names = cairn("snapshot", "--every", "20ms", "-n", "3", "-o", "series").stdout.split()
    assert names == ["series/1", "series/2", "series/3"]
    times = [cairn.json(name)["processes"][0]["duration_ns"] for name in names]
    assert times == sorted(set(times))
    for end in (lambda tool: tool.send_signal(signal.SIGINT), lambda tool: server.send("x")):
        with background([cairn.binary, "snapshot", "--every", "1 h"], cwd=cairn.folder) as tool:
            assert tool.stdout.readline().startswith("run-snapshot-")
            end(tool)
            assert tool.wait(60) == 0


def test_every_process_is_saved(cairn, server):
    assert server.tell("kF") == 5
    ends = [(each["end"], each["totals"]["alloc_bytes"])
            for each in cairn.json(snapshot(cairn))["processes"]]
    assert ends == [("running", 10000), ("exit", 10000)]


def test_the_program_can_ask_for_one(cairn, server):
    assert server.tell("ks") == 1
    assert server.tell("klcS") == 2
    pid = server.program_pid()
    server.send("x")
    assert server.process.wait() == 3
    (cairn.folder / "server").unlink()
    first, second = f"run/after_work.{pid}.1.snapshot", f"run/program.{pid}.2.snapshot"
    assert inclusive(cairn.folded(first, "leaked_bytes"), "open_sessions") == 10000
    assert cairn.json(second)["totals"]["lost_bytes"] == 2100
    changes = json.loads(cairn("diff", first, second, "--json").stdout)
    assert changes["totals"]["leaked_bytes"]["change"] == 12100
    assert len(cairn.json("run")["processes"]) == 1


def test_the_call_does_nothing_without_cairn(program):
    with serving([program("attach/server.c", *SERVER_FLAGS)]) as server:
        assert server.tell("s") == 0


def test_bad_requests(cairn, server):
    def refusal(*words):
        (line,) = cairn("snapshot", *words, status=2).stderr.splitlines()
        return line

    assert "not empty" in refusal("-o", "run")
    assert "needs an interval" in refusal("--count", "2")
    for text in "0", "-1s", "nan", "5 parsecs", "":
        assert "give a time" in refusal("--every", text)
    with background(["sleep", "100"]) as other:
        assert "not being profiled" in refusal(other.pid)
    server.send("x")
    server.process.wait()
    assert "any more" in refusal("run")
    assert "no program is being profiled" in refusal()
