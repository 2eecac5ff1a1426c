"""Pausing, delayed starts and fractions; and the same in hpcrun's words."""
import itertools
import json
import os
import sys

import pytest
from support import PROGRAMS, ROOT, execute

CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")
INCLUDE = f"-I{ROOT}/include"


@pytest.mark.parametrize("compiler", [
    [CC, "-std=c99", "-fPIE", "-pie"], [CC, "-O2", "-fno-pie", "-no-pie"],
    [CC, "-O2", "-flto", "-D_FORTIFY_SOURCE=2", "-include", "unistd.h"],
    [CXX, "-x", "c++", "-O2", "-Wold-style-cast"], [CXX, "-x", "c++", "-fno-pie", "-no-pie"]])
def test_the_header_needs_no_linking(cairn, compiler):
    paused = cairn.folder / "paused"
    execute([*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", INCLUDE,
             PROGRAMS / "core/paused.c", "-o", paused])
    assert execute([paused]).stdout == "0 0 0\n"
    run = cairn.run(paused)
    assert run.stdout == "1 0 1\n"
    assert run.inclusive("main", "alloc_bytes") == 1300
    assert run.inclusive("main", "freed_bytes") == 1000
    report = run.json()
    assert report["stats"]["pauses"] == 2 and report["stats"]["samples_dropped"] == 0
    assert any("paused" in remark for remark in report["remarks"])


def test_the_header_can_be_compiled_away(cairn, program):
    assert cairn.run(program("core/paused.c", INCLUDE, "-DCAIRN_DISABLE")).stdout == "0 0 0\n"


def test_confstr_still_answers_the_program(cairn):
    assert cairn.run("getconf", "PATH").stdout == execute(["getconf", "PATH"]).stdout


@pytest.fixture
def toolkit_user(program):
    stub = program("core/hpctoolkit-calls.c", "-DSTUB", "-shared", "-fPIC")
    return program("core/hpctoolkit-calls.c", stub)


@pytest.mark.parametrize("flags, env, delayed", [
    ([], {}, False), (["--start-paused"], {}, True), (["-ds"], {}, True),
    (["--delay-sampling"], {}, True), ([], {"HPCRUN_DELAY_SAMPLING": 1}, True),
    (["-r", "-m", "0", "-ms", "1000000", "-lm", "100", "-dd", "ALL", "-f", "1/1"], {}, False)])
def test_hpctoolkits_calls(cairn, toolkit_user, flags, env, delayed):
    run = cairn.run(toolkit_user, flags=["--quiet", *flags], env=env)
    assert run.stdout == f"{int(not delayed)} 1\n"
    assert run.json()["totals"]["alloc_bytes"] == 4021 - delayed


def test_hpcruns_variables_with_and_without_the_launcher(cairn, toolkit_user):
    env = {"HPCRUN_EVENT_LIST": "memleak;IO", "HPCRUN_DELAY_SAMPLING": 1}
    cairn("run", toolkit_user, env={**env, "HPCRUN_OUT_PATH": "with"})
    execute([toolkit_user], cwd=cairn.folder,
            env={**env, "HPCRUN_OUT_PATH": "without", "LD_PRELOAD": cairn.runtime})
    for profile in ("with", "without"):
        totals = cairn.json(profile)["totals"]
        assert totals["alloc_bytes"] == 4020 and "written_bytes" in totals
    overridden = cairn.run("true", flags=["-e", "MEMLEAK"], env=env)
    assert "written_bytes" not in overridden.json()["totals"]


@pytest.mark.parametrize("flags, env", [(["-l"], {}), (["-L"], {}), (["--list-events"], {}),
                                        ([], {"HPCRUN_EVENT_LIST": "LIST"})])
def test_listing_events(cairn, flags, env):
    assert "CPUTIME" in cairn("run", *flags, env=env).stdout


def test_the_old_name_of_the_wall_clock(cairn):
    assert "real_time" in cairn.run("true", flags=["-e", "WALLCLOCK@5000"]).json()["metrics"]


