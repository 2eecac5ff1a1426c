"""Naming and listing events; IO, MMAP and perf events; and what sampling leaves of signals."""
import re

import pytest
from support import ROOT, execute, inclusive

REFUSED = 125


@pytest.mark.parametrize("events, hint", [
    ("CPUTIME@abc", "as in -e CPUTIME@5ms"), ("CPUTIME@", "not a period"),
    ("CPUTIME@0", "not a period"), ("REALTIME@-5", "not a period"), ("CPUTIME@f0", "not a period"),
    ("CPUTIME@1.5", "not a period"), ("CPUTIME@5ms@5ms", "not a period"),
    ("CPUTIME@" + "9" * 400, "not a period"), ("MEMLEAK@2G", "from 1 to 1G"),
    ("MEMLEAK@f10", "512k"), ("IO@3", "takes no period"), ("cputime,CPUTIME@1", "twice"),
    ("CPUTIM", "did you mean CPUTIME"), ("no-such-thing", "`cairn events` lists"),
    ("page-faults@x", "not a period"), ("cpu-clock@f900000", "at most @f"),
    ("cpu-clock@10", "at least @50000"), (" ", "no event"),
    ("sched:no_such_thing", "/sys/kernel/tracing"),
])
def test_a_bad_event_is_refused_before_the_program_starts(cairn, tmp_path, events, hint):
    result = cairn("run", "-e", events, "touch", "started", status=REFUSED)
    assert hint in result.stderr and result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("typed, given", [
    ("memleak@512k", "MEMLEAK@524288"), ("MEMLEAK@1.5M", "MEMLEAK@1572864"),
    ("CpuTime@2.5ms", "CPUTIME@2500"), ("REALTIME@f200", "REALTIME@5000"),
    ("CPUTIME:4000; io mmap", "CPUTIME@4000,IO,MMAP"), ("NONE@anything", "NONE"),
])
def test_periods_reach_the_runtime_as_plain_numbers(cairn, typed, given):
    run = cairn.run("printenv", "CAIRN_EVENTS", flags=["--quiet", "-e", typed])
    assert (run.stdout, run.stderr) == (given + "\n", "")


def test_the_list_agrees_with_what_can_be_recorded(cairn):
    listing = cairn("events").stdout
    assert cairn("run", "-L").stdout == listing
    groups = listing.split("\n\n")[:-1]
    assert {"MEMLEAK", "CPUTIME", "cycles", "page-faults"} <= set(re.findall(r"[\w-]+", listing))
    for group in groups:
        for name in re.findall(r"^  ([\w-]+)", group, re.MULTILINE):
            cairn.run("true", flags=["--quiet", "-e", name],
                      status=REFUSED if "that are unavailable" in group else 0)
    assert "PERF_COUNT_SW_PAGE_FAULTS" in cairn("events", "fault").stdout


def test_none_records_only_the_processes(cairn):
    run = cairn.run("sh", "-c", "/bin/true; exit 3", flags=["-e", "NONE"], status=3)
    assert (run.json()["totals"], len(run.json()["processes"])) == ({}, 2)
    assert "no sign of health" not in run.stderr


