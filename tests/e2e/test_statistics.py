"""Every counter can be provoked, and the outcomes add up in every view."""
import os
import re

import pytest
from support import ROOT

ALWAYS_ZERO = ("blocked_dlopen", "samples_yielded")


def checked_stats(run):
    report = run.json()
    for stats in [report["stats"], *(process["stats"] for process in report["processes"])]:
        assert stats["samples_total"] == sum(
            stats[f"samples_{outcome}"] for outcome in ("recorded", "blocked", "dropped"))
        assert stats["samples_attempted"] == stats["samples_total"] - stats["samples_blocked"]
        for outcome in ("blocked", "dropped"):
            assert stats[f"samples_{outcome}"] == sum(
                value for key, value in stats.items() if key.startswith(f"{outcome}_"))
        assert not any(stats[key] for key in ALWAYS_ZERO)
    return report["stats"]


@pytest.fixture
def provoker(program):
    return program("core/provoker.c")


def test_a_clean_run_counts_its_samples_frames_and_memory(cairn, provoker):
    run = cairn.run(provoker, "paths")
    stats = checked_stats(run)
    assert stats["leak_scan_ns"] > 0
    # _start, two of libc's, main, the loop, four turns of two frames, and the last follow_path.
    assert (stats["samples_recorded"], stats["frames_total"]) == (16, 16 * 14)
    assert {key for key, value in stats.items() if value} - {"leak_scan_ns"} == {
        "samples_total", "samples_recorded", "samples_attempted", "frames_total", "unwind_rules",
        "threads", "memory_bytes", "memory_segments"}


def test_handlers_that_interrupt_each_others_allocations_are_all_counted(cairn, provoker, program):
    allocator = program("core/provoker.c", "-DALLOCATOR", "-shared", "-fPIC")
    run = cairn.run("env", f"LD_PRELOAD={allocator}", provoker, "reenter")
    assert checked_stats(run)["blocked_reentry"] == 0
    totals = run.json()["processes"][-1]["totals"]
    assert (totals["leaked_bytes"], totals["freed_bytes"]) == (1111 + 5 * 2222 + 33, 6 * 7)


def test_a_free_behind_cairns_back(cairn, provoker):
    assert checked_stats(cairn.run(provoker, "free-unseen"))["frees_missed"] == 1


def test_a_full_file_drops_allocations_and_frees(cairn, provoker):
    run = cairn.run("prlimit", f"--fsize={2**20}", provoker, "free-elsewhere")
    checked_stats(run)
    process = run.json()["processes"][-1]
    stats, totals = process["stats"], process["totals"]
    assert stats["dropped_no_storage"] > 0 and stats["frees_dropped"] > 0
    assert 2**14 <= totals["alloc_count"] + stats["samples_dropped"] <= 2**14 + 2
    assert stats["bytes_dropped"] + totals["alloc_bytes"] >= 24 * 2**14


def test_a_lack_of_memory_drops_allocations(cairn, provoker):
    stats = checked_stats(cairn.run(provoker, "lack-memory"))
    assert stats["dropped_no_memory"] > 0 and stats["memory_failures"] > 0
    assert stats["samples_total"] == 2**14 + 1


@pytest.mark.parametrize("limit", ["as", "data"])
def test_only_a_failure_that_cairn_may_have_caused_is_counted(cairn, provoker, limit):
    limited = ["prlimit", f"--{limit}={256 << 20}", provoker]
    run = cairn.run(*limited, "use-up-memory")
    assert checked_stats(run)["allocations_crowded_out"] == 1
    assert "may succeed without cairn" in run.stderr
    run = cairn.run(*limited, "ask-too-much")
    assert (checked_stats(run)["allocations_crowded_out"], run.stderr) == (0, "")


@pytest.mark.parametrize("variable, limit, counter", [
    ("CAIRN_MAX_NODES", 16, "paths_over_limit"), ("CAIRN_MAX_DEPTH", 5, "stacks_over_limit")])
def test_limits(cairn, provoker, variable, limit, counter):
    stats = checked_stats(cairn.run(provoker, "paths", env={variable: limit}))
    assert stats[counter] >= 15 and stats["samples_recorded"] == 16


def test_children_that_go_unprofiled(cairn, provoker, program):
    assert checked_stats(cairn.run(provoker, "fork-without-files"))["children_unrecorded"] == 1
    static = program("profile/outgrows.c", "-static")
    assert checked_stats(cairn.run("env", static))["children_unloadable"] == 1


@pytest.mark.needs("perf events")
def test_an_overflowing_perf_ring(cairn, provoker):
    run = cairn.run(provoker, "fault-blocked", flags=["--quiet", "-e", "page-faults@1"])
    stats = checked_stats(run)
    assert stats["dropped_perf"] > 0
    assert stats["samples_total"] >= 2**23 // os.sysconf("SC_PAGESIZE")


def test_validation_sorts_each_return_address_once(cairn, provoker):
    stats = checked_stats(cairn.run(provoker, "tail", flags=["--validate"]))
    verdicts = {key[len("validated_"):]: value for key, value in stats.items()
                if key.startswith("validated_")}
    # libc calls main through a pointer, and main's callee jumps to another.
    assert verdicts == {"confirmed": 3, "indirect": 1, "tail": 1, "other": 0, "wrong": 0}


def test_the_views_agree_with_the_json(cairn, provoker):
    run = cairn.run("sh", "-c", '"$0" paths; "$0" tail; :', provoker,
                    flags=["--quiet", "--validate", "--debug", "process"])
    report = run.json()
    view = run.report("--view", "stats")
    shown = {key: int(value.replace(",", ""))
             for key, value in re.findall(r"^ *([a-z_]+) +([\d,]+)\b", view, re.MULTILINE)}
    assert shown == report["stats"]
    logs = run.report("--view", "log").split("\n\n")
    assert len(logs) == len(report["processes"]) >= 3
    for process, log in zip(report["processes"], logs):
        stats = process["stats"]
        assert f" {process['pid']} " in view and "process: started by" in log
        assert re.search(r"^MEMORY: segment size: \d+\.\d meg, num segments: [1-9]", log, re.M)
        assert ("SAMPLE ANOMALIES: blocks: 0 (async: 0, dlopen: 0), errors: 0 (segv: 0, soft: 0)\n"
                f"SUMMARY: samples: {stats['samples_total']} (recorded: {stats['samples_recorded']}"
                ", blocked: 0, errant: 0, trolled: 0, yielded: 0),\n"
                f"         frames: {stats['frames_total']} (trolled: 0)\n"
                f"         intervals: {stats['unwind_rules']} (suspicious: 0)\n"
                f"VALIDATION: Confirmed: {stats['validated_confirmed']}, ") in log


def test_the_log_has_only_what_was_asked_for(cairn, provoker):
    log = cairn.run(provoker, "paths").report("--view", "log")
    assert not re.search(r"^\[|VALIDATION|DISABLED", log, re.MULTILINE)
    log = cairn.run(provoker, "paths", flags=["-e", "NONE"]).report("--view", "log")
    assert "SAMPLING HAS BEEN DISABLED" in log


def test_every_counter_is_documented(cairn, provoker):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    keys = cairn.run(provoker, "paths").json()["stats"]
    assert [key for key in keys if f"`{key}`" not in manual] == []
