"""The check of a run of many processes: whose peak, whose leak, and who was stopped."""
import re
import shutil
import signal
from xml.etree import ElementTree

import pytest

PEAK = ("--metric", "peak_bytes")


@pytest.fixture
def suite(cairn, program):
    """Records a script that may run ./small and ./large, which are the same program."""
    for name in "small", "large":
        shutil.copy(program("check/scripted.c"), cairn.folder / name)
    return lambda script, **options: cairn.run("sh", "-c", script + "; true", **options)


def cases(cairn, element=None):
    """The test cases of out.xml, which must agree with the counts that it gives."""
    root = ElementTree.parse(cairn.folder / "out.xml").find("testsuite")
    for key, tag in [("tests", "."), ("failures", "failure"), ("errors", "error"),
                     ("skipped", "skipped")]:
        assert int(root.get(key)) == len(root.findall(f"testcase/{tag}"))
    return root.findall(f"testcase[{element}]" if element else "testcase")


def pids_of(run):
    return {word: pid for pid, word in map(str.split, run.stdout.splitlines())}


def test_a_peak_budget_holds_for_each_of_many_processes(cairn, suite):
    script = "for i in $(seq 40); do ./small hold=1024 $i; done; ./small hold=3072 odd"
    run = suite(script, flags=["--max", "peak_bytes=2M"], status=23)
    cairn("merge", run.profile, "-o", "merged")
    named = f"./small hold=3072 odd (pid {pids_of(run)['odd']})"
    assert named in run.stderr
    for profile in run.profile, "merged":
        cairn("check", profile, "--max", "peak_bytes=3M", "--max", "peak_count=1", "-p", "small")
        output = cairn("check", profile, "--max", "peak_bytes=3145727", "--junit", "out.xml",
                       status=1).stdout
        assert named in output and re.search(r"\n  3.0 MiB\n +hold scripted.c", output)
        failed, = cases(cairn, "failure")
        assert named in failed.find("failure").get("message") and len(cases(cairn)) > 41
        cairn("check", profile, "--max", "alloc_bytes=42M", "-p", "small", status=1)  # a total
    filtered = "--max", "peak_bytes=3M", "--function", "hold"
    cairn("check", run.profile, *filtered)
    assert "merged file" in cairn("check", "merged", *filtered, status=2).stdout


def test_each_program_of_an_exec_chain_has_its_own_peak(cairn, suite):
    script = 'x=$(head -c 1000000 /dev/zero | tr "\\0" x); exec ./large hold=8192'
    profile = suite(script).profile
    cairn("check", profile, "--max", "peak_bytes=8M")
    cairn("check", profile, "--max", "peak_bytes=8191k", status=1)


LARGE = "./large hold=65536; "


@pytest.mark.parametrize("old, new, culprit", [
    ("./small hold=1024", "./small hold=1024", None),
    ("./small hold=1024", "./small hold=2048", "small hold=2048"),
    ("./large hold=1024", "./large hold=2048", "large hold=2048"),
    ("./small hold=1024", "./small hold=1024; ./small hold=1024; ./large hold=9000", None),
    ("./small hold=1024 a; ./small hold=9 b", "./small hold=9 c; ./small hold=1024 d", None),
    ("./small hold=1024 a; ./small hold=99 b", "./small hold=200 c; ./small hold=1024 d", "=200"),
    ("./small hold=1", "./small hold=2", None),  # within the noise of so small a process
    ("true", "./small hold=1024", None), ("true", "./small hold=99000", "small hold=99000")])
def test_a_peak_is_compared_with_that_of_the_like_process(cairn, suite, old, new, culprit):
    before, after = suite(LARGE + old).profile, suite(f"{new}; {LARGE}true").profile
    cairn("merge", before, "-o", "merged")
    for baseline in before, "merged":
        result = cairn("check", after, "--baseline", baseline, *PEAK, status=1 if culprit else 0)
        assert not culprit or culprit in result.stdout.splitlines()[0]


def test_sampled_peaks_are_compared_within_their_margins(cairn, suite):
    script = "for i in $(seq 30); do ./small hold=300 $i; done; ./large hold=%d"
    old, same, grown = (suite(script % size, flags=["-e", "MEMLEAK@512k"]).profile
                        for size in (65536, 65536, 200000))
    cairn("check", same, "--baseline", old, *PEAK)
    assert "./large" in cairn("check", grown, "--baseline", old, *PEAK, status=1).stdout


def test_the_processes_that_leaked_are_named_and_have_their_own_cases(cairn, suite):
    run = suite("./small a; ./small lose=10 b; ./small c; ./small lose=20 d; ./small c",
                flags=["-p", "small", "--junit", "out.xml"], status=23)
    pids = pids_of(run)
    labels = [f"./small lose=20 d (pid {pids['d']})", f"./small lose=10 b (pid {pids['b']})"]
    assert "2 of 5 processes" in run.stderr and all(label in run.stderr for label in labels)
    cairn("merge", run.profile, "-o", "merged")
    for profile in run.profile, "merged":
        cairn("check", profile, "-p", "small", "--junit", "out.xml", status=1)
        assert len({case.get("name") for case in cases(cairn)}) == 5
        for case, label, other in zip(cases(cairn, "failure"), labels, labels[::-1], strict=True):
            text = ElementTree.tostring(case, encoding="unicode")
            assert label in text and other not in text and "lose_on_even" in text
    cairn("check", run.profile, "-p", "small", "--max", "lost_bytes=30")
    total = cairn("check", run.profile, "-p", "small", "--max", "lost_bytes=29", status=1).stdout
    assert all(label in total for label in labels)


