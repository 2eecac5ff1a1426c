"""A page of an unfinished profile is lost, as in a power cut: its figures are right, or marked."""
import contextlib
import json
import os
import struct
import subprocess

import pytest
from support import background

PAGE = 4096
GUARD = struct.pack("<Q", 0xd6e5e6a0f0e7e1d0)


@contextlib.contextmanager
def recorded(cairn, program, mode, output="run"):
    """The process and its file, once it has ended or waits."""
    variables = {"LD_PRELOAD": cairn.runtime, "CAIRN_OUTPUT": output}
    with background([program("profile/many-paths.c"), mode], cwd=cairn.folder, env=variables,
                    stdin=subprocess.PIPE) as process:
        if not process.stdout.readline():
            process.wait(60)
        (path,) = (cairn.folder / output).glob("*.cairn")
        with open(path, "r+b", buffering=0) as file:
            yield process, file.fileno()


def pages_of(file):
    (used,) = struct.unpack("<Q", os.pread(file, 8, 16))
    return range(0, used, PAGE)


def claims(cairn, profile="run"):
    """The totals that have no mark; none if the profile is refused."""
    result = cairn("report", profile, "--json", status=None)
    assert result.returncode >= 0
    report = json.loads(result.stdout) if result.returncode == 0 else {"totals": {}}
    return {name: value for name, value in report["totals"].items()
            if "incomplete" not in report["marks"].get(name, [])}


@pytest.mark.parametrize("mode", ["exit", "kill", "twice"])
@pytest.mark.parametrize("content", [bytes(PAGE), bytes(PAGE - 8) + GUARD], ids=["zero", "stale"])
def test_no_page_is_lost_unnoticed(cairn, program, mode, content):
    with recorded(cairn, program, mode) as (_, file):
        truth = claims(cairn)
        assert truth["alloc_count"] >= 1024 and truth["freed_count"] >= 512
        for offset in pages_of(file):
            saved = os.pread(file, PAGE, offset)
            if content[-1] and saved.endswith(GUARD):
                continue  # so old a state of it cannot be told from records not yet filled
            os.pwrite(file, content, offset)
            assert claims(cairn).items() <= truth.items(), f"page {offset // PAGE}"
            os.pwrite(file, saved, offset)
        assert claims(cairn) == truth


def test_a_process_that_counts_on_in_a_lost_page_does_not_hide_it(cairn, program):
    def run_losing(offset):
        with recorded(cairn, program, "twice", f"run-{offset}") as (process, file):
            if offset:
                os.pwrite(file, bytes(PAGE), offset)
            pages = pages_of(file)
            process.communicate("\n", 60)
        return claims(cairn, f"run-{offset}").get("alloc_count"), pages

    truth, pages = run_losing(0)
    assert truth >= 2048
    for offset in pages[1::3]:
        assert run_losing(offset)[0] in (truth, None), f"page {offset // PAGE}"


def test_a_lost_first_page_is_named_and_no_snapshot_leaves_it_out(cairn, program):
    with recorded(cairn, program, "kill", "other") as (_, file):
        os.pwrite(file, bytes(PAGE), 0)
    assert "lost its first page" in cairn("report", "other", status=None).stderr
    with recorded(cairn, program, "twice"):
        blank = cairn.folder / "run" / "host.1.0.cairn"
        blank.touch()
        os.utime(blank, (0, 0))
        cairn("snapshot", "run", "-o", "first")
        assert "alloc_count" not in claims(cairn, "first")
        next((cairn.folder / "other").iterdir()).replace(blank)
        assert "lost its first page" in cairn("snapshot", "run", status=None).stderr
