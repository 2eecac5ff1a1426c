"""A run that stops early allocates less. Neither diff nor check may take that for good news."""
import json
import os
import shutil
import signal
import struct
from xml.etree import ElementTree

import pytest
from support import background, execute, wait_until

PEAK = ("--metric", "peak_bytes")
BUDGET = ("--max", "peak_bytes=1G")
FLAGS_OFFSET, SEES_ENDS = 168, 0x40
CHILDREN_SECTION, UNKNOWN_SECTION = (struct.pack("<II", table, 24) for table in (454, 499))


@pytest.fixture
def endings(program):
    return program("launch/endings.c")


@pytest.fixture
def record(cairn, endings):
    return lambda *words: cairn.run(endings, *words, status=None).profile


def compare(cairn, old, new):
    return json.loads(cairn("diff", old, new, "--json").stdout)


def assert_doubted(cairn, old, new, cause):
    result = compare(cairn, old, new)
    assert not result["comparable"] and cause in result["remarks"][0]
    assert "peak_bytes" in result["incomplete"]
    text = cairn("diff", old, new, env={"COLUMNS": 300}).stdout
    assert text.index(cause) < text.index("peak_bytes") and "%" not in text
    check = cairn("check", new, "--baseline", old, *PEAK, "--junit", "out.xml", status=2)
    assert cause in check.stdout
    suite = ElementTree.parse(cairn.folder / "out.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("0", "1")
    assert cause in suite.find("testcase/error").get("message")


def assert_trusted(cairn, old, new):
    result = compare(cairn, old, new)
    assert (result["comparable"], result["remarks"], result["incomplete"]) == (True, [], [])
    assert "WARNING" not in cairn("check", new, "--baseline", old, *PEAK).stdout


@pytest.mark.parametrize("how, child, cause", [
    ("abort", [], "was killed by SIGABRT"), ("3", [], "exited with status 3"),
    ("abort", ["child"], "was killed by SIGABRT"), ("3", ["child"], "exited with status 3")])
def test_either_run_may_have_stopped_early(cairn, record, how, child, cause):
    whole, cut = record(1000, 0, *child), record(6, how, *child)
    assert_trusted(cairn, whole, record(6, 0, *child))
    assert_doubted(cairn, whole, cut, cause)
    assert_doubted(cairn, cut, whole, cause)  # no regression either
    assert "in the old run" in compare(cairn, cut, whole)["remarks"][0]
    cairn("merge", cut, "-o", "cut.merged")
    assert_doubted(cairn, whole, "cut.merged", cause)


def test_two_crashes_are_no_match_but_two_equal_statuses_are(cairn, record):
    assert_doubted(cairn, record(1000, "abort"), record(6, "abort"), "SIGABRT")
    assert_trusted(cairn, record(1000, 1), record(6, 1))
    assert_trusted(cairn, record(1000, 1, "child"), record(6, 1, "child"))


def test_a_crash_is_within_no_budget_but_can_be_over_one(cairn, endings, record):
    crashed = record(6, "abort")
    assert "SIGABRT" in cairn("check", crashed, *BUDGET, status=2).stdout
    over = cairn("check", crashed, "--max", "peak_bytes=1k", "--junit", "-", status=1)
    assert "SIGABRT" in ElementTree.fromstring(over.stdout).find(".//failure").text
    cairn("check", crashed, "--baseline", record(1, 0), *PEAK, status=1)
    cairn("check", record(6, 3), *BUDGET)
    for flags in BUDGET, ("--baseline", record(1000, 0, "child"), *PEAK):
        run = cairn.run(endings, 6, "abort", "child", flags=("-q", *flags), status=23)
        assert "was killed by SIGABRT" in run.stderr


def test_a_filter_leaves_out_a_crashed_child_but_not_a_killed_main_process(cairn, endings):
    shutil.copy(endings, cairn.folder / "sound")
    child = cairn.run("sh", "-c", './sound 6 0; "$0" 6 abort; true', endings).profile
    cairn("check", child, *BUDGET, status=2)
    cairn("check", child, *BUDGET, "--process", "sound")
    main = cairn.run("sh", "-c", "./sound 6 0; kill -9 $$", status=-9).profile
    assert "SIGKILL" in cairn("check", main, *BUDGET, "--process", "sound", status=2).stdout


def test_a_program_that_could_not_be_loaded_after_an_exec(cairn, program):
    library = cairn.folder / "libgone.so"
    execute(["cc", "-shared", "-xc", "/dev/null", "-o", library])
    binary = program("launch/endings.c", "-Wl,--no-as-needed", str(library))
    whole = cairn.run("env", binary, 1000, 0).profile
    library.unlink()
    cut = cairn.run("env", binary, 1000, 0, status=127).profile
    assert_doubted(cairn, whole, cut, "left no profile")


def test_a_running_service_is_judged_by_its_snapshots(cairn, endings, record):
    live = cairn.folder / "live"
    script = '"$0" 6 abort; exec "$0" 6 wait'
    with background(cairn.command("sh", "-c", script, endings, output=live),
                    cwd=cairn.folder) as launcher:
        wait_until((cairn.folder / "ready").exists)
        for name in "first", "second":
            cairn("snapshot", live, "-o", name)
        assert_trusted(cairn, "first", "second")  # the crash came before both
        (pid,) = {process["pid"] for process in cairn.json(live)["processes"]
                  if process["end"] == "running"}
        cairn("check", "first", *BUDGET, "--process", pid)
        assert "still running" in cairn("check", live, *BUDGET, "--process", pid, status=2).stdout
        whole = record(1000, 0)
        assert "still running" in str(compare(cairn, whole, live)["remarks"])
        assert "still ran" in str(compare(cairn, whole, "first")["remarks"])
        os.killpg(launcher.pid, signal.SIGKILL)
    wait_until(lambda: all(each["end"] != "running" for each in cairn.json(live)["processes"]))
    killed = cairn("check", live, *BUDGET, "--process", pid, status=2)
    assert "never reached its exit" in killed.stdout


@pytest.fixture
def reaping(program):
    return program("launch/reaping.c")


def assert_listed(cairn, *command, status=0):
    first, second = (cairn.run(*command, status=status).profile for _ in range(2))
    wait_until(lambda: all(each["end"] != "running" for profile in (first, second)
                           for each in cairn.json(profile)["processes"]))
    cairn("merge", first, "-o", "all.merged")
    for profile in first, "all.merged":
        assert "stopped by the run itself" in cairn("check", profile, *BUDGET).stdout
    assert compare(cairn, first, second)["comparable"]
    cairn("check", second, "--baseline", first, *PEAK, "--tolerance", "1G")


@pytest.mark.parametrize("send, reap", [
    ("kill", "wait"), ("killpg", "waitpid"), ("sigqueue", "wait3"), ("syscall", "wait4"),
    ("pidfd", "waitid"), ("kill", "handler"), ("kill", "never"), ("killpg", "never"),
    ("tied", "never"), ("exec yes", "pclose")])
def test_a_child_that_the_run_stopped_is_listed_and_passes(cairn, reaping, send, reap):
    assert_listed(cairn, reaping, send, reap)


def test_so_is_the_writer_of_a_closed_pipe_and_a_command_that_timed_out(cairn):
    assert_listed(cairn, "sh", "-c", "yes | head -1")
    os.unlink(cairn.folder / "all.merged")
    # SIGALRM makes the time run out, once the command has started and `timeout` waits for it.
    script = ("until grep -q ') S' /proc/$PPID/stat; do :; done; "
              "kill -ALRM $PPID; while :; do :; done")
    assert_listed(cairn, "timeout", "1000", "sh", "-c", script, status=124)


@pytest.mark.parametrize("send, reap, cause", [
    ("segv", "wait", "SIGSEGV"), ("abort", "waitpid", "SIGABRT"), ("self", "wait3", "SIGKILL"),
    ("segv", "wait4", "SIGSEGV"), ("segv", "waitid", "SIGSEGV"), ("segv", "syscall", "SIGSEGV"),
    ("segv", "handler", "SIGSEGV"), ("crash", "wait", "SIGSEGV"),
    ("kill -SEGV $$", "system", "SIGSEGV"), ("kill -9 $$", "pclose", "SIGKILL")])
def test_a_parent_sees_a_crash_even_before_the_first_allocation(cairn, reaping, send, reap, cause):
    cut = cairn.run(reaping, send, reap).profile
    assert cause in cairn("check", cut, *BUDGET, status=2).stdout
    assert cause in compare(cairn, cairn.run(reaping, "work", "wait").profile, cut)["remarks"][0]


def test_a_worker_that_fails_before_its_first_allocation(cairn, reaping):
    whole, cut = (cairn.run(reaping, how, "wait").profile for how in ("work", "exit"))
    assert_doubted(cairn, whole, cut, "exited with status 3")
    assert_trusted(cairn, cut, cairn.run(reaping, "exit", "wait").profile)


def test_a_worker_that_exits_by_a_bare_system_call_passes(cairn, reaping):
    for words in ("bare", "wait"), (f"exec {reaping} bare wait", "system"):
        cairn("check", cairn.run(reaping, *words).profile, *BUDGET)


def test_a_kill_from_outside_does_not_pass(cairn, reaping):
    live = cairn.folder / "live"
    with background(cairn.command(reaping, "outside", "wait", output=live),
                    cwd=cairn.folder) as launcher:
        wait_until((cairn.folder / "pid").exists)
        os.kill(int((cairn.folder / "pid").read_text()), signal.SIGKILL)
        assert launcher.wait() == 0
    assert "was killed by SIGKILL" in cairn("check", live, *BUDGET, status=2).stdout


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_child_that_could_not_be_loaded(cairn, program, shell):
    library = cairn.folder / "libgone.so"
    execute(["cc", "-shared", "-xc", "/dev/null", "-o", library])
    binary = program("launch/endings.c", "-Wl,--no-as-needed", str(library))
    command = shell, "-c", './no-such-command; "$0" 1000 0; true', binary
    whole = cairn.run(*command).profile
    assert_trusted(cairn, whole, cairn.run(*command).profile)
    library.unlink()
    cut = cairn.run(*command).profile
    assert_doubted(cairn, whole, cut, "status 127")
    cairn("check", cut, *BUDGET)


@pytest.mark.parametrize("script, status", [("yes | head -1", 0), ('"$0" 6 abort; exit $?', 2)])
def test_a_profile_without_records_of_children_needs_evidence(cairn, endings, script, status):
    older = cairn.folder / "older"
    older.mkdir()
    execute(["env", f"LD_PRELOAD={cairn.runtime}", f"CAIRN_OUTPUT={older}", "sh", "-c", script,
             endings], status=None)
    for path in older.glob("*.cairn"):
        data = bytearray(path.read_bytes())
        data[FLAGS_OFFSET] &= ~SEES_ENDS
        path.write_bytes(data.replace(CHILDREN_SECTION, UNKNOWN_SECTION))
    assert "never reached its exit" in cairn("check", older, *BUDGET, status=status).stdout
