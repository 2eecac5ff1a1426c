"""What findings advise, what they promise, and their order."""
import functools
import re

import pytest
from support import PROGRAMS, execute
from support.forge import ESTIMATED, INCOMPLETE, Forged, save

WIDE = {"LINES": "200", "COLUMNS": "200"}
MIB = 1 << 20
ALL_EVENTS = ["-q", "-e", "MEMCENTRIC,CPUTIME,BLOCKTIME,IO,MMAP"]


@pytest.fixture(scope="module")
def leaky(program, tmp_path_factory):
    @functools.cache
    def build(language):
        if language in ("c", "cpp"):
            return program(f"findings/lost.{language}", "-fno-optimize-sibling-calls")
        output = tmp_path_factory.mktemp("lost") / "lost"
        compiler = ["rustc", "-O"] if language == "rs" else ["gfortran", "-O0"]
        execute([*compiler, "-g", PROGRAMS / f"findings/lost.{language}", "-o", output])
        return output
    return build


def every(report):
    return [each for finding in report["findings"] for each in (finding, *finding["also"])]


def advice_of(report, kind):
    return {finding["function"]: finding for finding in report["findings"]
            if finding["kind"] == kind}


@pytest.mark.parametrize("language, way, advice", [
    ("c", "plain", "free each block"), ("c", "copied", "free each block"),
    ("c", "owner", "free what each block points to"), ("c", "list", "links"),
    ("c", "directory", "closedir"), ("c", "pattern", "regfree"),
    ("cpp", "object", "delete each object, or own it with std::unique_ptr"),
    ("cpp", "array", "delete[] each array"), ("cpp", "owner", "with what it points to"),
    ("cpp", "released", "release()"), ("cpp", "cycle", "std::weak_ptr"),
    ("cpp", "sliced", "destructor"),
    ("rs", "boxed", "from_raw"), ("rs", "forgotten", "mem::forget"), ("rs", "cycle", "Rc cycle"),
    ("f90", "field", "deallocate")])
def test_following_the_advice_for_a_leak_saves_what_it_promised(cairn, leaky, language, way,
                                                                advice):
    before = cairn.run(leaky(language), way).json()
    after = cairn.run(leaky(language), way, "fixed").json()
    finding, = [each for each in before["findings"] if each["kind"] == "LOST"]
    assert advice in finding["advice"] and finding["file"].endswith(f"lost.{language}")
    saved = before["totals"]["leaked_bytes"] - after["totals"]["leaked_bytes"]
    assert finding["saving"]["unit"] == "bytes" and after["totals"]["lost_bytes"] == 0
    assert saved == pytest.approx(finding["saving"]["amount"], rel=0.15)


def test_without_lines_the_advice_allows_for_an_inlined_make_shared(cairn, program):
    report = cairn.run(program("findings/lost.cpp", "-g0"), "cycle").json()
    assert "std::shared_ptr cycle" in report["findings"][0]["advice"]


def test_every_output_has_the_same_advice(cairn, leaky):
    run = cairn.run(leaky("c"), "copied", flags=(), env=WIDE)
    finding, = run.json()["findings"]
    assert finding["call"] == "strdup"
    for text in run.stderr, run.report(env=WIDE), run.report("--finding", "1", env=WIDE):
        assert re.search(rf"fix: {finding['advice']}: saves 6\.[45] KiB$", text, re.M)


@pytest.mark.parametrize("arguments, order", [
    ((2, 80 * MIB), [("PEAK", "hold"), ("LOST", "lose")]),
    ((2, 80 * MIB, "same"), [("PEAK", "hold"), ("LOST", "hold")]),
    ((3 * MIB, 5 * MIB), [("LOST", "lose"), ("PEAK", "hold")]),
    ((3 * MIB, 5 * MIB, "same"), [("LOST", "hold")])])
def test_findings_are_ordered_by_what_is_at_stake(cairn, program, arguments, order):
    run = cairn.run(program("findings/stakes.c"), *arguments, flags=(), env=WIDE)
    findings = run.json()["findings"]
    assert [(finding["kind"], finding["function"]) for finding in findings] == order
    numbered = [(str(number), kind) for number, (kind, _) in enumerate(order, 1)]
    assert re.findall(r"^ (\d) ([A-Z]+) ", run.stderr, re.M) == numbered
    for number, kind in numbered:
        assert run.report("--finding", number).startswith(f"{number} {kind}: ")


def test_a_larger_figure_that_is_joined_keeps_its_advice(cairn, program):
    run = cairn.run(program("findings/stakes.c"), MIB, 5 * MIB, "same")
    peak, = run.json()["findings"][0]["also"]
    assert (peak["kind"], peak["saving"]) == ("PEAK", None)
    assert f"fix: for PEAK, {peak['advice']}\n" in run.report(env=WIDE)


@pytest.mark.parametrize("flag, shown", [(ESTIMATED, "~2.0 MiB"), (INCOMPLETE, "2.0 MiB*")])
def test_a_saving_has_the_marks_of_its_figure(cairn, tmp_path, flag, shown):
    image = Forged()
    image.metric("untouched_bytes", column=0, unit=1, flags=flag)
    run = save(tmp_path / "run", image.charge(["main"], 2 * MIB))
    assert f": saves {shown} of address space\n" in cairn("report", run, env=WIDE).stdout
    saving = cairn.json(run)["findings"][0]["saving"]
    assert (saving["estimated"], saving["incomplete"]) == (flag == ESTIMATED, flag == INCOMPLETE)


def test_advice_follows_from_what_the_line_calls(cairn, program):
    run = cairn.run(program("findings/busy.c"), flags=ALL_EVENTS)
    report = run.json()
    assert "copy less" in advice_of(report, "HOT")["copy_rows"]["advice"]
    assert "lock" in advice_of(report, "WAITING")["take_lock"]["advice"]
    assert "more than 256 B a call" in advice_of(report, "WRITES")["write_records"]["advice"]
    assert {each["kind"] for each in every(report) if each["saving"]} == {"LOST", "UNTOUCHED"}
    # On a screen that is too small for all, each event and the leak keep a finding.
    shown = run.report(env={"LINES": 37, "COLUMNS": 100})
    kinds = re.findall(r"^ ?\d+ ([A-Z]+) ", shown, re.M)
    assert len(kinds) < len(report["findings"]) and len(shown.splitlines()) < 37
    assert {"LOST", "HOT", "WAITING", "WRITES", "MAPPED"} <= set(kinds)


@pytest.mark.parametrize("gap, can_trim", [(100_000, True), (3000, False)])
def test_malloc_trim_is_advised_only_where_it_returns_memory(cairn, program, gap, can_trim):
    words = [program("resident/scattered.c"), 30 * MIB // gap, gap, 0]
    returned = int(re.search(r"trimmed (-?\d+)", execute([*words, "trim"]).stdout)[1])
    report = cairn.run(*words, flags=["-q", "-e", "MEMCENTRIC"]).json()
    pinned = advice_of(report, "PINNED")["index_node"]
    assert ("malloc_trim" in pinned["advice"]) == can_trim
    promised = pinned["saving"]["amount"] if pinned["saving"] else 0
    assert promised == pytest.approx(returned, rel=0.15, abs=MIB)
