"""The closing report of a run with many processes, which are added up as they end."""
import shlex

import pytest
from support import raw

TALL = {"LINES": "200", "COLUMNS": "200"}
ROUNDS = 45


def many(cairn, program, *flags, last=""):
    """Runs one program with findings, and others whose figures vary, over and over."""
    script = (f"for i in $(seq {ROUNDS}); do {shlex.quote(str(program('heap/wrappers.c')))};"
              f" seq $i | sort; done >/dev/null\n{last}")
    return cairn.run("sh", "-c", script, flags=flags, output="profile", env=TALL)


def assert_same_as_report(run):
    report = run.cairn("report", run.profile, env=TALL).stdout
    assert "FINDINGS" in report
    assert run.stderr[run.stderr.index("cairn: sh -c"):].startswith(report)


@pytest.mark.parametrize("flags", ["", "-e MEMLEAK -e IO", "-e MEMLEAK -e MEMCENTRIC"])
def test_it_is_what_a_report_of_the_files_says(cairn, program, flags):
    run = many(cairn, program, *flags.split(), last="sh -c 'kill -9 $$'; true")
    assert len(list(run.profile.glob("*.cairn"))) > 3 * ROUNDS
    assert_same_as_report(run)


def test_a_file_that_was_removed_does_not_count(cairn, program):
    # Until the launcher has finished a file, which takes away its hole, it would save it again.
    run = many(cairn, program, last="""
        file=$(ls profile/*.$(sh -c 'echo $$').*.cairn | tail -1)
        while [ $(stat -c %s $file) -gt 100000 ]; do sleep 0.2; done
        rm $file""")
    assert "1 lost" in run.stderr
    assert_same_as_report(run)


def test_a_large_profile_is_packed_and_reads_alike_without_cairn(cairn):
    run = cairn.run("/usr/bin/python3", "-c", "import json", env={"PYTHONMALLOC": "malloc"})
    image = raw.Image(next(run.profile.glob("*.cairn")))
    assert image.flags == raw.FINISHED | raw.PACKED
    assert sum(image.by_node("alloc_bytes").values()) == run.json()["totals"]["alloc_bytes"]
