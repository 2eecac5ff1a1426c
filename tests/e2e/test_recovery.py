"""Stacks through code that has no unwind information, and names for code that has no file."""
import os
from pathlib import Path

import pytest
from support import execute

SCAN = "<stack scan>"


def below_main(stacks):
    return {path[path.index("main") + 1:]: value for path, value in stacks.items()
            if "main" in path}


def test_a_frame_pointer_needs_no_scan(cairn, program):
    run = cairn.run(program("unwind/recovered.c"), "framed")
    assert below_main(run.folded("alloc_bytes")) == {("framed", "leaf"): 4321}
    stats = run.json()["stats"]
    assert (stats["frames_recovered"], stats["frames_scanned"]) == (1, 0)


@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer", "-O0"])
def test_a_scan_finds_each_true_caller_among_dead_ones(cairn, program, flag):
    run = cairn.run(program("unwind/recovered.c", flag), "scanned")
    assert below_main(run.folded("alloc_bytes")) == {
        ("left", SCAN, "roomy", "leaf"): 100, ("right", SCAN, "obscure", "leaf"): 100_000,
        ("by_pointer", SCAN, "roomy", "leaf"): 100_000_000,
        ("by_frameless", SCAN, "frameless", "leaf"): 700}
    stats = run.json()["stats"]
    assert [stats[key] for key in ("unwinds_scanned", "frames_scanned", "frames_recovered",
                                   "unwinds_partial")] == [400, 400, 400, 0]
    assert "100% needed a stack scan" in run.report()
    assert "trolled: 400, yielded: 0" in run.report("--view", "log")


def test_the_scan_can_be_turned_off(cairn, program):
    stats = cairn.run(program("unwind/recovered.c"), "scanned",
                      env={"CAIRN_MAX_SCAN": 0}).json()["stats"]
    assert stats["unwinds_scanned"] == 0 and stats["unwinds_partial"] >= 300


def test_a_program_without_tables_has_the_paths_of_one_with_them(cairn, program):
    bare = program("profile/outgrows.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                   "-fomit-frame-pointer")
    scanned = cairn.run(bare, env={"CAIRN_MAX_SCAN": 512}).folded("alloc_count")
    assert all(SCAN in path for path in scanned)
    joined = {tuple(frame for frame in path if frame != SCAN): value
              for path, value in scanned.items()}
    assert joined == cairn.run(program("profile/outgrows.c")).folded("alloc_count")


def test_a_stack_that_cannot_be_recovered_is_partial_and_explained(cairn, program):
    run = cairn.run(program("unwind/recovered.c"), "hopeless",
                    flags=["--quiet", "--debug", "unwind"])
    assert run.folded("alloc_bytes")["<partial unwind>", "vast", "leaf"] == 4321
    stats = run.json()["stats"]
    assert stats["unwinds_partial"] == 1 and stats["segv"] >= 1
    assert "--debug unwind" in " ".join(run.report().split())
    assert "unwind: a stack stopped at recovered+0x" in run.report("--view", "log")


def test_a_malformed_entry_is_counted_and_passed(cairn, program):
    run = cairn.run(program("unwind/recovered.c"), "malformed")
    assert below_main(run.folded("alloc_bytes")) == {("malformed", "leaf"): 4321}
    assert run.json()["stats"]["unwind_rules_suspicious"] == 1


@pytest.mark.parametrize("scene, wrong, other", [("no-call", 1, 0), ("framed", 0, 1)])
def test_validation_finds_a_return_address_after_no_call(cairn, program, scene, wrong, other):
    run = cairn.run(program("unwind/recovered.c"), scene, flags=["--validate"])
    stats = run.json()["stats"]
    assert (stats["validated_wrong"], stats["validated_other"]) == (wrong, other)
    assert f"{wrong} wrong" in run.stderr
    assert run.report("--view", "log").count("no call precedes") == wrong


@pytest.mark.parametrize("earlier", [[], ["older code"]])
def test_generated_code_keeps_its_name_when_the_map_is_gone(cairn, program, earlier):
    run = cairn.run(program("unwind/recovered.c"), "jit", *earlier)
    Path(run.stdout.strip()).unlink()
    assert below_main(run.folded("alloc_bytes"))["generate", "JS:*hot loop a.js:3", "leaf"] == 4321
    assert any("newer code" in remark for remark in run.json()["remarks"]) == bool(earlier)


def test_without_the_launcher_only_a_map_of_the_same_time_is_read(cairn, program):
    result = execute([program("unwind/recovered.c"), "jit"], cwd=cairn.folder,
                     env={"LD_PRELOAD": cairn.runtime, "CAIRN_OUTPUT": "out"})
    perf_map = Path(result.stdout.strip())
    try:
        assert "hot loop" in str(cairn.folded("out", "alloc_bytes"))
        os.utime(perf_map, (1, 1))
        assert "hot loop" not in str(cairn.folded("out", "alloc_bytes"))
    finally:
        perf_map.unlink()


@pytest.mark.needs("node")
def test_node_functions_have_names(cairn):
    script = ("function makeBuffers() { return Buffer.allocUnsafeSlow(9000); }"
              "for (let i = 0; i < 2000; i++) makeBuffers();")
    run = cairn.run("node", "--perf-basic-prof", "--interpreted-frames-native-stack", "-e", script)
    Path(f"/tmp/perf-{run.json()['processes'][0]['pid']}.map").unlink()
    named = sum(value for path, value in run.folded("alloc_bytes").items()
                if any("makeBuffers" in frame for frame in path))
    assert named >= 1000 * 9000
