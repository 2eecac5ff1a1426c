"""Shortages that are there before the program starts. The hazards hold those that come later."""
import os
import re

import pytest
from support import execute, inclusive
from support.needs import need

BLOCKS = 2**15


def check_loss_is_stated(cairn, profile, remedy):
    """Every block is either in the profile or counted as dropped, and the report says why."""
    report = cairn.json(profile)
    dropped = report["stats"]["dropped_no_storage"] + report["stats"]["dropped_no_memory"]
    assert report["totals"]["alloc_count"] + dropped > BLOCKS
    assert re.search(remedy, " ".join(cairn("report", profile).stdout.split()))


def on_small_disk(cairn, size, script, *arguments, **options):
    """Run a shell script, with a tmpfs of its own on ./disk; $0 is cairn."""
    need("a tmpfs of its own")
    namespace = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
    (cairn.folder / "disk").mkdir()
    mount = f"mount -t tmpfs -o size={size} tmpfs disk"
    return execute([*namespace, "sh", "-ec", f"{mount}; {script}", cairn.binary, *arguments],
                   cwd=cairn.folder, **options)


def test_a_disk_that_fills_keeps_what_was_recorded(cairn, program):
    result = on_small_disk(cairn, "1m", '"$0" run --quiet -o disk/out -- "$1"; cp -r disk/out .',
                           program("profile/outgrows.c"))
    assert result.stdout == "unharmed\n"
    assert "disk" in result.stderr
    assert inclusive(cairn.folded("out", "leaked_bytes"), "early_block") == 4321
    check_loss_is_stated(cairn, "out", "disk space")


def test_a_disk_that_is_already_full_does_not_look_like_a_clean_run(cairn, program):
    script = 'cat /dev/zero >disk/filler 2>/dev/null || "$0" run --quiet -o disk/out -- "$1"'
    result = on_small_disk(cairn, "64k", script, program("profile/outgrows.c"), status=None)
    assert (result.returncode, result.stdout) in [(0, "unharmed\n"), (125, "")]
    assert re.search("space|disk", result.stderr)


def test_a_read_only_directory_is_refused_before_the_program_starts(cairn, program):
    result = on_small_disk(cairn, "1m", 'mount -o remount,ro disk; "$0" run -o disk -- "$1"',
                           program("profile/outgrows.c"), status=125)
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1 and "-o" in result.stderr


def test_a_read_only_directory_does_not_harm_a_program_without_the_launcher(cairn, program):
    script = 'mount -o remount,ro disk; LD_PRELOAD="$2" CAIRN_OUTPUT=disk/out "$1"'
    result = on_small_disk(cairn, "1m", script, program("profile/outgrows.c"), cairn.runtime)
    assert result.stdout == "unharmed\n"


def test_a_file_size_limit_on_the_launcher_too(cairn, program):
    command = cairn.command(program("profile/outgrows.c"), output="out")
    result = execute(["prlimit", f"--fsize={2**20}", *command], cwd=cairn.folder)
    assert result.stdout == "unharmed\n"
    assert inclusive(cairn.folded("out", "leaked_bytes"), "early_block") == 4321
    check_loss_is_stated(cairn, "out", "ulimit -f")


def test_no_file_may_be_written_at_all(cairn, program):
    run = cairn.run("prlimit", "--fsize=0", program("profile/outgrows.c"))
    assert run.stdout == "unharmed\n"
    assert run.stderr, "a run that missed a whole program looks clean"


def run_limited(cairn, program, limit, kib):
    """Whatever is missing from the figures is marked, with the remedy."""
    run = cairn.run("prlimit", f"--{limit}={kib << 10}", program("profile/outgrows.c"), status=None)
    exact = run.inclusive("leak_on_every_path", "alloc_count") == BLOCKS
    if not exact:
        assert "ulimit -v" in run.stderr, f"at {kib} KiB"
        assert run.stdout == "" or "* incomplete" in run.report(), f"at {kib} KiB"
    return run, exact


# RLIMIT_DATA stands in for strict overcommit: both charge all private, writable address space.
@pytest.mark.parametrize("limit", ["as", "data"])
def test_limited_address_space_goes_to_the_program_first(cairn, program, limit):
    for mib in [*range(8, 24), 32, 64, 256, 1024]:
        run, exact = run_limited(cairn, program, limit, mib << 10)
        assert (run.returncode, run.stdout) == (0, "unharmed\n"), f"at {mib} MiB"
        assert exact or mib < 64


@pytest.mark.parametrize("limit, least_kib", [("as", 4864), ("data", 2048)])
def test_a_start_that_runs_out_of_memory_at_any_step_is_reported(cairn, program, limit, least_kib):
    for kib in range(least_kib, least_kib + 3072, 256):
        assert not run_limited(cairn, program, limit, kib)[1]


def test_a_removed_directory_harms_no_process_and_is_reported(cairn, program):
    """The launcher is held up meanwhile, as on a loaded machine."""
    script = 'kill -STOP $PPID; rm -r out; "$0"; kill -CONT $PPID; exit 7'
    run = cairn.run("sh", "-c", script, program("profile/outgrows.c"), output="out", status=7)
    assert run.stdout == "unharmed\n"
    assert "removed" in run.stderr
