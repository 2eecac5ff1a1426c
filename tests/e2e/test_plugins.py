"""Plugins, built as a user builds them: against the installed header, with nothing to link."""
import os
import re

import pytest
from support import BUILD_DIR, PROGRAMS, execute, inclusive


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """plugin("name.c", *flags): an installed example, or else a file of tests/programs."""
    prefix = tmp_path_factory.mktemp("installed")
    execute(["cmake", "--install", BUILD_DIR, "--prefix", prefix])

    def build(name, *flags):
        source = prefix / "share/doc/cairn/examples/plugins" / name
        if not source.exists():
            source, flags = PROGRAMS / name, ("-std=gnu11", *flags)
        output = tmp_path_factory.mktemp("plugin") / "a plugin.so"
        execute([os.environ.get("CC", "cc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "-O2", "-g",
                 "-shared", "-fPIC", "-fvisibility=hidden", f"-I{prefix}/include", *flags, source,
                 "-o", output])
        return output
    return build


@pytest.fixture(scope="module")
def probe(plugin):
    return plugin("plugins/probe-plugin.c")


@pytest.mark.parametrize("events", [["-e", "mutexwait"], [], ["-e", "REALTIME"]])
def test_mutex_waits_agree_with_the_programs_own_clock(cairn, program, plugin, events):
    flags = ["--quiet", "--plugin", plugin("mutex_wait.c"), *events]
    run = cairn.run(program("plugins/contended.c"), flags=flags)
    waits = [int(line) for line in run.stdout.split()]
    report = run.json()
    totals = report["totals"]
    assert (run.stderr, totals["mutex_waits"]) == ("", 4)
    assert 4 * 100e6 <= totals["mutex_wait_time"] <= sum(waits)
    assert totals["mutex_wait_mean"] == totals["mutex_wait_time"] // 4
    assert totals["mutex_wait_mean"] <= totals["mutex_wait_longest"] <= max(waits)
    assert [path[-1] for path in run.folded("mutex_wait_time")] == ["waiter"]
    assert ("alloc_bytes" in totals) == (events == [])
    assert "waiter" in run.report()


def test_the_template_counts_and_marks_estimates(cairn, program, plugin):
    flags = ["--quiet", "--plugin", plugin("template.c"), "-e"]
    exact = cairn.run(program("plugins/contended.c"), flags=[*flags, "FLUSH"]).json()
    assert exact["totals"] == {"flushes": 100, "failed_flushes": 10, "good_flushes": 90}
    assert (exact["marks"], exact["stats"]["samples_total"]) == ({}, 100)
    sampled = cairn.run(program("plugins/contended.c"), flags=[*flags, "FLUSH@10"]).json()
    assert (sampled["totals"]["flushes"], sampled["stats"]["samples_total"]) == (100, 10)
    assert sampled["marks"]["good_flushes"] == ["estimated"]


def test_two_plugins_without_the_launcher(cairn, program, plugin):
    plugins = f"{plugin('template.c')}:missing.so:{plugin('mutex_wait.c')}"
    execute([program("plugins/contended.c")], cwd=cairn.folder,
            env={"LD_PRELOAD": cairn.runtime, "CAIRN_OUTPUT": "out", "CAIRN_PLUGINS": plugins})
    report = cairn.json("out")
    assert (report["totals"]["flushes"], report["totals"]["mutex_waits"]) == (100, 4)
    warning, = report["warnings"]
    assert "missing.so was not loaded" in warning


def test_samples_contexts_and_frames(cairn, program, probe):
    run = cairn.run(program("plugins/probed.c"), "samples",
                    flags=["--quiet", "--plugin", probe, "-e", "SECOND"])
    report, hits = run.json(), run.folded("hits")
    assert run.stderr == ""
    # Neither a sum nor a maximum of the threads' values gives 15.
    assert (report["totals"]["bits"], report["totals"]["least"]) == (6 | 3 | 12, 3)
    assert inclusive(hits, "combiner") == 4, "a sample during the pause was recorded"
    assert {path[-1]: value for path, value in run.folded("handed").items()} == {"saver": 55}
    assert [path[-1] for path in hits if path[0] == "<grafted>"] == ["saver"]
    assert (inclusive(hits, "signalled"), report["stats"]["blocked_async"]) == (1, 1)
    assert report["stats"]["samples_blocked"] == 1 and report["stats"]["samples_dropped"] == 0
    assert "another sample" in " ".join(run.report().split())

    heap = run.folded("alloc_bytes")
    assert {path[-3:]: value for path, value in heap.items() if "script_function" in path} == {
        ("interpreter", "script_function", "builtin"): 77700}
    assert (inclusive(heap, "builtin"), inclusive(heap, "pool")) == (77700 + 777, 5000000)
    assert report["totals"]["peak_bytes"] < 5000000


def life_cycles(run):
    return [re.findall(r"life: (\S+)", log) for log in run.report("--view", "log").split("\n\n")]


def test_the_life_cycle_comes_in_order(cairn, program, probe):
    run = cairn.run(program("plugins/probed.c"), "life",
                    flags=["--plugin", probe, "--debug", "life"])
    assert life_cycles(run) == [
        ["process_start", "thread_start", "before_thread_create", "thread_start", "thread_end",
         "before_load", "pause", "before_fork", "after_fork", "resume", "before_exec",
         "exec_failed", "process_end"],
        ["process_start(forked)", "pause", "thread_start", "resume", "process_end"]]
    assert [process["totals"]["hits"] for process in run.json()["processes"]] == [1, 1]


def test_a_flood_of_messages_is_cut_and_counted(cairn, program, probe):
    run = cairn.run(program("plugins/probed.c"), "chatter",
                    flags=["--plugin", probe, "--debug", "chatter"])
    assert run.report("--view", "log").count("chatter: word") == 100000
    assert run.json()["stats"]["messages_dropped"] == 50


def refusal(cairn, *flags):
    result = cairn("run", *flags, "-o", "out", "--", "echo", "ran", status=125)
    assert result.stdout == "" and not (cairn.folder / "out").exists()
    line, = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("flag, reason", [
    ("-DVERSION=99", "is of version 99"), ("-Dcairn_plugin=other", "exports no cairn_plugin"),
    ("-Dcairn_graft=cairn_future", "undefined symbol: cairn_future"), ("-DCRASHES", "crashed"),
    ('-DEVENTS="io"', "belongs to cairn"), ('-DEVENTS=""', "`events`")])
def test_a_bad_plugin_is_refused(cairn, plugin, flag, reason):
    assert reason in refusal(cairn, "--plugin", plugin("plugins/probe-plugin.c", flag))


def test_bad_files_and_events_are_refused(cairn, probe):
    (cairn.folder / "text.so").write_text("not a library")
    assert "No such file" in refusal(cairn, "--plugin", "missing.so")
    assert "cannot load" in refusal(cairn, "--plugin", "text.so")
    assert "not a file" in refusal(cairn, "--plugin", ".")
    assert "twice" in refusal(cairn, "--plugin", probe, "--plugin", probe)
    assert "twice" in refusal(cairn, "--plugin", probe, "-e", "PROBE,probe")
    assert "refuses the period" in refusal(cairn, "--plugin", probe, "-e", "PROBE@bad")
    assert "PROBE" in refusal(cairn, "--plugin", probe, "-e", "PORBE")