def test_a_fraction_is_drawn_again_after_each_fork(cairn, program):
    run = cairn.run(program("core/forks.c"), flags=["--quiet", "-fp", "1/4"])
    report = run.json()
    drawn = len(report["processes"])
    assert 15 <= drawn <= 90 and run.stderr == ""  # beyond 5 standard deviations
    assert drawn - 1 <= report["totals"]["alloc_count"] <= drawn
    assert any("0.25" in remark for remark in report["remarks"])
    nothing = cairn.run(program("core/forks.c"), flags=["--process-fraction", "0"])
    assert "no process was drawn" in nothing.stderr and not list(nothing.profile.iterdir())


@pytest.mark.parametrize("flags, env", [(["-mp", "1/4"], {}), (["--memleak-prob=.25"], {}),
                                        ([], {"HPCRUN_MEMLEAK_PROB": "0.25"})])
def test_a_memleak_probability_gives_scaled_estimates(cairn, program, flags, env):
    report = cairn.run(program("profile/outgrows.c"), flags=flags,
                       env={**env, "CAIRN_SEED": 1}).json()
    assert report["stats"]["samples_recorded"] == pytest.approx(2**15 / 4, rel=0.1)
    assert report["totals"]["alloc_count"] == pytest.approx(2**15, rel=0.1)
    assert "estimated" in report["marks"]["alloc_count"]


@pytest.mark.parametrize("rank, profiled", [(2, True), (1, False)])
def test_only_local_ranks(cairn, rank, profiled):
    run = cairn.run("sh", "-c", "exit 3", flags=["-olr", "0,2"], env={"SLURM_LOCALID": rank},
                    status=3)
    assert run.profile.exists() == profiled


@pytest.mark.parametrize("flags, env, word", [
    (["-e", "CPUTIME RETCNT"], {}, "patching"), (["-a", "cilk.so"], {}, "--plugin"),
    (["-nu"], {}, "flat"), (["-d"], {}, "gdb"), ([], {"HPCRUN_ABORT_TIMEOUT": 5}, "timeout"),
    ([], {"HPCRUN_IGNORE_THREAD": 1}, "--thread"), (["-c", "abc"], {}, "f300"),
    (["-olr", "1,"], {}, "0,2"), (["--debug", "thraed"], {}, "thread"),
    (["-mp", "0.5", "-e", "MEMLEAK@4k"], {}, "keep one"),
    *[(["-mp", bad], {}, "1/4") for bad in ("0", "2", "1/0", "-1", "", "0.5x", "5/4", ".", "nan")]])
def test_refusals(cairn, flags, env, word):
    result = cairn("run", *flags, "echo", "ran", env=env, status=125)
    line, = result.stderr.splitlines()
    assert word in line and result.stdout == "" and not list(cairn.folder.iterdir())


@pytest.mark.parametrize("flags", [["-t"], []])
def test_a_trace_puts_calls_in_order(cairn, program, flags):
    run = cairn.run(program("time/acts.c"), flags=["--quiet", "-e", "REALTIME", *flags])
    cairn("export", run.profile, "--format", "chrome", "-o", "trace.json")
    events = json.loads((cairn.folder / "trace.json").read_text())["traceEvents"]
    acts = sorted((event["ts"], event["dur"], event["name"]) for event in events
                  if event["name"] in ("first_act", "interval", "second_act"))
    order = [name for name, _ in itertools.groupby(act[2] for act in acts)]
    assert order == (["first_act", "interval", "second_act"] if flags else [])
    assert all(duration >= 100_000 for _, duration, name in acts if name == "interval")
    assert all(a[0] + a[1] <= b[0] + 0.01 for a, b in zip(acts, acts[1:]))


def test_a_library_that_binds_deeply_can_pause(cairn, program):
    library = program("core/paused.c", INCLUDE, "-shared", "-fPIC")
    script = f"import ctypes, os; ctypes.CDLL({str(library)!r}, os.RTLD_DEEPBIND).main()"
    assert cairn.run(sys.executable, "-c", script).stdout == "1 0 1\n"
