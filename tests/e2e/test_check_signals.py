"""A signal exempts from the check only the processes that it reached alive, and that then died."""
import re

import pytest
from support import wait_until

CHECK = ["--check"]


@pytest.fixture(params=["process", "group"])
def helper(request, cairn, program):
    words = ["group"] * (request.param == "group")
    binary = program("check/unreaped.c", "-pthread")
    return lambda how, **options: cairn.run(binary, how, *words, **options)


@pytest.mark.parametrize("how", ["slow", "late", "pipe", "leaderless"])
def test_a_helper_that_dies_unreaped_passes(cairn, helper, how):
    run = helper(how, flags=CHECK)
    assert "stopped by the run itself" in run.stderr and "still running" not in run.stderr
    cairn("check", run.profile)


def test_a_helper_that_shuts_down_after_its_parent_is_checked(helper):
    assert "lost_bytes is 100 B" in helper("leaky", flags=CHECK, status=23).stderr


def test_a_helper_that_survives_the_signal_does_not_pass(cairn, helper):
    run = helper("deaf")
    try:
        for flags in [], ["--max", "peak_bytes=1G"]:
            assert "still running" in cairn("check", run.profile, *flags, status=2).stdout
    finally:
        (cairn.folder / "done").touch()
        wait_until(lambda: all(each["end"] != "running" for each in run.json()["processes"]))


@pytest.mark.parametrize("how, cause", [("zombie", "killed by SIGABRT"), ("gone", "or crashed")])
def test_a_signal_after_a_crash_exempts_nothing(cairn, helper, how, cause):
    run = helper(how, flags=CHECK, status=23)
    assert cause in run.stderr and "stopped by the run" not in run.stderr
    cairn("merge", run.profile, "-o", "merged")
    assert cause in cairn("check", "merged", status=2).stdout


@pytest.mark.parametrize("ending, status", [("", 0), ("raise=9", 23)])
def test_a_signal_to_a_group_exempts_only_its_members(cairn, program, ending, status):
    script = f'''setsid sh -c '"$0" hold=1 touch=leader await=started
                               "$0" hold=1 touch=member await=never &
                               "$0" await=member; kill -9 0' "$0" & group=$!
                 "$0" await=leader
                 "$0" hold=1 touch=started await=killed {ending} outsider &
                 wait $group; "$0" touch=killed; wait'''
    run = cairn.run("sh", "-c", script, program("check/scripted.c"), flags=["-p", "scripted"],
                    status=status)
    assert re.search(r"note +scripted \(pid \d+\) was stopped by the run itself", run.stderr)


def test_the_advice_fits_the_ending(cairn, program):
    scripted, raw = program("check/scripted.c"), program("leaks/raw-exit.c")
    for command, advice in [
            ([scripted, "helper=15"], "with SIGTERM; to have it checked"),
            ([scripted, "helper=11"], "SIGSEGV; fix the crash"),
            (["sh", "-c", '"$0" hold=1 raise=9; true', scripted], "SIGKILL; find what sent"),
            (["sh", "-c", '"$0" unseen; true', raw], "exited by a raw system call")]:
        run = cairn.run(*command)
        check = cairn("check", run.profile, status=None).stdout
        assert advice in str(run.json()) and (advice in check or "helper=15" in command)
        assert ("raw system call" in check + str(run.json())) == (raw in command)


@pytest.mark.parametrize("sender, status", [("kill -9 $!", 0), ("", 23)])
def test_a_child_that_is_killed_as_its_file_is_made(cairn, sender, status):
    """The script makes the blank file that such a child leaves."""
    script = f'sleep {100 if sender else 0} & : >"$CAIRN_OUTPUT/$CAIRN_RUN.$!.9.cairn"; {sender}'
    cairn.run("sh", "-c", script + "\nwait", flags=["--max", "peak_bytes=1G"], status=status)
