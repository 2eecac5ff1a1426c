"""The ranks of a job share one JUnit file and one file of generated rules."""
import contextlib
import os
import signal
from xml.etree import ElementTree

import pytest
from support import background, wait_until
from support.jobs import LAUNCHERS, mpirun, run_ranks

FILES = ("-q", "--junit", "out.xml", "--gen-suppressions", "rules")


@pytest.fixture
def scripted(program):
    return program("check/scripted.c")


def failures(cairn, name="out.xml"):
    suite = ElementTree.parse(cairn.folder / name).find("testsuite")
    names = [case.get("name") for case in suite.findall("testcase[failure]")]
    assert len(names) == int(suite.get("failures"))
    return sorted(name.rpartition("(")[2].rstrip(")") for name in names)


def statuses(*arguments, **options):
    return [status for status, _ in run_ranks(*arguments, **options)]


def test_ranks_that_race(cairn, scripted):
    for attempt in range(4):
        output = f"job-{attempt}"
        assert statuses(cairn, [scripted, "2:lose=10", "5:lose=20"], range(8), size=8,
                        output=output,
                        flags=FILES) == [0, 0, 23, 0, 0, 23, 0, 0]
        assert failures(cairn) == ["rank 2", "rank 5"]
        cairn("check", output, "--suppressions", "rules")
    assert statuses(cairn, [scripted], flags=FILES) == [0] * 4
    assert not failures(cairn) and "{" not in (cairn.folder / "rules").read_text()


@pytest.mark.parametrize("flavour", LAUNCHERS)
def test_a_rank_that_ends_long_after_a_leaking_one_is_covered(cairn, scripted, flavour):
    late = 'case $PMI_RANK$OMPI_COMM_WORLD_RANK in 0) until [ -e job/.job/ended-1 ]; do ' \
           'sleep 0.05; done; sleep 1.5; esac; exec "$0" lose=10'
    command = cairn.command("sh", "-c", late, scripted, output="job",
                            flags=[*FILES, "-p", "scripted"])
    assert mpirun(cairn, flavour, 2, *command, status=None).returncode
    assert failures(cairn) == ["rank 0", "rank 1"]
    rules = (cairn.folder / "rules").read_text()
    assert "lose_on_even" in rules and "lose_on_odd" in rules


@pytest.mark.parametrize("size", [3, ""])
def test_ranks_that_run_in_turn(cairn, scripted, size):
    for rank in range(3):
        assert statuses(cairn, [scripted, "2:lose=1"], [rank], size=size,
                        flags=FILES) == [23 if rank == 2 else 0]
        if rank < 2:
            assert failures(cairn) == (["the run is complete"] if size else [])
    assert failures(cairn) == ["rank 2"]


def test_a_crashed_rank_fails_the_file(cairn, scripted):
    assert statuses(cairn, [scripted, "hold=1", "1:raise=6"], flags=FILES) == [0, -6, 0, 0]
    assert failures(cairn) == ["the run is complete"]
    assert "SIGABRT" in (cairn.folder / "out.xml").read_text()


def test_a_rank_that_kills_its_own_group_is_no_stopped_child(cairn, scripted):
    run_ranks(cairn, [scripted], [0], size=2)
    run_ranks(cairn, ["sh", "-c", "kill -9 0"], [1], size=2)
    cairn("check", "job", "--max", "peak_bytes=1G", status=2)


@pytest.mark.parametrize("leaks", [False, True])
def test_a_job_that_is_killed_leaves_no_earlier_files(cairn, scripted, leaks):
    run_ranks(cairn, [scripted, "tree"], output="earlier", flags=[*FILES, "--max", "lost_bytes=1M"])
    assert not failures(cairn) and "new_tree" in (cairn.folder / "rules").read_text()
    command = cairn.command(scripted, "0:touch=ready", "0:await=never", *["lose=1"] * leaks,
                            output="job", flags=FILES)
    with background(command, cwd=cairn.folder, env={"PMI_RANK": 0, "PMI_SIZE": 2}) as slow:
        wait_until((cairn.folder / "ready").exists)
        with background(command, cwd=cairn.folder, env={"PMI_RANK": 1, "PMI_SIZE": 2}) as quick:
            if leaks:
                wait_until(lambda: "lose_on_odd" in (cairn.folder / "rules").read_text())
                quick.terminate()
            assert quick.wait(60) == 23 * leaks
        os.killpg(slow.pid, signal.SIGKILL)
    assert "the run is complete" in failures(cairn) and len(failures(cairn)) == 1 + leaks
    assert "new_tree" not in (cairn.folder / "rules").read_text()


