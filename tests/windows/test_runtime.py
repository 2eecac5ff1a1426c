"""cairn.dll: how processes end, their children, ITT, sampling and delayed imports."""
import shlex
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pytest
from wine import ROOT, Cairn, execute, windows_path

Build = Callable[..., Path]
SITE = f"-I{ROOT}/tests/programs/common"


def under(function: str, stacks: Counter[str]) -> int:
    return sum(value for path, value in stacks.items() if function in path.split(";"))


@pytest.mark.parametrize("how, end, code", [
    ("return", "exit", 3), ("exit-process", "exit", 0x1207), ("terminate-self", "exit", 5),
    ("last-thread", "exit", 9), ("crash", "exit", 0xC0000005), ("terminated", None, None)])
def test_every_ending_keeps_the_whole_profile(how: str, end: str | None, code: int | None,
                                              program: Build, cairn: Cairn,
                                              linux_cairn: Cairn) -> None:
    ends = program("runtime_ends.c", SITE)
    native = execute(["wine", ends, how], cairn.directory, status=None)
    cairn.run(ends, how, options=("--quiet",), status=native.returncode)
    assert under("before_the_end", linux_cairn.stacks("leaked_bytes")) == 10 * 2 ** 13
    report = linux_cairn.json()
    assert report["totals"] == cairn.json()["totals"]
    process = max(report["processes"], key=lambda process: process["totals"]["leaked_count"])
    assert process["end"] == end if end else process["end"] != "running"
    assert code is None or process["exit_status"] == code
    # What is lost is known only where the program's own exit was seen.
    assert ("lost_bytes" in process["totals"]) == (how in ("return", "exit-process", "last-thread"))


def test_children_are_profiled_however_they_are_started(program: Build, cairn: Cairn,
                                                        linux_cairn: Cairn) -> None:
    parent = program("runtime_children.c", SITE)
    native = execute(["wine", parent], cairn.directory, env={"MARK": "inherited"})
    assert "300 alone" in native.stdout
    assert cairn.run(parent, env={"MARK": "inherited"}).stdout == native.stdout
    assert under("in_child", linux_cairn.stacks("alloc_bytes")) == 654321
    commands = [shlex.split(process["command"]) for process in linux_cairn.json()["processes"]]
    assert ["1", "two words", 'a\\"b', "c:\\d\\", ""] in [command[1:] for command in commands]


def test_lifetimes_and_regrowth_are_exact(program: Build, cairn: Cairn, linux_cairn: Cairn) -> None:
    cairn.run(program("runtime_lifetimes.c", SITE))
    short, regrown = linux_cairn.stacks("short_lived_count"), linux_cairn.stacks("regrown_bytes")
    assert (under("pass_time", short), under("hold", short)) == (2001, 2002)
    assert (under("by_realloc", regrown), under("by_copying", regrown)) == (4096 - 16, 8192 - 16)


def test_a_collector_gets_each_call_once_and_in_pairs(program: Build, cairn: Cairn) -> None:
    collector = windows_path(program("runtime_collector.c", "-shared"))
    cairn.run(program("runtime_calls.c", SITE), options=("--itt-collector", collector))
    first, *events, last = map(str.split, (cairn.directory / "events.txt").read_text().splitlines())
    assert (first[:3], last[0]) == (["create", "CRT", "Memory"], "farewell")
    assert all(begin[0].endswith("_begin") and end[0] == begin[0].replace("_begin", "_end")
               for begin, end in zip(events[::2], events[1::2], strict=True))
    ends = events[1::2]
    own = ends[[size for _, _, size, _ in ends].index("1001"):][:9]
    assert [(name, int(size), int(zeroed)) for name, _, size, zeroed in own] == [
        ("allocate_end", 1001, 0), ("reallocate_end", 2002, 0), ("free_end", 0, 0),
        ("allocate_end", 3003, 1), ("free_end", 0, 0), ("allocate_end", 4004, 1),
        ("free_end", 0, 0), ("allocate_end", 5005, 0), ("free_end", 0, 0)]
    assert all(made[1] == freed[1] for made, freed in zip(own[1::2], own[2::2]))
    assert "7777" not in [size for _, _, size, _ in events]
    assert under("few_calls", cairn.stacks("alloc_bytes")) == 10010


def test_a_call_that_is_not_sampled_gets_no_second_chance(program: Build, cairn: Cairn) -> None:
    cairn.run(program("runtime_calls.c", SITE), "1000000", options=("-e", "MEMLEAK@4k"))
    # About 24,000 samples: 5% is over seven standard deviations.
    assert under("many_calls", cairn.stacks("alloc_bytes")) == pytest.approx(1e8, rel=0.05)
    assert under("many_calls", cairn.stacks("leaked_bytes")) == 0


def test_delayed_imports_are_hooked(program: Build, cairn: Cairn, tmp_path: Path) -> None:
    (tmp_path / "late.def").write_text("LIBRARY ucrtbase.dll\nEXPORTS\n_aligned_malloc\n"
                                       "_aligned_free\n")
    execute(["x86_64-w64-mingw32-dlltool", "-d", "late.def", "-y", "late.a"], tmp_path)
    delayed = program("runtime_calls.c", SITE, str(tmp_path / "late.a"), "-ldelayimp")
    assert b"ucrtbase.dll" in delayed.read_bytes()
    cairn.run(delayed)
    for metric in ("alloc_bytes", "freed_bytes"):
        assert [value for path, value in cairn.stacks(metric).items()
                if path.endswith(";aligned_calls")] == [5005]
