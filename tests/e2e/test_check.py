"""cairn check, and cairn run --check."""
import shutil
from xml.etree import ElementTree

import pytest
from support import execute

RULE = "{\n   known\n   Memcheck:Leak\n%s\n}\n"


@pytest.fixture
def record(cairn, program):
    return lambda case: cairn.run(program("leaks/roots.c"), case).profile


def test_by_default_anything_lost_fails(cairn, record):
    cairn("check", record("kept_list"))
    cairn("check", record("no_size"), status=1)
    output = cairn("check", record("single"), status=1).stdout
    assert "1000 B in 1 block" in output
    assert output.index("lose roots.c") < output.index("single roots.c") < output.index("main")


@pytest.mark.parametrize("budget, status", [
    ("peak_bytes=1048744", 0), ("peak_bytes=1048743", 1), ("peak_bytes=1,048,744", 0),
    ("peak_bytes=1M", 1), ("PEAK_BYTES = 1.001 MiB", 0), ("peak_bytes=2mb", 0),
    ("peak_bytes=1025k", 0), ("peak_bytes=.5G", 0), ("lost_count=2", 0), ("lost_count=1", 1),
    ("alloc_count=1k", 0), ("peak_bytes=1,5G", 2), ("peak_bytes=-1", 2), ("peak_bytes=2s", 2),
    ("peak_bytes=", 2), ("200M", 2), ("peek_bytes=1G", 2), ("cpu_time=1s", 2),
    ("peak_bytes=99999999999T", 2)])
def test_budgets(cairn, record, budget, status):
    result = cairn("check", record("under_a_huge_block"), "--max", budget, status=status)
    assert len(result.stderr.splitlines()) == (status == 2)


def test_a_budget_needs_no_verdict_and_mentions_what_it_left_unchecked(cairn, program, record):
    unscanned = cairn.run(program("leaks/roots.c"), "single", flags=["--no-scan"]).profile
    cairn("check", unscanned, "--max", "leaked_bytes=1000")
    cairn("check", unscanned, "--max", "lost_bytes=1G", status=2)
    assert "1000 B is lost" in cairn("check", record("single"), "--max", "peak_bytes=1G").stdout


def test_a_baseline_catches_growth_past_the_tolerance(cairn, record):
    old, new = record("single"), record("in_child")  # 1000 and 1168 bytes lost
    cairn("check", old, "--baseline", old, "--tolerance", "0")
    cairn("check", old, "--baseline", new)
    only = ["check", new, "--baseline", old, "--metric", "lost_bytes"]
    output = cairn(*only, status=1).stdout
    assert "+1.1 KiB" in output and "in_child" in output
    for tolerance, status in [("16.8%", 0), ("16.7%", 1), ("168B", 0), ("lost_bytes=167", 1),
                              ("10", 2), ("lots", 2), ("lots_bytes=1", 2)]:
        cairn(*only, "--tolerance", tolerance, status=status)


def test_one_program_of_a_tree(cairn, program, tmp_path):
    shutil.copy(program("leaks/roots.c"), tmp_path / "clean")
    script = './clean kept_list; "$0" single; sh -c "kill -9 \\$\\$"; true'
    profile = cairn.run("sh", "-c", script, program("leaks/roots.c")).profile
    cairn("check", profile, status=1)
    cairn("check", profile, "--process", "clean")
    cairn("check", profile, "--process", "claen", status=2)
    assert "partly unknown" in cairn("check", profile, "--max", "lost_bytes=1M", status=2).stdout
    cairn.run("sh", "-c", script, program("leaks/roots.c"), flags=["--check", "--process", "clean"])


@pytest.mark.parametrize("script, flags, status", [
    ('"$0" kept_list', [], 0), ('"$0" single', [], 23), ('"$0" single; exit 7', [], 7),
    ('"$0" single', ["--max", "lost_bytes=1k"], 0), ('"$0" nothing', ["--no-scan"], 23),
    ("echo ran", ["--max", "much"], 125), ("echo ran", ["--suppressions", "absent"], 125)])
def test_run_with_check(cairn, program, script, flags, status):
    run = cairn.run("sh", "-c", script, program("leaks/roots.c"), flags=["-q", "--check", *flags],
                    status=status)
    assert run.stdout == "" and bool(run.stderr) == bool(status)


def test_junit(cairn, program, tmp_path):
    odd = shutil.copy(program("leaks/roots.c"), tmp_path / 'a<&">\x1b')
    cairn.run(odd, "single", status=23,
              flags=["--max", "lost_bytes=0", "--max", "peak_bytes=1G", "--junit", "out.xml"])
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "1", "0")
    lost, peak = suite.findall("testcase")
    assert lost.get("classname").startswith('a<&">') and "single" in lost.find("failure").text
    assert peak.find("failure") is None


def suppresses(cairn, profile, text, *flags):
    path = cairn.folder / "rules.supp"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    result = cairn("check", profile, "--suppressions", path, *flags, status=None)
    assert result.returncode in (0, 1), result.stderr
    return result.returncode == 0


