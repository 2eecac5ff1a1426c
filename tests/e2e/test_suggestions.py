"""Every command that a report suggests works on its profile, and shows what the report did."""
import re
import shlex
import signal
import subprocess

import pytest
from support import ROOT, background, execute
from support.forge import Forged, save

WIDE = {"LINES": "500", "COLUMNS": "2000"}
ALL_EVENTS = ["-e", "MEMCENTRIC,CPUTIME,BLOCKTIME,IO,MMAP"]
NAME = "it's a profile"
WORD = r"(?:'[^']*'|\\'|[^\s',;`)])+"
OPTION = rf"--(?:all|no-fold)\b|--[a-z-]+ {WORD}"
COMMAND = re.compile(rf"cairn report(?: (?!--){WORD})?(?: (?:{OPTION}))*"
                     rf"|cairn snapshot --scan {WORD}")
FINDING = re.compile(r"^ ?(\d+) ([A-Z][A-Z ]{9}) ([^;\s]+)", re.M)


@pytest.fixture
def busy(program):
    return program("findings/busy.c")


def follow(cairn, text, profile, *flags, is_steady=True):
    """Runs what `text` and its findings suggest, and returns those commands."""
    findings = FINDING.findall(text)
    texts = [text] + [cairn("report", profile, *flags, "--finding", number, env=WIDE).stdout
                      for number, _, _ in findings]
    commands = {command for each in texts for command in COMMAND.findall(each)}
    for command in commands:
        assert command.count("--no-fold") < 2 and command.count("--fold get") < 2
        shown = cairn(*shlex.split(command)[1:], env=WIDE).stdout
        if command.endswith("--finding 1") and is_steady:
            _, kind, figure = findings[0]
            assert shown.startswith(f"1 {kind.strip()}: {figure}") and shown == texts[1]
    # A view that is named alone is for the command that gave the text, less its range of time.
    for view in set(re.findall(r"--view ([a-z-]+)", COMMAND.sub("", "\n".join(texts)))):
        cairn("report", profile, *(() if "--from" in flags else flags), "--view", view)
    assert commands
    return "\n".join(commands)


def follow_report(cairn, profile, *flags, **options):
    text = cairn("report", profile, *flags, env=WIDE).stdout
    return follow(cairn, text, profile, *flags, **options)


def add_newer_profile(cairn):
    cairn.run("true", flags=["-q", "-e", "IO"])


def test_commands_for_a_run_its_parts_and_its_merged_file(cairn, busy):
    (cairn.folder / "my rules").write_text("leak:map_pool\nleak:lose_first\n")
    run = cairn.run(busy, flags=ALL_EVENTS, output=NAME, env=WIDE)
    follow(cairn, run.stderr, run.profile)
    cairn("merge", NAME, "-o", "merged")
    add_newer_profile(cairn)
    whole = follow_report(cairn, NAME)
    assert "--view lines --metric cpu_time" in whole and "--view resident" in whole
    for flags in (["--function", "lose_*"], ["--function", "lose_*", "--fold", "get"],
                  ["--function", "lose_*", "--suppressions", "my rules"],
                  ["--thread", "main", "--no-fold"], ["--from", "10ms"]):
        follow_report(cairn, NAME, *flags)
    follow_report(cairn, "merged")
    assert "--view touch" not in cairn("report", "merged", env=WIDE).stdout


def test_the_closing_report_repeats_the_options_of_its_run(cairn, program):
    (cairn.folder / "rules").write_text("leak:make_table\n")
    flags = ["--suppressions", "rules", "--fold", "lose_buffer"]
    run = cairn.run(program("leaks/owners.c", "-fno-optimize-sibling-calls"), env=WIDE, status=23,
                    flags=[*flags, "--fold", "absent"])
    assert shlex.join(flags) in follow(cairn, run.stderr, run.profile, *flags)


