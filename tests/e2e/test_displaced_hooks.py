"""Other code that hooks the functions that cairn does."""
import signal

import pytest
from support import execute

EVENTS = ["--quiet", "-e", "MEMLEAK,MMAP,IO"]
METRICS = {"calloc": "alloc_bytes", "mmap": "mapped_bytes", "write": "written_bytes"}


def incomplete(run):
    marks = run.json()["marks"]
    return [metric for metric in METRICS.values() if "incomplete" in marks.get(metric, [])]


@pytest.fixture
def displacer(program):
    return program("hooks/displaces-hooks.c", "-Wl,-z,lazy", "-fplt", "-ldl")


@pytest.mark.parametrize("way", ["code", "slot", "undone"])
@pytest.mark.parametrize("function", METRICS)
def test_a_displaced_hook_marks_its_metrics_and_no_others(cairn, displacer, way, function):
    run = cairn.run(displacer, way, function, flags=EVENTS)
    assert run.stdout == "done\n"
    assert incomplete(run) == [METRICS[function]]
    assert f"replaced cairn's hook on {function}," in " ".join(run.report().split())
    cairn("check", run.profile, "--max", f"{METRICS[function]}=1G", status=2)


def test_a_patch_is_noticed_before_the_program_is_killed(cairn, displacer):
    run = cairn.run(displacer, "code", "mmap", "kill", flags=EVENTS, status=-signal.SIGKILL)
    assert incomplete(run) == ["mapped_bytes"]


@pytest.mark.parametrize("events", ["MEMLEAK,MMAP,IO,REALTIME", "CPUTIME"])
def test_hooks_that_are_left_alone_raise_no_warning(cairn, displacer, events):
    run = cairn.run(displacer, "none", "mmap", flags=["--quiet", "-e", events])
    assert incomplete(run) == [] and "replaced" not in run.report()


@pytest.mark.needs("libucs")
@pytest.mark.parametrize("mode, preload", [
    ("bistro", None), ("bistro", "libucs.so.0"), ("reloc", None)])
def test_ucx_and_cairn_both_see_every_mapping(cairn, program, mode, preload):
    command = [program("hooks/ucx-events.c", "-ldl"), "libucs.so.0"]
    env = {"UCX_MEM_MMAP_HOOK_MODE": mode, "LD_PRELOAD": preload}
    native = execute(command, env=env)
    run = cairn.run(*command, flags=["--quiet", "-e", "MMAP"], env=env)
    assert run.stdout == native.stdout
    for metric in ("mapped_bytes", "unmapped_bytes"):
        assert run.inclusive("maps", metric) == 2000 << 20
    assert incomplete(run) == []