def test_a_peak_is_each_ranks_and_a_total_the_jobs(cairn, scripted):
    for budget, expected in [("peak_bytes=1M", [0] * 4), ("peak_bytes=1023k", [23] * 4),
                             ("alloc_bytes=4M", [0] * 4), ("alloc_bytes=3M", [0, 0, 0, 23])]:
        flags = "-q", "--max", budget
        assert sorted(statuses(cairn, [scripted, "hold=1024"], output=budget,
                               flags=flags)) == expected
        cairn("check", budget, "--max", budget, status=int(any(expected)))


def test_a_ranks_peak_is_compared_with_its_own(cairn, scripted):
    run_ranks(cairn, [scripted, "hold=1024", "0:hold=9000"], output="old")
    flags = "-q", "--baseline", "old", "--metric", "peak_bytes"
    assert statuses(cairn, [scripted, "hold=1024", "0:hold=9000"], flags=flags) == [0] * 4
    assert statuses(cairn, [scripted, "hold=1024", "0:hold=9000", "2:hold=2048"], output="grown",
                    flags=flags) == [0, 0, 23, 0]


def test_ranks_with_files_of_their_own_keep_them(cairn, scripted):
    for rank in range(2):
        run_ranks(cairn, [scripted, "1:lose=1"], [rank], size=2, flags=["--junit", f"{rank}.xml"])
    assert (failures(cairn, "0.xml"), failures(cairn, "1.xml")) == ([], ["lost_bytes"])


def run_each(cairn, command, flags_of, size=2, folder_of=lambda rank: "."):
    """Starts ranks that each have their own flags. Gives each one's status and standard error."""
    with contextlib.ExitStack() as stack:
        ranks = [stack.enter_context(background(
            [cairn.binary, "run", "-q", *flags_of(rank), "--", *command],
            cwd=cairn.folder / folder_of(rank), env={"PMI_RANK": rank, "PMI_SIZE": size}))
            for rank in range(size)]
        errors = [rank.communicate(timeout=120)[1] for rank in ranks]
        return [rank.returncode for rank in ranks], errors


LEAK_THEN_PASS = "0:lose=10", "1:await=../job/.job/ended-0"


def test_ranks_may_spell_one_file_differently(cairn, scripted):
    for name in "a", "b":
        (cairn.folder / name).mkdir()
    (cairn.folder / "link").symlink_to(".")
    prefixes = "../", f"{cairn.folder}/link/.//"
    ends, _ = run_each(cairn, [scripted, *LEAK_THEN_PASS], lambda rank: [
        "-o", "../job", "--junit", prefixes[rank] + "out.xml",
        "--gen-suppressions", prefixes[rank] + "rules"], folder_of="ab".__getitem__)
    assert ends == [23, 0] and failures(cairn) == ["rank 0"]
    cairn("check", "job", "--suppressions", "rules")


def test_ranks_may_share_one_file_and_not_the_other(cairn, scripted):
    (cairn.folder / "a").mkdir()
    run_each(cairn, [scripted, *LEAK_THEN_PASS], lambda rank: [
        "-o", "../job", "--junit", "../out.xml", "--gen-suppressions", f"../{rank}.supp"],
        folder_of=lambda rank: "a")
    assert failures(cairn) == ["rank 0"]
    assert ["{" in (cairn.folder / f"{rank}.supp").read_text() for rank in (0, 1)] == [True, False]


def test_a_file_that_only_some_ranks_share_does_not_pass(cairn, scripted):
    _, errors = run_each(cairn, [scripted, "0:lose=10", "1:await=job/.job/ended-0",
                                 "2:touch=started", "await=started"],
                         lambda rank: ["-o", "job", "--junit", "aab"[rank] + ".xml"], size=3)
    assert failures(cairn, "a.xml") and "give all ranks one file" in errors[1]
    assert not failures(cairn, "b.xml")


def test_ranks_with_one_file_but_their_own_directories_are_told(cairn, scripted):
    ends, errors = run_each(cairn, [scripted],
                            lambda rank: ["-o", f"job{rank}", "--junit", "out.xml"])
    assert ends == [0, 0] and all("give all ranks the same -o" in error for error in errors)
    assert "same directory with -o" in (cairn.folder / "out.xml").read_text()
