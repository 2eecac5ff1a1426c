"""Real programs behave as they do natively, and leave plausible profiles."""
import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from support import PROGRAMS, ROOT, background, execute, inclusive, wait_until

slow = pytest.mark.slow


def plausible(cairn, profile, blocks, processes=1):
    """Check what holds for any program, and return the report."""
    report = cairn.json(profile)
    totals = report["totals"]
    assert totals["alloc_count"] >= blocks and len(report["processes"]) >= processes
    assert 0 <= totals["leaked_count"] < totals["alloc_count"]
    assert 0 < totals["peak_bytes"] <= totals["alloc_bytes"]
    for loss in ("dropped_no_storage", "dropped_no_memory", "frees_missed", "children_unrecorded"):
        assert report["stats"][loss] == 0, loss
    return report


def as_natively(cairn, *command, blocks, processes=1):
    native = execute(command, cwd=cairn.folder)
    run = cairn.run(*command)
    assert run.stdout == native.stdout != ""
    plausible(cairn, run.profile, blocks, processes)
    return run


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_git(cairn):
    script = """rm -rf repo copy; git init -q repo; cd repo
        for i in 1 2 3; do seq ${i}000 >file$i; git add .
            git -c user.name=test -c user.email=test@localhost commit -qm $i; done
        git gc -q; git clone -q --no-local . ../copy; git -C ../copy log --stat --format=%s"""
    as_natively(cairn, "sh", "-ec", script, blocks=5000, processes=10)


def test_gdb_and_the_program_that_it_debugs(cairn, program):
    run = as_natively(cairn, "gdb", "-nx", "-batch", "-ex", "break early_block", "-ex", "run",
                      "-ex", "backtrace", "-ex", "delete", "-ex", "finish",
                      program("profile/outgrows.c"), blocks=10_000, processes=2)
    assert run.inclusive("early_block", "leaked_bytes") == 4321


def test_redis_under_load_with_a_background_save(cairn, tmp_path):
    address = ["-h", "127.0.0.1", "-p", free_port()]

    def ask(*words):
        return execute(["redis-cli", *address, *words], status=None).stdout

    server = ["redis-server", "--bind", "127.0.0.1", "--port", address[-1], "--save", ""]
    with background(cairn.command(*server, output="out"), cwd=tmp_path) as launcher:
        wait_until(lambda: "PONG" in ask("ping"))
        load = ["redis-benchmark", *address, "-q", "-n", 20_000, "-r", 10**8, "-d", 100, "-P", 8]
        execute([*load, "-t", "set"])
        assert "started" in ask("bgsave")
        execute([*load, "-t", "lpush,get"])
        wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"))
        own_count = int(ask("info", "memory").partition("used_memory:")[2].split()[0])
        ask("shutdown", "nosave")
        assert launcher.wait(120) == 0
    execute(["redis-check-rdb", tmp_path / "dump.rdb"])
    processes = plausible(cairn, "out", blocks=100_000, processes=2)["processes"]
    held = max(process["totals"]["leaked_bytes"] for process in processes)
    assert held == pytest.approx(own_count, rel=0.25)  # redis counts jemalloc's rounded sizes


@slow
def test_postgresql_under_pgbench(cairn):
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    address = ["-h", "127.0.0.1", "-p", free_port(), "-U", "test"]
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # the server refuses root, and its user may not reach the build
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        for part in ("bin", "lib"):
            shutil.copytree(cairn.binary.parents[1] / part, Path(folder, part))
        execute([tools / "initdb", "--no-sync", "-A", "trust", "-U", "test", "data"], **options)
        server = [tools / "postgres", "-D", "data", "-F", "-k", folder, *address[:4]]
        with background(["bin/cairn", "run", "-o", "out", "--", *server], **options) as launcher:
            wait_until(lambda: not execute([tools / "pg_isready", *address], None).returncode)
            execute([tools / "pgbench", *address, "-i", "postgres"])
            result = execute([tools / "pgbench", *address, "-c", 4, "-t", 250, "postgres"])
            launcher.terminate()
            assert launcher.wait(120) == 0
        assert "processed: 1000/1000" in result.stdout
        plausible(cairn, Path(folder, "out"), blocks=10_000, processes=8)
        assert inclusive(cairn.folded(Path(folder, "out"), "alloc_count"), "PostgresMain") > 1000


@slow
def test_make_building_cairn(cairn, tmp_path):
    execute(["cmake", "-G", "Unix Makefiles", "-S", ROOT, "-B", "build", "-DCAIRN_TESTS=OFF"],
            cwd=tmp_path)
    run = cairn.run("make", "-j2", "-C", "build", timeout=1200)
    plausible(cairn, run.profile, blocks=1_000_000, processes=100)
    execute([tmp_path / "build" / "bin" / "cairn", "report", run.profile])


@slow
def test_node(cairn):
    script = """const rows = Array.from({length: 200000}, (_, i) => ({id: i, name: "row" + i}));
        require("zlib").gzip(JSON.stringify(rows), (error, packed) => console.log(packed.length,
            require("child_process").execSync("echo child").toString()));"""
    as_natively(cairn, "node", "-e", script, blocks=5000, processes=2)


@slow
def test_java(cairn):
    as_natively(cairn, "java", PROGRAMS / "languages/Churn.java", blocks=10_000, processes=2)


@slow
def test_rust(cairn, tmp_path):
    execute(["rustc", "-O", "-g", PROGRAMS / "languages/boxes.rs"], cwd=tmp_path)
    run = as_natively(cairn, "./boxes", blocks=100)
    assert 100_000 <= run.inclusive("boxes::leak_boxes", "leaked_bytes") < 110_000


@slow
def test_fortran(cairn, tmp_path):
    execute(["gfortran", "-O2", "-g", PROGRAMS / "languages/grid.f90", "-o", "grid"], cwd=tmp_path)
    run = as_natively(cairn, "./grid", blocks=10)
    assert run.inclusive("fill_grid", "leaked_bytes") == 300 * 300 * 8


@slow
@pytest.mark.parametrize("suite", ["test_os", "test_threading", "test_subprocess", "test_signal"])
def test_cpythons_own_tests(cairn, suite):
    def failures(result):
        assert "\nRan " in result.stdout, result.stdout[-2000:] + result.stderr[-2000:]
        return {line for line in result.stdout.splitlines() if line.startswith(("FAIL:", "ERROR:"))}

    command = ["/usr/bin/python3", "-m", "test", "-v", suite]
    run = cairn.run(*command, status=None, timeout=1200)
    if failed := failures(run):
        assert failed <= failures(execute(command, status=None, cwd=cairn.folder, timeout=1200))
    assert run.json()["totals"]["alloc_count"] > 5000