@pytest.mark.parametrize("flags", [(), ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")])
@pytest.mark.parametrize("events", ["IO", "REALTIME,IO,MEMLEAK"])
def test_bytes_moved_are_exact(cairn, program, flags, events):
    run = cairn.run(program("io/transfers.c", *flags), flags=["--quiet", "-e", events])
    expected = {"plain": (1000, 70000), "positioned": (130, 134), "failed": (0, 0),
                "sockets": (263, 263), "copied": (500, 500), "streamed": (319, 319),
                "in_memory": (0, 0), "main": (2212, 71216)}
    read, written = run.folded("read_bytes"), run.folded("written_bytes")
    assert {name: (inclusive(read, name), inclusive(written, name))
            for name in expected} == expected
    assert "read_bytes" not in run.json()["marks"]


def test_bytes_that_cannot_be_counted_mark_the_metric(cairn, program):
    run = cairn.run(program("io/transfers.c"), "scanf", flags=["--quiet", "-e", "IO"])
    assert run.json()["marks"] == {"read_bytes": ["incomplete"]}
    assert "leaves out scanf" in run.report()


@pytest.mark.parametrize("seed, events", [(1, "MMAP"), (2, "MMAP,MEMLEAK,CPUTIME")])
def test_mappings_follow_a_table_of_pages(cairn, program, seed, events):
    run = cairn.run(program("mmap/mappings.c"), seed, flags=["--quiet", "-e", events])
    rows = [line.split() for line in run.stdout.splitlines()]
    for metric, column in (("mapped_bytes", 1), ("unmapped_bytes", 2)):
        stacks = run.folded(metric)
        assert [inclusive(stacks, row[0]) for row in rows] == [int(row[column]) for row in rows]
        assert sum(stacks.values()) == sum(int(row[column]) for row in rows)
    assert "MAPPED" in [finding["kind"] for finding in run.json()["findings"]]


# With a period, the counter can be up to 9 on at a function's start, and the first sample's own
# faults move it up to 9 more. That makes one sample too many, and any two later faults another.
@pytest.mark.parametrize("event, metric, slack", [
    ("page-faults", "page-faults", 3), ("MINOR-FAULTS:u@10", "minor-faults:u", 20),
    ("PERF_COUNT_SW_PAGE_FAULTS", "perf_count_sw_page_faults", 3),
])
@pytest.mark.needs("perf events")
def test_a_perf_event_is_counted_on_every_thread_and_child(cairn, program, event, metric, slack):
    # So short a signal queue makes cairn open the event anew many times.
    command = cairn.command(program("perf/perf-events.c"), output="out",
                            flags=["--quiet", "-e", event])
    execute(["prlimit", "--sigpending=8000", *command], cwd=cairn.folder)
    stacks = cairn.folded("out", metric)
    found = [inclusive(stacks, name) for name in ("on_main", "on_thread", "in_child")]
    assert found == pytest.approx([8000, 2000, 1000], abs=slack)
    assert inclusive(stacks, "from_disk") < 50


@pytest.mark.needs("perf events")
def test_a_perf_clock_has_a_frequency(cairn, program):
    run = cairn.run(program("perf/perf-events.c"), flags=["--quiet", "-e", "task-clock@f1000"])
    # The program burns 300 ms of its own clock. This one also runs while a host holds the core.
    most = max(360e6, run.json()["processes"][0]["duration_ns"] - 50e6)
    assert 240e6 <= run.inclusive("computes", "task-clock") <= most


@pytest.mark.needs("perf events in the kernel")
def test_context_switches_interrupt_no_sleep(cairn, program):
    run = cairn.run(program("perf/perf-events.c"), flags=["--quiet", "-e", "cs"])
    assert 50 <= run.inclusive("naps", "cs") <= 100


@pytest.mark.needs("perf events")
def test_a_plugin_gets_data_addresses_and_the_samples_of_others(cairn, program):
    plugin = program("plugins/perf-observer.c", "-shared", "-fPIC", f"-I{ROOT / 'include'}")
    run = cairn.run(program("perf/perf-events.c"),
                    flags=["--quiet", "--plugin", plugin, "-e", "ADDRESSES,minor-faults"])
    assert run.inclusive("on_main", "highest") - run.inclusive("on_main", "lowest") == 7999 << 12
    assert run.inclusive("in_child", "observed") == pytest.approx(2 * 1000, abs=6)


@pytest.mark.needs("perf events")
def test_lost_perf_samples_mark_only_the_metrics_that_needed_them(cairn, program):
    run = cairn.run(program("perf/overflows-ring.c"),
                    flags=["--quiet", "-e", "MEMLEAK,MMAP,faults"])
    assert run.json()["stats"]["dropped_perf"] > 0
    assert {name for name, marks in run.json()["marks"].items() if "incomplete" in marks} == {
        "faults"}
    cairn("check", run.profile)
    cairn("check", run.profile, "--max", "alloc_bytes=1000")
    cairn("check", run.profile, "--max", "faults=1000000", status=2)


def test_a_full_profile_marks_only_the_events_that_found_no_room(cairn, program):
    command = cairn.command(program("profile/outgrows.c"), output="out",
                            flags=["-qe", "MEMLEAK,MMAP"])
    execute(["prlimit", f"--fsize={2**20}", *command], cwd=cairn.folder)
    marks = cairn.json("out")["marks"]
    assert "incomplete" in marks["alloc_bytes"] and "mapped_bytes" not in marks


@pytest.mark.needs("perf events")
def test_a_plugin_that_watches_other_events_shares_their_losses(cairn, program):
    plugin = program("plugins/perf-observer.c", "-shared", "-fPIC", f"-I{ROOT / 'include'}")
    run = cairn.run(program("perf/overflows-ring.c"),
                    flags=["--quiet", "--plugin", plugin, "-e", "ADDRESSES@1000000,faults"])
    assert "incomplete" in run.json()["marks"]["observed"]


def test_pidfd_spawn_is_followed_where_it_exists_and_appears_nowhere_else(cairn, program):
    binary = program("hooks/spawns-by-pidfd.c")
    run = cairn.run(binary)
    assert run.stdout == execute([binary]).stdout
    assert run.inclusive("in_child", "alloc_count") == run.stdout.count("found")


def test_a_forbidden_perf_event_names_the_setting(cairn, program):
    forbidden = program("perf/perf-events.c")
    result = execute([forbidden, *cairn.command("true", output="out", flags=["-e", "faults"])],
                     cwd=cairn.folder, status=REFUSED)
    assert "perf_event_paranoid" in result.stderr and result.stderr.count("\n") == 1
    assert "perf_event_paranoid" in execute([forbidden, cairn.binary, "events"]).stdout


def test_a_filter_that_kills_for_perf_kills_nothing(cairn, program):
    strict = [program("core/refusing.c"), "kill,perf_event_open"]
    result = execute([*strict, *cairn.command("true", output="out", flags=["-e", "faults"])],
                     cwd=cairn.folder, status=REFUSED)
    assert "perf_event_paranoid" in result.stderr
    execute([*strict, *cairn.command("true", output="out", flags=["-e", "CPUTIME"])],
            cwd=cairn.folder)


@pytest.mark.needs("perf events")
def test_a_child_that_is_forbidden_perf_is_reported(cairn, program):
    run = cairn.run(program("perf/perf-events.c"), "true", flags=["--quiet", "-e", "faults"])
    assert "perf_event_paranoid" in run.stderr
    assert run.json()["marks"]["faults"] == ["incomplete"]


@pytest.mark.needs("perf events")
def test_generic_perf_events_need_no_launcher(cairn, program):
    execute([program("perf/perf-events.c")], cwd=cairn.folder,
            env={"LD_PRELOAD": cairn.runtime, "CAIRN_EVENTS": "faults", "CAIRN_OUTPUT": "out"})
    assert inclusive(cairn.folded("out", "faults"), "on_main") == pytest.approx(8000, abs=3)


@pytest.mark.parametrize("events", [
    "CPUTIME@1000",
    pytest.param("REALTIME,IO,MMAP,page-faults", marks=pytest.mark.needs("perf events"))])
@pytest.mark.parametrize("way", ["handles", "resets", "blocks", "naps", "cancels", "execs-k",
                                 "little-stack"])
def test_the_program_keeps_its_signals_and_cairn_its_samples(cairn, program, way, events):
    binary = program("time/signal-user.c", "-Wl,-z,now")
    stacks_of = cairn.run(binary, way, flags=["--quiet", "-e", events]).inclusive
    assert stacks_of("afterwards", "cpu_time" if "CPU" in events else "real_time") > 80e6
    assert "CPU" in events or stacks_of("afterwards", "page-faults") >= 100
