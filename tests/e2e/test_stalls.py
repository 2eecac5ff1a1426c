"""A test that depends on the wall clock is tried again after a stall, and for no other reason."""
import shutil
import sys

import pytest
import stalls
from support import ROOT, execute

# It notes each attempt, stops its own process for a while in some, and fails in the first few.
SAMPLE = """
import pathlib, subprocess, pytest

{marker}
def test_it(tmp_path):
    assert not list(tmp_path.iterdir())
    (tmp_path / "used").touch()
    with open("attempts", "a") as file:
        file.write("x")
    subprocess.run(["sh", "-c", "kill -STOP $PPID; sleep 0.2; kill -CONT $PPID"])
    assert len(pathlib.Path("attempts").read_text()) > {failures}
"""


@pytest.mark.parametrize("marker, failures, attempts, status", [
    ("@pytest.mark.wall_clock", 0, 1, 0), ("@pytest.mark.wall_clock", 1, 2, 0),
    ("@pytest.mark.wall_clock", 99, stalls.ATTEMPTS, 1), ("", 1, 1, 1)])
def test_only_a_marked_test_is_repeated_and_not_for_ever(tmp_path, marker, failures, attempts,
                                                         status):
    for path in [ROOT / "pytest.ini", *(ROOT / "tests").glob("*.py")]:
        shutil.copy(path, tmp_path)
    (tmp_path / "test_sample.py").write_text(SAMPLE.format(marker=marker, failures=failures))
    execute([sys.executable, "-B", "-m", "pytest", "test_sample.py"], status, cwd=tmp_path)
    assert len((tmp_path / "attempts").read_text()) == attempts


def test_a_failure_without_a_stall_stands(monkeypatch):
    monkeypatch.setattr(stalls, "SHORTEST_STALL_S", 3600)
    results = iter(["failed", ""])
    assert stalls.repeat_after_stall(lambda: next(results), str) == "failed"


@pytest.mark.parametrize("script, attempts", [
    ("exit 1", stalls.ATTEMPTS), ("kill -SEGV $$", 1), ("exit 139", 1)])
def test_a_crash_stands_even_during_a_stall(monkeypatch, script, attempts):
    monkeypatch.setattr(stalls, "SHORTEST_STALL_S", -1)
    failures = []

    def attempt():
        with pytest.raises(AssertionError) as caught:
            execute(["sh", "-c", script])
        failures.append(str(caught.value))
        return failures[-1]

    stalls.repeat_after_stall(attempt, str)
    assert len(failures) == attempts
