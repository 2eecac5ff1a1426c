"""What the default report says of leaks, of suppressed ones, and of memory outside the heap."""
import json
import re

import pytest
from support import ROOT, execute
from support.forge import INCOMPLETE, Forged, save

WIDE = {"LINES": "200", "COLUMNS": "200"}
MIB = 1 << 20
ROWS, NAMES = 4 * (8 + MIB // 2), 4 * 10
TABLE, BUFFER, NAME, CACHE = 32 + ROWS + NAMES, 300000, 10, 7000


@pytest.fixture
def owners(program):
    return program("leaks/owners.c", "-fno-optimize-sibling-calls")


@pytest.fixture
def outside(program):
    return program("resident/outside.c", f"-I{ROOT}/include")


def rules(cairn, text, name="known.supp"):
    (cairn.folder / name).write_text(text)
    return "--suppressions", name


def kinds(report):
    return [(finding["kind"], finding["function"]) for finding in report["findings"]]


def test_a_leak_has_the_size_that_memcheck_gives_it(cairn, program):
    # Valgrind's heap is at low addresses, so any number may seem to point into a large block.
    small = program("leaks/owners.c", "-fno-optimize-sibling-calls", "-DCELLS=8", "-gdwarf-4")
    log = execute(["valgrind", "--leak-check=full", small]).stderr
    total, direct = re.search(r"(\d+) \((\d+) direct, \d+ indirect\)", log).groups()
    assert f"{total} B in 9 blocks, {direct} B directly" in cairn.run(small).report(
        "--function", "make_table", env=WIDE)


def test_a_leak_is_one_finding(cairn, owners):
    run = cairn.run(owners, flags=(), env=WIDE)
    report = run.json()
    assert kinds(report) == [("LOST", "make_table"), ("LOST", "lose_buffer")]
    first = report["findings"][0]
    assert set(first) == {"kind", "metric", "value", "function", "file", "line", "also", "call",
                          "advice", "saving"}
    assert (first["metric"], first["value"]) == ("lost_bytes", TABLE)
    assert [(also["kind"], also["metric"], also["value"]) for also in first["also"]] == [
        ("PEAK", "peak_bytes", ROWS)]
    assert [(part["function"], part["bytes"]) for part in report["leaks"][0]["indirect"]] == [
        ("make_row", ROWS), ("make_name", NAMES)]
    assert [leak["bytes"] for leak in report["leaks"]] == [TABLE, BUFFER, NAME]
    assert re.search(r"make_table.*holds 2.0 MiB in 4 blocks from make_row.*"
                     r"holds 40 B in 4 blocks from make_name.* 2 LOST", run.stderr, re.S)
    assert re.findall(r"> (\w+)", run.report("--finding", "1")) == [
        "make_table", "make_row", "make_name"]


def test_a_narrow_screen_cuts_nothing_of_what_a_leak_holds(cairn, owners):
    text = " ".join(cairn.run(owners).report("--all", env={"COLUMNS": 40}).split())
    assert re.search(r"holds 2.0 MiB in 4 blocks from make_row owners.c:\d+", text), text


def test_a_source_line_is_not_shortened_as_a_call_path(cairn, tmp_path):
    line = "for (int i = 0; i < 9; i++) kept = std::malloc(1 << 20); // " + "x" * 200
    (tmp_path / "long.cpp").write_text(
        f"#include <cstdlib>\nvoid *volatile kept;\nint main() {{\n{line}\n}}\n")
    execute(["c++", "-g", "long.cpp", "-o", "long"], cwd=tmp_path)
    assert line[:50] in cairn.run(tmp_path / "long").report(env=WIDE)


def test_a_filter_on_what_hangs_from_a_leak_still_names_its_owner(cairn, owners):
    first = cairn.run(owners).json("--function", "make_row")["findings"][0]
    assert (first["function"], first["value"]) == ("make_table", ROWS + NAMES)


def test_suppressed_leaks_leave_every_output(cairn, owners):
    run = cairn.run(owners)
    flags = (*rules(cairn, "leak:make_table\n"), *rules(cairn, "leak:lose_name\n", "more.supp"))
    before, after = run.json(), run.json(*flags)
    assert kinds(after) == [("LOST", "lose_buffer")]
    gone = {"lost_bytes": TABLE + NAME, "leaked_bytes": TABLE + NAME, "lost_count": 10,
            "leaked_count": 10, "indirect_bytes": ROWS + NAMES, "indirect_count": 8}
    expected = {name: value - gone.get(name, 0) for name, value in before["totals"].items()}
    expected.update(suppressed_lost_bytes=TABLE + NAME, suppressed_lost_count=10)
    assert after["totals"] == after["processes"][0]["totals"] == expected
    assert "\nsuppressed 2.0 MiB lost in 10 blocks\n" in run.report(*flags)
    for metric in "lost_bytes", "leaked_bytes", "reachable_bytes":
        assert "make_" not in run.report("--view", "top-down", "--metric", metric, *flags)
    assert "make_row" in run.report("--metric", "suppressed_lost_bytes", *flags)
    cairn("check", run.profile, "--max", f"lost_bytes={after['totals']['lost_bytes']}", *flags)


def test_a_rule_for_reachable_blocks_takes_only_those(cairn, owners):
    run = cairn.run(owners)
    flags = rules(cairn, "{\nkept\nMemcheck:Leak\nmatch-leak-kinds: reachable\n...\nfun:main\n}\n")
    totals = run.json(*flags)["totals"]
    assert totals["lost_bytes"] == totals["leaked_bytes"] == TABLE + BUFFER + NAME
    assert (totals["reachable_bytes"], totals["suppressed_reachable_bytes"]) == (0, CACHE)


def test_an_all_clear_mentions_what_is_suppressed(cairn, owners):
    report = cairn.run(owners).report(*rules(cairn, "leak:main\n"))
    assert "No findings. Nothing is lost but what is suppressed." in report


def test_a_runs_own_rules_need_no_option(cairn, owners):
    _, name = rules(cairn, "leak:make_table\n")
    run = cairn.run(owners, flags=(), env={**WIDE, "LSAN_OPTIONS": f"suppressions={name}"})
    assert "suppressed 2.0 MiB lost in 9 blocks" in run.stderr
    assert kinds(run.json()) == [("LOST", "lose_buffer")]


@pytest.mark.parametrize("is_carried", [True, False])
def test_exports_and_comparisons_leave_out_what_the_report_does(cairn, owners, is_carried):
    flags = rules(cairn, "leak:make_table\n")
    env = {"LSAN_OPTIONS": f"suppressions={flags[1]}"} if is_carried else {}
    plain, run = cairn.run(owners).profile, cairn.run(owners, env=env).profile
    flags = () if is_carried else flags

    def exported(metric, **options):
        result = cairn("export", run, "-f", "folded", "-m", metric, *flags, **options)
        return sum(int(line.split()[-1]) for line in result.stdout.splitlines()), result.stderr

    assert exported("lost_bytes") == (BUFFER + NAME, "cairn: suppressed 2.0 MiB lost in 9 blocks\n")
    assert exported("suppressed_lost_bytes")[0] == TABLE
    if is_carried:
        assert exported("lost_bytes", env={"CAIRN_LSAN": "0"}) == (TABLE + BUFFER + NAME, "")
    diff = json.loads(cairn("diff", plain, run, "--json", *flags).stdout)
    lost = diff["totals"]["lost_bytes"]
    assert (lost["old"], lost["new"]) == (BUFFER + NAME + TABLE * is_carried, BUFFER + NAME)
    assert "in the new profile, rules suppressed 2.0 MiB lost in 9 blocks" in diff["remarks"]


def test_a_bad_file_of_rules_is_refused(cairn, owners):
    run = cairn.run(owners)
    result = cairn("report", run.profile, "--suppressions", "absent.supp", status=2)
    assert "absent.supp" in result.stderr and not result.stdout


@pytest.mark.parametrize("runs", [2, 40])
def test_the_closing_report_and_a_merged_file_agree_with_the_check(cairn, owners, runs):
    flags = rules(cairn, "leak:make_table\n")
    limit = ("--max", f"lost_bytes={runs * (BUFFER + NAME)}")
    run = cairn.run("sh", "-c", f"{owners};" * runs + "true", flags=(*flags, *limit), env=WIDE)
    report = run.report(*flags, env=WIDE)
    assert run.stderr.startswith(report) and f"lost in {9 * runs} blocks" in report
    cairn("merge", run.profile, "-o", "merged.cairn")
    for profile in run.profile, "merged.cairn":
        net = cairn.json(profile, *flags)
        assert net["totals"]["lost_bytes"] == runs * (BUFFER + NAME)
        assert [leak["function"] for leak in net["leaks"]] == ["lose_buffer", "make_name"]


def test_the_headline_gives_the_largest_peak(cairn, tmp_path):
    images = [Forged(pid=pid).heap().charge(["main"], 1, size * MIB, size * MIB, size * MIB)
              for pid, size in [(1, 3), (2, 5), (3, 4)]]
    run = save(tmp_path / "run", *images)
    headline = cairn("report", run, env=WIDE).stdout.splitlines()[1]
    assert re.match(r"heap peak 5.0 MiB [^|]*\(largest process: \S+, pid 2\)", headline)
    report = cairn.json(run)
    assert report["totals"]["peak_bytes"] == 12 * MIB
    assert (report["largest_peak"]["bytes"], report["largest_peak"]["pid"]) == (5 * MIB, 2)


def test_the_largest_peak_has_its_own_margin_and_the_runs_time(cairn, outside):
    script = f"for i in 1 2 3; do {outside} trimmed; done; {outside} mostly-heap; true"
    run = cairn.run("sh", "-c", script, flags=["-q", "-e", "MEMLEAK@512K"])
    report = run.json()
    largest = report["largest_peak"]
    alone = "--process", str(largest["pid"])
    assert largest["margin"] == cairn.json(run.profile, *alone)["margins"]["peak_bytes"]
    figure = re.search(r"heap peak (.*?) at", run.report(*alone, env=WIDE))
    assert f"heap peak {figure[1]} at" in run.report(env=WIDE)


def test_the_largest_peak_is_timed_from_the_start_of_the_run(cairn, tmp_path):
    images = [Forged(pid=pid, start=pid * 10**9).heap().charge(["main"], 1, size, size, size)
              for pid, size in [(1, MIB), (4, 2 * MIB)]]
    run = save(tmp_path / "run", *images)
    assert "heap peak 2.0 MiB at 3.0 s" in cairn("report", run, env=WIDE).stdout
    assert cairn.json(run)["largest_peak"]["time_ns"] == 3 * 10**9
    title = cairn("report", run, "--metric", "peak_bytes", env=WIDE).stdout.splitlines()[0]
    assert title.endswith("summed over processes")


@pytest.mark.parametrize("way, moment", [
    ("kept", "end"), ("unmapped", "peak"), ("pieces", "peak"), ("advised", "peak"),
    ("child", "end"), ("child-unmapped", "peak"), ("exec", "peak"), ("static", "end"),
    ("sbrk", "end"), ("sbrk-busy", "end"), ("beside-block", "end")])
def test_memory_outside_the_heap_is_named_and_passes_the_check(cairn, outside, way, moment):
    run = cairn.run(outside, way, flags=["--check"], env=WIDE)
    report = run.json()
    finding, = report["findings"]
    assert finding["kind"] == "OUTSIDE" and 26 * MIB < finding["value"] < 34 * MIB
    assert (report["outside"]["moment"], report["outside"]["bytes"]) == (moment, finding["value"])
    split = report["resident"]["end"]
    if moment == "end" and way != "child":
        assert split["parts"][report["outside"]["part"]] == pytest.approx(finding["value"], abs=MIB)
    assert "outside the heap" in run.stderr.splitlines()[1] and "-e MEMCENTRIC" in run.stderr
    assert "Every byte" not in run.stderr
    assert "cairn.h" in run.report("--finding", "1")


@pytest.mark.parametrize("way", ["kept", "unmapped"])
def test_memcentric_names_who_mapped_it(cairn, outside, way):
    report = cairn.run(outside, way, flags=["-q", "-e", "MEMCENTRIC"]).json()
    assert ("OUTSIDE", "map_pool") in kinds(report)


@pytest.mark.parametrize("event, preload", [
    ("MEMLEAK", ""), ("MEMLEAK@4M", ""), ("MEMCENTRIC", ""), ("MEMLEAK", "libjemalloc.so.2")])
def test_files_and_the_heaps_own_memory_are_not_outside(cairn, outside, event, preload):
    ways = "small untouched file file-unmapped mostly-heap large-blocks inherited free-in-heap " \
           "trimmed page-aligned sbrk-returned" + " described" * (event == "MEMLEAK")
    script = f"for way in {ways}; do LD_PRELOAD=\"$LD_PRELOAD {preload}\" {outside} $way; done"
    run = cairn.run("sh", "-ec", script, flags=["-q", "-e", event])
    assert "cannot be preloaded" not in run.stderr
    assert run.json()["outside"] is None


@pytest.mark.parametrize("event", ["MEMLEAK", "MEMLEAK@4M", "MEMCENTRIC"])
def test_small_blocks_with_mappings_of_their_own_are_not_outside(cairn, outside, event):
    script = f"{outside} mapped-aligned wait & {outside} shrunk wait; wait"
    report = cairn.run("sh", "-c", script, flags=["-q", "-e", event]).json()
    assert report["outside"] is None
    assert report["resident"]["end"]["parts"]["mappings"] < 4 * MIB


def test_an_incomplete_heap_gets_no_all_clear(cairn, tmp_path):
    run = save(tmp_path / "run", Forged().heap(INCOMPLETE).charge(["main"], 1, 90, 90))
    report = cairn("report", run, env=WIDE).stdout
    assert "Every byte" not in report and "a leak may have gone unseen" in report
