"""The peak, each path's share of it, and temp_count, however threads and handlers interleave."""
import pytest
from support import inclusive
from support.commands import ROOT
from support.raw import read_images

LARGE = 64 << 20
SLACK = 1 << 20
NO_SCAN = ("--quiet", "--no-scan")
steps = pytest.mark.needs("x86-64")  # for its trap flag


@steps
@pytest.mark.parametrize("scene, peak", [
    ("handler-spike", LARGE // 2),
    ("small-beside-free", LARGE // 16),
    ("realloc-beside-spike", LARGE * 3 // 2),
])
def test_a_call_that_stops_at_any_instruction_keeps_the_peak(cairn, program, scene, peak):
    run = cairn.run(program("heap/preempted.c", "-Wl,-z,now"), scene, flags=NO_SCAN)
    peaks = [image.total("peak_bytes") for image in read_images(run.profile)[1:]]
    assert len(peaks) > 100
    assert peak - SLACK < min(peaks) and max(peaks) < peak + SLACK


@steps
@pytest.mark.parametrize("scene", ["handler-forks", "handler-forks-in-realloc"])
def test_a_handler_may_fork_by_a_system_call_at_any_instruction(cairn, program, scene):
    cairn.run(program("heap/preempted.c", "-Wl,-z,now"), scene, flags=NO_SCAN)


@steps
def test_a_handler_may_fork_while_a_new_site_is_recorded(cairn, program):
    run = cairn.run(program("heap/forks-at-each-step.c", "-Wl,-z,now"), flags=NO_SCAN)
    assert int(run.stdout) > 200
    assert run.stderr == ""
    assert read_images(run.profile)[0].total("alloc_count") == 3  # one is for stdout


@pytest.mark.parametrize("threads", [1, 2, 8, 48])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_threaded_peak_is_within_its_stated_bound(cairn, program, seed, threads):
    run = cairn.run(program("heap/threaded-peak.c"), seed, threads, flags=NO_SCAN)
    least, most = map(int, run.stdout.split())
    report = run.json()
    assert report["peak_error"] <= (2 * threads + 3) * 32768
    assert least - report["peak_error"] <= run.inclusive("work", "peak_bytes") <= most


def test_a_block_at_a_reused_address_is_not_temporary(cairn, program):
    run = cairn.run(program("heap/passed-blocks.c", f"-I{ROOT}/include"),
                    env={"CAIRN_MAX_THREADS": 2})
    assert run.inclusive("make_reply", "temp_count") == 0
    named = run.folded("temp_count", "--heap", "pool")
    assert (inclusive(named, "make_reply"), inclusive(named, "use_scratch")) == (0, 10)