@pytest.mark.parametrize("event", ["MEMLEAK@64K", "MEMLEAK,MMAP", "CPUTIME", "REALTIME", "IO"])
def test_commands_need_no_event_that_did_not_run(cairn, busy, event):
    cairn.run(busy, flags=["-q", "-e", event], output=NAME)
    add_newer_profile(cairn)
    follow_report(cairn, NAME)


def test_commands_for_a_run_that_recorded_nothing(cairn):
    run = cairn.run("true", flags=["-e", "CPUTIME"], env=WIDE)
    follow(cairn, run.stderr, run.profile)


@pytest.mark.needs("the right to attach")
def test_commands_for_a_running_a_saved_and_a_killed_process(cairn, busy):
    with background(cairn.command(busy, "wait", output=NAME), cwd=cairn.folder,
                    stdin=subprocess.PIPE) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        cairn("snapshot", NAME, "-o", "saved")
        add_newer_profile(cairn)
        assert "cairn snapshot --scan" in follow_report(cairn, NAME, is_steady=False)
        assert "cairn snapshot" not in follow_report(cairn, "saved")
        doubt = cairn("check", NAME, "--max", "peak_bytes=1GiB", status=2)
        assert r"or use cairn snapshot 'it'\''s a profile'" in doubt.stdout + doubt.stderr
        launcher.send_signal(signal.SIGTERM)
        launcher.wait()
    add_newer_profile(cairn)
    assert "cairn snapshot" not in follow_report(cairn, NAME)


@pytest.mark.parametrize("flags", [["--metric", "absent"], ["--function", "absent"],
                                   ["--fold", "absent"], ["--own", "/absent"], ["--finding", "99"]])
def test_an_error_suggests_a_command_for_the_same_profile(cairn, program, flags):
    cairn.run(program("findings/stakes.c"), 2, 2, output=NAME)
    error = cairn("report", NAME, *flags, status=0 if "--own" in flags else 2).stderr
    command, = COMMAND.findall(error)
    assert shlex.split(command)[2] == NAME
    cairn(*shlex.split(command)[1:])


def test_commands_for_the_profiles_of_earlier_releases(cairn):
    profiles = [path for path in (ROOT / "tests" / "fixtures").glob("*/*")
                if path.is_dir() or path.suffix == ".cairn"]
    assert profiles
    for profile in profiles:
        follow_report(cairn, profile)


@pytest.mark.parametrize("columns", [40, 41, 42, 43, 60, 80])
@pytest.mark.parametrize("name", ["run", "long-" * 20, "it's a 'long' one " * 5])
def test_a_command_wider_than_the_screen_can_be_pasted(cairn, name, columns):
    save(cairn.folder / name, Forged().heap().charge(["main", "a b"], 3, 6 << 20, 0, 5 << 20))
    add_newer_profile(cairn)
    flags = ["--function", "a b", "--thread", "main", "--no-fold"]
    text = cairn("report", name, *flags, env={"COLUMNS": columns}).stdout
    assert max(map(len, text.splitlines())) <= columns
    pasted = re.search(r"cairn report(?:\\\n|.)*", text[text.index("next:"):]).group()
    pasted = pasted.partition(",")[0]
    words = execute(["sh", "-c", f"cairn() {{ printf '%s\\n' \"$@\"; }}; {pasted}"]).stdout
    assert words.splitlines() == ["report", name, *flags, "--finding", "1"]


@pytest.mark.parametrize("rows", [10, 18, 24, 30])
def test_a_short_screen_names_the_findings_that_it_leaves_out(cairn, busy, rows):
    run = cairn.run(busy, flags=["-q", *ALL_EVENTS])
    text = run.report(env={"COLUMNS": 100, "LINES": rows})
    numbers = [int(number) for number, _, _ in FINDING.findall(text)]
    note = re.search(r"--all adds findings? ([-\d, ]+)", text)
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", note[1] if note else ""):
        numbers += range(int(first), int(last or first) + 1)
    assert sorted(numbers) == list(range(1, len(FINDING.findall(run.report("--all"))) + 1))
