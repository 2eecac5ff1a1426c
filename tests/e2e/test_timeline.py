"""Memory over time: growth, the timeline, cairn.h's heaps and phases, and the Chrome export."""
import os
import re
import signal

import pytest
from support import ROOT, background, execute, inclusive, wait_until
from support.chrome import read_chrome_export


@pytest.fixture
def arenas(program):
    return program("timeline/arenas.c", f"-I{ROOT}/include")


@pytest.fixture
def server(program):
    return program("timeline/slow-leak-server.c")


def section(text, heading):
    return text.split(heading + "\n")[1].split("\n\n")[0]


@pytest.mark.wall_clock
def test_a_slow_leak_is_first_beside_a_large_cache_and_churn(cairn, server):
    run = cairn.run(server, 4)
    report = run.json()
    assert report["totals"]["leaked_bytes"] == 0 and report["totals"]["peak_bytes"] > 95 << 20
    assert [place["function"] for place in report["growth"]] == ["session_open"]
    assert report["growth"][0]["bytes_per_second"] == pytest.approx(1024, rel=0.1)
    assert (report["findings"][0]["kind"], report["findings"][0]["function"]) == (
        "GROWING", "session_open")
    detail = run.report("--finding", "1", env={"COLUMNS": 500})
    assert f"cairn report {run.profile} --view growth\n" in detail
    view = run.report("--view", "growth")
    assert "session_open" in section(view, "GROWING")
    assert "cache_store" in section(view, "LEVELLED OFF").splitlines()[1]
    assert "OVER TIME" in run.report()

    cairn("merge", run.profile, "-o", "merged.cairn")
    assert "run's directory" in cairn("report", "merged.cairn", "--view", "growth").stdout

    assert run.json("--to", "45%")["growth"][0]["function"] == "cache_store"
    late = run.json("--from", f"{float(run.stdout) + 0.2} seconds")
    assert [place["function"] for place in late["growth"]] == ["session_open"]
    for flags in (("--from", "soon"), ("--from", "-1"), ("--from", "1h"), ("--to", "nan"),
                  ("--from", "2", "--to", "1000ms")):
        result = cairn("report", run.profile, "--view", "growth", *flags, status=2)
        assert result.stderr.count("\n") == 1 and flags[-2] in result.stderr


@pytest.mark.wall_clock
def test_growth_outlasts_a_kill_and_more_large_paths_than_are_followed(cairn, server):
    profile = cairn.folder / "killed"

    def leak_is_seen():
        """A verdict needs 12 readings of the path, which may be followed from the third on. Once
        the process has ended, a last descent of up to a quarter of them is taken for teardown."""
        view = cairn("report", profile, "--view", "growth", status=None).stdout
        readings = re.search(r"in (\d+) readings", view)
        return (readings and int(readings[1]) >= 32 and "GROWING\n" in view
                and "session_open" in section(view, "GROWING"))

    with background(cairn.command(server, 600, 3000, output=profile)) as launcher:
        wait_until(leak_is_seen)
        os.killpg(launcher.pid, signal.SIGKILL)
    wait_until(lambda: cairn.json(profile)["processes"][0]["end"] != "running")
    assert "session_open" in section(cairn("report", profile, "--view", "growth").stdout, "GROWING")
    assert cairn.json(profile)["timeline"]["points"][-1]["resident"] > 1 << 20


def test_a_short_run_has_a_start_a_peak_and_an_end(cairn, arenas):
    report = cairn.run(arenas, "model", 1).json("--heap", "model")
    sizes = [point["heap"] for point in report["timeline"]["points"]]
    assert (sizes[0], max(sizes), sizes[-1]) == (
        0, report["totals"]["peak_bytes"], report["totals"]["leaked_bytes"])
    assert "let it run longer" in cairn.run("true").report("--view", "growth")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_named_heap_matches_a_model(cairn, arenas, seed):
    run = cairn.run(arenas, "model", seed)
    totals = run.json("--heap", "model")["totals"]
    assert [totals[name] for name in ("alloc_bytes", "leaked_bytes", "peak_bytes")] == [
        int(word) for word in run.stdout.split()]


def test_arenas_phases_and_markers(cairn, arenas):
    execute([arenas, "phases"])
    run = cairn.run(arenas, "phases")
    assert inclusive(run.folded("peak_bytes", "--heap", "ast"), "parse") == 100070
    assert run.json("--heap", "ast")["totals"]["leaked_bytes"] == 70 + 2000
    strings = run.json("--heap", "strings")["totals"]
    assert (strings["peak_bytes"], strings["leaked_bytes"]) == (5000, 0)
    parse, marker, emit = run.json()["timeline"]["marks"]
    assert (parse["name"], marker["kind"], emit["name"]) == ("parse", "marker", "emit")
    assert parse["start_ns"] + 150e6 <= marker["start_ns"] <= parse["end_ns"] <= emit["start_ns"]
    for width in (40, 80, 200):
        view = run.report("--view", "timeline", env={"COLUMNS": width})
        assert re.search(r"up to [\d.]+ \w+, end [\d.]+ \w+", view) and "A parse, B emit" in view
        assert "\033" not in view and "emit" in view and max(map(len, view.splitlines())) <= width
    assert "parsed" not in run.report("--view", "timeline", "--from", "emit")


def test_names_and_heaps_past_their_limits_are_counted(cairn, arenas):
    report = cairn.run(arenas, "limits").json()
    assert len(report["heaps"]) == 128 and len(report["timeline"]["marks"]) == 4096
    assert report["stats"]["annotations_dropped"] == 200 - 128 + 1
    assert report["stats"]["names_altered"] == 100000 - 65536


def test_processes_add_up_only_while_they_run_together(cairn, arenas):
    report = cairn.run("sh", "-c", f"{arenas} phases; {arenas} phases").json()
    assert report["totals"]["peak_bytes"] > 40 << 20
    assert 20 << 20 <= max(point["heap"] for point in report["timeline"]["points"]) < 21 << 20


def test_chromes_own_reader_finds_the_reports_figures(cairn, arenas):
    run = cairn.run(arenas, "phases")
    read = read_chrome_export(run)
    report = run.json()
    heap = read["counters"]["heap"]
    assert (max(heap), heap[-1]) == (report["totals"]["peak_bytes"],
                                     report["totals"]["leaked_bytes"])
    assert max(read["counters"]["resident"]) == max(
        point["resident"] for point in report["timeline"]["points"])
    assert read["intervals"] == ["parse", "emit"]
    assert read["trees"] == [['parsed "all" \033[31m']]


def test_a_named_heap_is_charged_to_the_program_and_has_no_verdict(cairn, arenas):
    run = cairn.run(arenas, "phases")
    largest = run.report("--heap", "ast", "--view", "sites").splitlines()[2]
    assert "  fill arenas.c:" in largest and "cairn_" not in largest
    assert "--max leaked_bytes=0" in cairn("check", "--heap", "ast", status=2).stdout