def test_a_process_whose_leaks_are_suppressed_passes(cairn, suite):
    (cairn.folder / "known").write_text("leak:new_tree\n")
    run = suite("./small tree a; ./small tree lose=10 b; ./large tree c")
    flags = "-p", "small", "-p", "large", "--suppressions", "known", "--junit", "out.xml"
    cairn("check", run.profile, *flags, status=1)
    assert [case.get("name") for case in cases(cairn, "failure")] == [
        "lost_bytes: ./small tree lose=10 b"]
    cairn("merge", run.profile, "-o", "merged")  # which cannot tell whose leak the rule matches
    cairn("check", "merged", *flags, status=1)
    assert [case.get("name") for case in cases(cairn)] == ["lost_bytes"]


def test_arguments_stay_text(cairn, suite):
    run = suite("./small; ./small lose=1 \"$(printf '<&\"]]>\\033[2J\\n\\377\\357\\277\\276')\" x",
                flags=["-q", "-p", "small", "--junit", "out.xml"], status=23)
    failed, = cases(cairn, "failure")
    assert '<&"]]>' in failed.get("name") and "\x1b" not in run.stderr
    assert "(pid" in run.stderr.splitlines()[0]


def test_a_leak_is_shown_once_with_what_hangs_from_it(cairn, suite):
    clean, leaky = (suite(f"./small {word}").profile for word in ("clean", "tree"))
    for flags in (), ("--baseline", clean, "--metric", "lost_bytes"):
        output = cairn("check", leaky, "-p", "small", *flags, status=1).stdout
        assert len(re.findall(r"^  \S", output, re.M)) == 1
        assert output.index("new_tree") < output.index("2.9 KiB in 3 blocks from new_leaf")


@pytest.mark.parametrize("limit", [["--check"], ["--max", "lost_bytes=0"], ["--baseline", "old"]])
def test_a_stopped_helper_is_not_checked_and_passes(cairn, program, limit):
    scripted = program("check/scripted.c")
    cairn.run(scripted, "helper=15", output="old")
    flags = [*limit, "--junit", "out.xml"]
    for number in signal.SIGTERM, signal.SIGKILL:
        run = cairn.run(scripted, f"helper={number:d}", flags=flags)
        assert re.search(rf"{number.name}; it is not checked", run.stderr)
        assert len(cases(cairn, "skipped")) == 1 and not cases(cairn, "error")
    cairn("merge", run.profile, "-o", "merged")
    cairn("check", "merged")
    helper, = re.findall(r"\(pid (\d+)\) was stopped", run.stderr)
    cairn("check", run.profile, "--process", helper, status=2)  # nothing was checked
    cairn.run(scripted, "helper=15", "lose=1", flags=flags, status=23)
    cairn.run(scripted, "helper=15", flags=[*flags, "--no-scan"], status=23)
    cairn.run(scripted, f"helper={signal.SIGSEGV:d}", flags=flags, status=23)
    assert "SIGSEGV" in cases(cairn, "error")[0].find("error").get("message")


def test_many_unused_rules_are_counted(cairn, suite):
    (cairn.folder / "known").write_text("".join(f"leak:absent_{i}\n" for i in range(99)))
    check = "check", suite("./small").profile, "-p", "small", "--suppressions", "known"
    output = cairn(*check).stdout
    assert "99 rules" in output and "absent_" not in output
    assert cairn(*check, "--list-unused").stdout.count("absent_") == 99


def test_a_run_that_is_never_checked_leaves_no_earlier_pass(cairn, program):
    for command, status in (["./absent"], 127), (["sh", "-c", "kill -9 $PPID"], -9):
        cairn.run(program("check/scripted.c"), flags=["--junit", "out.xml"])
        assert not cases(cairn, "failure")
        cairn.run(*command, flags=["--junit", "out.xml"], status=status)
        assert cases(cairn, "failure")
    cairn.run(program("check/scripted.c"), flags=["--junit", "out.xml"])
    cairn("check", "absent", "--junit", "out.xml", status=2)
    assert cases(cairn, "failure")


def test_a_limits_case_has_the_name_of_a_program_that_was_checked(cairn, suite):
    cairn("check", suite("./small").profile, "-p", "small", "--junit", "out.xml")
    assert [case.get("classname") for case in cases(cairn)] == ["small"]


@pytest.mark.parametrize("source, word, remark", [
    ("leaks/lsan-calls.c", "turned_off", "__lsan_is_turned_off"),
    ("check/scripted.c", "map=32", "outside the heap")])
def test_a_pass_says_what_it_did_not_cover(cairn, program, source, word, remark):
    run = cairn.run(program(source), word, flags=["-q", "--junit", "out.xml"])
    assert not run.stderr and remark in (cairn.folder / "out.xml").read_text()
    cairn("merge", run.profile, "-o", "merged")
    for profile in run.profile, "merged":
        notes = re.findall(r"^note .*", cairn("check", profile).stdout, re.M)
        assert len(notes) == 1 and remark in notes[0]
