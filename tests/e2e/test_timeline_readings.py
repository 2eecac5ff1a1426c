"""The timeline shows what was measured, all of it, and nothing else."""
import json
import re
import struct

import pytest
from support.forge import Forged, save
from support.readings import (MIB, MS, RESIDENT, TRACK_LIVE, TRACK_PATH, add_track, server,
                              with_readings)


def counters(cairn, profile):
    """{name: [(milliseconds, value)]} from the Chrome export; the sum's, if there is one."""
    events = json.loads(cairn("export", profile, "--format", "chrome").stdout)["traceEvents"]
    events = [event for event in events if event["ph"] == "C"]
    found = {}
    for event in events:
        if event["pid"] == events[-1]["pid"]:
            name = re.sub(r"path \d+: (\w+).*", r"\1", event["name"])
            found.setdefault(name, []).append((event["ts"] / 1000, *event["args"].values()))
    return found


def time_at(counter, value):
    return sum(after[0] - time for (time, held), after in zip(counter, counter[1:])
               if held == value)


def rises_to(values, low, high):
    return sum(before < low <= value < high for before, value in zip(values, values[1:]))


def forged(pid=100, start=1, moments=()):
    """One second with its peak at 500 ms: 1000 B that stay, and 4000 B that come and go."""
    image = with_readings(Forged(pid=pid, start=start), 1000, 500, moments)
    return image.charge(["cache"], 1, 1000, 0, 1000).charge(["buffer"], 9, 36000, 32000, 4000)


@pytest.mark.wall_clock
def test_brief_buffers_are_spikes_and_leave_the_cache_level(cairn, program):
    run = cairn.run(program("timeline/spikes.c"))
    found = counters(cairn, run.profile)
    duration = found["heap"][-1][0]
    assert {value for _, value in found.get("held_buffer", [])} <= {0, MIB}
    assert {value for _, value in found["brief_buffer"]} <= {0, 6 * MIB, 8 * MIB}
    assert 0 < time_at(found["brief_buffer"], 8 * MIB) < duration / 20
    cache = [value for _, value in found["fill_cache"]]
    assert cache == sorted(cache) and cache[-1] == 16 * MIB

    cairn("merge", run.profile, "-o", "merged.cairn")
    for profile in run.profile, "merged.cairn":
        massif = cairn("export", profile, "--format", "massif").stdout
        for heap in ([point["heap"] for point in cairn.json(profile)["timeline"]["points"]],
                     [value for _, value in counters(cairn, profile)["heap"]],
                     [int(size) for size in re.findall(r"mem_heap_B=(\d+)", massif)]):
            assert rises_to(heap, 21 * MIB, 23 * MIB) >= 2 and max(heap) >= 24 * MIB


def test_only_a_profile_with_readings_has_a_rate(cairn, program):
    run = cairn.run(program("timeline/spikes.c"))
    points = run.json()["timeline"]["points"]
    allocated = sum(point["bytes_per_second"] * (point["time_ns"] - before["time_ns"]) / 1e9
                    for before, point in zip(points, points[1:]))
    assert allocated == pytest.approx(run.json()["totals"]["alloc_bytes"], rel=1e-6)
    assert "allocation rate" in counters(cairn, run.profile)
    assert "allocating" in run.report("--view", "timeline")
    cairn("merge", run.profile, "-o", "merged.cairn")
    for profile in "merged.cairn", save(cairn.folder / "unread", forged()):
        assert {point["bytes_per_second"]
                for point in cairn.json(profile)["timeline"]["points"]} == {None}
        assert "allocation rate" not in counters(cairn, profile)
        assert "allocating" not in cairn("report", profile, "--view", "timeline").stdout


def test_without_readings_a_path_has_only_what_it_must_have_held(cairn):
    profile = save(cairn.folder / "unread", forged())
    found = counters(cairn, profile)
    assert found["cache"] == [(0, 0), (500, 1000), (1000, 1000)]
    assert found["buffer"] == [(0, 0), (500, 4000), (500.000001, 0), (1000, 4000)]
    view = cairn("report", profile, "--view", "timeline", env={"LC_ALL": "C"}).stdout
    assert re.search(r" _+#_+#  buffer", view) and "only at the peak and the end" in view


