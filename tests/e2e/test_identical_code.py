"""Functions whose identical code was folded into one copy. The oracle is the program's source."""
import re

import pytest
from support import PROGRAMS, execute
from support.needs import need

SOURCE = PROGRAMS / "symbols/twins.cpp"
LINES = {name: number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
         for name in re.findall(r"line of (\w+)", text)}
EITHER = "far_twin or near_twin (identical code)"
CALLED = {("main", "near_twin", "near_inner"): 2, ("main", "far_twin", "far_inner"): 3,
          ("main", "local_reader"): 4, ("main", "local_writer"): 5,
          ("main", "grow<int>"): 6, ("main", "grow<unsigned int>"): 7,
          ("main", "by_pointer", EITHER, "far_inner or near_inner (identical code)"): 8,
          ("main", "by_pointer", "grow<...>"): 9, ("main", "by_pointer", "single"): 1}


def build(folder, compiler, linker, *flags):
    need(compiler, f"ld.{linker}")
    for unit, more in ("a.o", []), ("b.o", ["-DOTHER_UNIT"]):
        execute([compiler, "-O2", "-g", "-ffunction-sections", *flags, *more, "-c", SOURCE,
                 "-o", unit], cwd=folder)
    folding = [] if linker == "bfd" else ["-Wl,--icf=all"]
    execute([compiler, f"-fuse-ld={linker}", *folding, "a.o", "b.o", "-o", "twins"], cwd=folder)
    return folder / "twins"


def under_main(stacks):
    return {path[path.index("main"):]: count for path, count in stacks.items() if "main" in path}


def line_of(cairn, profile, function):
    table = cairn("report", profile, "--view", "lines", "--metric", "alloc_count", "--limit", "99",
                  env={"COLUMNS": "200"}).stdout
    return {int(line) for line in re.findall(rf"  {function}\S* twins.cpp:(\d+)", table)}


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-fno-ipa-icf"), ("g++", "-fno-ipa-icf -gdwarf-4"), ("clang++", "-gdwarf-5"),
    ("clang++", "-gsplit-dwarf")])
def test_the_call_site_tells_which_was_called(cairn, compiler, flags, linker):
    binary = build(cairn.folder, compiler, linker, *flags.split())
    run = cairn.run(binary)
    binary.unlink()
    assert under_main(run.folded("alloc_count")) == CALLED
    for function, line in LINES.items():
        assert line_of(cairn, run.profile, function) == {line}, function


def test_twins_that_gcc_makes_by_itself(cairn):
    binary = build(cairn.folder, "g++", "bfd")
    addresses = re.findall(r"^(\w+) t \w+local_", execute(["nm", binary]).stdout, re.M)
    assert len(addresses) == 2 and len(set(addresses)) == 1
    run = cairn.run(binary)
    for function, count in ("local_reader", 4), ("local_writer", 5):
        assert run.inclusive(function, "alloc_count") == count
        assert line_of(cairn, run.profile, function) == {LINES[function]}


def test_without_debug_information_none_is_picked(cairn):
    run = cairn.run(build(cairn.folder, "clang++", "lld", "-g0"))
    assert under_main(run.folded("alloc_count")) == {
        ("main", EITHER): 5, ("main", "local_reader or local_writer (identical code)"): 9,
        ("main", "grow<...>"): 13, ("main", "by_pointer", EITHER): 8,
        ("main", "by_pointer", "grow<...>"): 9, ("main", "by_pointer", "single"): 1}


def test_many_processes_and_merged_files_choose_alike(cairn):
    binary = build(cairn.folder, "clang++", "lld")
    # Past 32 processes, the launcher adds up their paths before it has their names.
    run = cairn.run("sh", "-c", f"for i in $(seq 50); do {binary}; done; sleep 1; {binary}",
                    flags=[], env={"LINES": "200", "COLUMNS": "200"})
    places = re.findall(r"local_\w+ twins.cpp", run.stderr)
    assert "local_writer twins.cpp" in places and "local_reader or" not in run.stderr
    cairn("merge", run.profile, "-o", "all.cairn")
    expected = {path: 51 * count for path, count in CALLED.items()}
    assert under_main(run.folded("alloc_count")) == expected
    assert under_main(cairn.folded("all.cairn", "alloc_count")) == expected