@pytest.mark.needs("LeakSanitizer")
def test_sanitizer_rules_mean_what_they_mean_there(cairn, program):
    profile = cairn.run(program("leaks/roots-containers.cpp"), "method").profile
    sanitized = program("leaks/roots-containers.cpp", "-fsanitize=leak", "-fno-omit-frame-pointer")
    for pattern, expected in [
            ("Basket", True), ("^shop::*::fill", True), ("^Basket", False), ("basket", False),
            ("shop::Basket::fill(char const*)", True), ("containers.cpp$", True),
            ("containers.c$", False), ("B?sket", False), ("libabsent.so", False)]:
        assert suppresses(cairn, profile, f"leak:{pattern}\n") == expected, pattern
        execute([sanitized, "method"], status=0 if expected else 23,
                env={"LSAN_OPTIONS": f"suppressions={cairn.folder / 'rules.supp'}"})


@pytest.mark.parametrize("frames, expected", [
    ("fun:_Znwm fun:_ZNK4shop6Basket4fillEPKc", True), ("... fun:_ZNK4shop6Basket*", True),
    ("fun:_Znwm ... fun:*6Basket4fi?l* ... fun:main", True), ("fun:_Znwm fun:main", False),
    ("fun:_ZNK4shop6Basket4fillEPKc", False), ("obj:* obj:*/roots-containers", True),
    ("... fun:Basket", False), ("... src:roots-containers.cpp", True),
    ("... src:roots-containers.cpp:1", False), ("... fun:_ZN4shop4Cart*", False),
    ("match-leak-kinds:reachable ... fun:main", False),
    ("match-leak-kinds:definite ... fun:main", True)])
def test_valgrind_rules(cairn, program, frames, expected):
    binary = program("leaks/roots-containers.cpp")
    profile = cairn.run(binary, "method").profile
    assert suppresses(cairn, profile, RULE % "\n".join(frames.split())) == expected


@pytest.mark.needs("valgrind")
def test_rules_that_valgrind_wrote(cairn, program):
    # Older versions of Valgrind cannot read DWARF 5.
    command = [program("leaks/roots-containers.cpp", "-gdwarf-4"), "shared_ring"]
    valgrind = ["valgrind", "-q", "--leak-check=full", "--gen-suppressions=all"]
    log = execute([*valgrind, *command]).stderr
    rules = "\n".join(line for line in log.splitlines() if not line.startswith("=="))
    assert suppresses(cairn, cairn.run(*command).profile, rules)


def test_rules_are_generated_and_their_use_is_counted(cairn, record, tmp_path):
    profile = record("lost_list")
    cairn("check", profile, "--gen-suppressions", "known.supp", status=1)
    (tmp_path / "old.supp").write_text("leak:long_since_fixed\n")
    both = ["--suppressions", "known.supp", "--suppressions", "old.supp"]
    lines = [line.split(None, 1) for line in cairn("check", profile, *both).stdout.splitlines()]
    assert any(line[0] == "used" and "1,000 blocks" in line[1] for line in lines)
    assert ["unused", "leak:long_since_fixed (old.supp:1)"] in lines
    cairn("check", record("single"), *both, status=1)
    cairn("check", profile, *both, "--gen-suppressions", "known.supp", status=2)


def test_rules_count_against_what_is_not_freed_but_not_against_the_peak(cairn, record):
    profile = record("cut_list")  # 120 bytes kept, and 168 lost
    assert suppresses(cairn, profile, "leak:^hold$", "--max", "leaked_bytes=168")
    assert not suppresses(cairn, profile, "leak:^hold$", "--max", "leaked_bytes=167")
    assert suppresses(cairn, profile, "leak:^hold$", "--max", "reachable_bytes=0")
    assert not suppresses(cairn, profile, "leak:main", "--max", "peak_bytes=287")


def test_files_as_people_save_them(cairn, record):
    profile = record("single")
    for clean in ["# known\nleak:single\n", RULE % "fun:malloc\nfun:lose"]:
        for text in [clean.replace("\n", "\r\n"), clean.replace("\n", "\r"), "\ufeff" + clean,
                     clean.encode("utf-16"), clean.replace("\n", " \t# why\n\n"),
                     clean.replace(":", " : "), clean.rstrip(), clean.replace("eak:", "EAK:")]:
            assert suppresses(cairn, profile, text), text


@pytest.mark.parametrize("text, line", [
    ("leak:a\r\n\r\nlaek:b\r\n", 3), ("leak:\n", 1), (RULE % "fn:malloc", 4), ("\n{\nname\n", 2),
    (RULE % "match-leak-kinds: certain", 4), ("{\nMemcheck:Leak\nfun:malloc\n}\n", 3),
    (RULE % "...", 5)])
def test_a_malformed_line_is_named(cairn, record, tmp_path, text, line):
    (tmp_path / "bad.supp").write_bytes(text.encode())
    message = cairn("check", record("single"), "--suppressions", "bad.supp", status=2).stderr
    assert f"bad.supp, line {line}:" in message and len(message.splitlines()) == 1