def test_between_two_readings_a_path_has_the_lower(cairn):
    image = forged(moments=[100, 200, 300, 700])
    add_track(image, TRACK_LIVE, None, [1000, 5000, 1000, 1000])
    add_track(image, TRACK_PATH, "cache", [1000] * 4)
    add_track(image, TRACK_PATH, "buffer", [0, 4000, 0, 0])
    found = counters(cairn, save(cairn.folder / "read", image))
    assert found["cache"] == [(0, 0), (100, 1000), (1000, 1000)]
    assert {value for _, value in found["buffer"]} == {0, 4000}
    assert (200, 4000) in found["buffer"] and time_at(found["buffer"], 4000) < 5


def test_a_sum_of_processes_keeps_each_ones_spike(cairn):
    images = [forged(100 + n, start=1 + 7 * MS * n + n) for n in range(3)]
    images[1].tables[RESIDENT] = [struct.pack("<3Q", 101 * MS, MIB, MIB),
                                  struct.pack("<3Q", 102 * MS, MIB, 9 * MIB)]
    found = counters(cairn, save(cairn.folder / "three", *images))
    assert rises_to([value for time, value in found["buffer"] if time < 600], 4000, 4001) == 3
    assert max(value for _, value in found["resident"]) == 9 * MIB


def test_growth_draws_no_rise_for_a_late_reading_or_a_later_process(cairn):
    def level(pid, start, first=0):
        image = forged(pid, start, moments=range(10, 1000, 20))
        add_track(image, TRACK_LIVE, None, [1000] * 50)
        add_track(image, TRACK_PATH, "cache", [1000] * (50 - first), first)
        return image

    def shape(name, *images):
        profile = save(cairn.folder / name, *images)
        assert cairn.json(profile)["growth"] == []
        view = cairn("report", profile, "--view", "growth", env={"LC_ALL": "C"}).stdout
        return re.search(r"(.{16})  cache", view)[1]

    assert shape("late", level(100, 1, first=24)) == " " * 8 + "#" * 8
    in_turn = shape("in-turn", *(level(100 + n, 1 + 1500 * MS * n) for n in range(3)))
    assert set(in_turn) == {"#", "_"} and in_turn[0] == in_turn[-1] == "#"


def timeline_rows(cairn, profile, *flags):
    """{heading: [(the most that it held, its label)]}"""
    view = cairn("report", profile, "--view", "timeline", *flags,
                 env={"LC_ALL": "C", "COLUMNS": "160"}).stdout
    parts = [part.splitlines() for part in view.split("\n\n")[1:]]
    return {heading: [re.fullmatch(r"  (\S+ \S+) +\S+  (.*)", row).groups() for row in rows]
            for heading, *rows in parts}


def test_the_timeline_shows_a_leak_beside_larger_paths_and_apart_from_its_own_lines_cache(cairn):
    rows = timeline_rows(cairn, save(cairn.folder / "server", server()))
    assert rows["SMALLER, BUT GROWING"] == [
        ("10.0 KiB", "+1.0 KiB/s  session_open a.c:7 < accept < main")]
    assert rows["LARGEST CALL PATHS"] == [
        ("200 MiB", "load a.c:7 < main"),
        ("9.0 MiB", "session_open a.c:7 < preallocate < main"),
        ("8.0 MiB", "cache_8 a.c:7 < read (75%) < main"),
        ("7.0 MiB", "cache_7 a.c:7 < read (75%) < main"),
        ("6.0 MiB", "cache_6 a.c:7 < read (75%) < main")]


def test_the_timelines_paths_are_the_largest_of_its_range(cairn):
    rows = timeline_rows(cairn, save(cairn.folder / "server", server()), "--from", "5s")
    assert [held for held, _ in rows["LARGEST CALL PATHS"]] == [
        f"{size}.0 MiB" for size in range(9, 4, -1)]


def test_views_of_whole_processes_say_so_under_a_thread_filter_and_name_a_kill(cairn):
    profile = save(cairn.folder / "two", server(), server(pid=200, start_ms=1000, signal=9))

    def view(name, *flags):
        return " ".join(cairn("report", profile, "--view", name, *flags).stdout.split())

    for name in "timeline", "growth", "resident":
        assert "whole processes" in view(name, "--thread", "worker")
        assert "whole processes" not in view(name)
    assert "pid 200 was killed by SIGKILL, and was last seen at 11.0 s" in view("timeline")
    assert "pid 200 was killed by SIGKILL" in view("resident")
    assert "SIGKILL" not in view("timeline", "--process", "100") + view("timeline", "--to", "5s")


def test_a_slow_leak_beside_a_cache_is_shown_with_its_own_callers(cairn, tmp_path):
    report = cairn("report", save(tmp_path / "run", server()), "--all").stdout
    assert re.search(r"GROWING +\+1\.0 KiB/s.*\s+session_open a\.c:7 < accept", report), report
