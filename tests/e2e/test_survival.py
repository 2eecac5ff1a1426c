"""A profile outlasts its process, its launcher and its binary."""
import os
import random
import shutil
import signal
import struct
import subprocess
import time

import pytest
from support import background, inclusive, wait_until

THREADS = 2
STEPS = 150_000


class Progress:
    """The file in which tests/programs/profile/shows-progress.c shows its progress."""

    def __init__(self, path):
        self.path = path
        path.write_bytes(bytes(24))

    def pid(self):
        return struct.unpack("<3Q", self.path.read_bytes())[0]

    def blocks(self):
        return sum(struct.unpack("<3Q", self.path.read_bytes())[1:])


def check_complete(cairn, profile, progress):
    """Each thread may have been stopped between an allocation and its note of it."""
    found = inclusive(cairn.folded(profile, "alloc_count"), "counted_work")
    assert progress.blocks() <= found <= progress.blocks() + THREADS
    totals = cairn.json(profile)["totals"]
    assert 0 <= totals["leaked_bytes"] <= totals["alloc_bytes"]


def test_a_program_killed_mid_run_has_a_complete_profile(cairn, program, tmp_path):
    progress = Progress(tmp_path / "progress")
    command = cairn.command(program("profile/shows-progress.c"), progress.path, 10**9,
                            output=tmp_path / "out")
    with background(command) as launcher:
        wait_until(lambda: progress.blocks() > 50_000)
        os.kill(progress.pid(), signal.SIGKILL)
        assert launcher.wait(60) == -signal.SIGKILL
    check_complete(cairn, tmp_path / "out", progress)
    assert [process["end"] for process in cairn.json(tmp_path / "out")["processes"]] == ["signal"]


def test_killing_everything_at_random_instants_leaves_a_valid_profile(cairn, program, tmp_path):
    """The instants cover start-up, the run, and the launcher's finishing of the files."""
    binary = program("profile/shows-progress.c")
    start = time.monotonic()
    cairn.run(binary, Progress(tmp_path / "progress").path, STEPS)
    duration = time.monotonic() - start
    instants = random.Random(1)
    checked = 0
    for attempt in range(40):
        progress = Progress(tmp_path / f"progress-{attempt}")
        profile = tmp_path / f"killed-{attempt}"
        with background(cairn.command(binary, progress.path, STEPS, output=profile)) as launcher:
            try:  # after a stall in the first run, the instant may be long past the end
                launcher.wait(duration * instants.random() ** 2)
            except subprocess.TimeoutExpired:
                os.killpg(launcher.pid, signal.SIGKILL)
            launcher.communicate(timeout=60)  # the pipes close when the program is gone too
        if progress.blocks():
            check_complete(cairn, profile, progress)
            checked += 1
        else:
            assert cairn("report", profile, status=None).returncode in (0, 2)
    assert checked > 0


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_names_outlast_the_binary(cairn, program, tmp_path, fate):
    binary = shutil.copy(program("profile/outgrows.c"), tmp_path)
    run = cairn.run(binary)
    os.unlink(binary)
    if fate == "replaced":
        shutil.copy(program("profile/shows-progress.c"), binary)
    assert run.inclusive("early_block", "leaked_bytes") == 4321
    assert "paths.h:" in run.report()
