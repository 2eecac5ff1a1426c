"""Ranks that share a directory, under real MPI launchers and by their variables alone."""
import contextlib
import os
import shutil
import signal
import subprocess

import pytest
from support import PROGRAMS, background, execute, inclusive, wait_until
from support.jobs import (LAUNCHERS, LEAK_BYTES, assert_names_the_leak, mesh_bytes, mpirun,
                          run_ranks)
from support.needs import need


def ranks_of(report):
    return sorted(process["rank"] for process in report["processes"])


@pytest.mark.parametrize("flavour", LAUNCHERS)
def test_a_leak_on_one_mpi_rank_is_exact_and_named(cairn, flavour):
    need(f"mpicc.{flavour}")
    solver = cairn.folder / "solver"
    execute([f"mpicc.{flavour}", "-O2", "-g", "-DWITH_MPI", PROGRAMS / "jobs/ranks.c", "-o",
             solver])
    result = mpirun(cairn, flavour, 4, cairn.binary, "run", "--", solver, 2)
    assert result.stderr.count("FINDINGS") == 1
    job, = cairn.folder.glob("cairn-job-*")
    assert len(list(job.glob("*.names"))) == 1
    solver.unlink()
    cairn("merge", job, "-o", "job.cairn")
    for profile in job, "job.cairn":
        assert ranks_of(cairn.json(profile)) == [0, 1, 2, 3]
        leaked = cairn.folded(profile, "leaked_bytes")
        assert inclusive(leaked, "log_residual") == LEAK_BYTES
        assert inclusive(leaked, "build_mesh") == sum(map(mesh_bytes, range(4)))
        assert inclusive(cairn.folded(profile, "alloc_count"), "exchange_halo") == 400
        assert_names_the_leak(cairn, profile, 2)
    again = mpirun(cairn, flavour, 2, *cairn.command("true", output=job), status=None)
    assert again.returncode and "not empty" in again.stderr


def mpi_of(binary):
    if not binary.exists():
        pytest.skip("cairn-mpi was not built")
    return "mpich" if "libmpich" in execute(["ldd", binary]).stdout else "openmpi"


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_the_mpi_merge_writes_the_same_bytes(cairn, program, ranks):
    binary = cairn.binary.with_name("cairn-mpi")
    flavour = mpi_of(binary)
    run_ranks(cairn, [program("jobs/ranks.c"), 2], range(5), size=6)
    shutil.copy(next((cairn.folder / "job").glob("*.cairn")), cairn.folder / "copy.cairn")
    (cairn.folder / "job" / "broken.cairn").write_text("not a profile")
    serial = cairn("merge", "job", "copy.cairn", "-o", "serial.cairn", "--quiet")
    parallel = mpirun(cairn, flavour, ranks, binary, "merge", "copy.cairn", "job", "-o", "mpi")
    assert (cairn.folder / "mpi").read_bytes() == (cairn.folder / "serial.cairn").read_bytes()
    assert serial.stderr in parallel.stderr and serial.stderr.count("warning") == 3


def test_under_another_mpis_launcher_one_rank_merges(cairn):
    binary = cairn.binary.with_name("cairn-mpi")
    other, = set(LAUNCHERS) - {mpi_of(binary)}
    run_ranks(cairn, ["true"])
    result = mpirun(cairn, other, 2, binary, "merge", "job", "-o", "all")
    assert result.stderr.count("merges alone") == 1 and ranks_of(cairn.json("all")) == [0, 1, 2, 3]


def test_the_mpi_merge_refuses_once_and_ends(cairn):
    binary = cairn.binary.with_name("cairn-mpi")
    result = mpirun(cairn, mpi_of(binary), 3, binary, "merge", "absent", "-o", "out", status=2)
    assert result.stderr.count("cannot open absent") == 1


@pytest.mark.parametrize("variables, rank, directory", [
    ({"SLURM_PROCID": 3, "SLURM_JOB_ID": 77, "SLURM_STEP_ID": 1}, 3, "cairn-job-77.1"),
    ({"OMPI_COMM_WORLD_RANK": 1, "SLURM_PROCID": 0, "SLURM_JOB_ID": 77, "SLURM_STEP_ID": 1}, 1,
     "cairn-job-77"),
    ({"PALS_RANKID": 5, "PBS_JOBID": "9.head/../x"}, 5, "cairn-job-9.head_.._x"),
    ({"FLUX_TASK_RANK": 0, "FLUX_JOB_ID": "f2b"}, 0, "cairn-job-f2b"),
    ({"JSM_NAMESPACE_RANK": 2}, 2, f"cairn-job-{os.getpid()}"),
    ({"SLURM_PROCID": 0, "SLURM_JOB_ID": 77, "ENVIRONMENT": "BATCH"}, None, "cairn-env-*"),
    ({"PMI_RANK": "-1"}, None, "cairn-env-*"),
    ({"PMI_RANK": 2**31}, None, "cairn-env-*"),
])
@pytest.mark.parametrize("launched", [True, False])
def test_rank_and_job_come_from_the_environment(cairn, variables, rank, directory, launched):
    command = ["env", "-i", "/bin/true"]
    if launched:
        cairn("run", "--", *command, env=variables)
    else:
        execute(command, cwd=cairn.folder, env={**variables, "LD_PRELOAD": cairn.runtime})
    profile, = cairn.folder.glob(directory)
    assert [process["rank"] for process in cairn.json(profile)["processes"]] == [rank, rank]


def test_ranks_behind_wrappers_find_their_common_parent(cairn, program):
    for rank in range(2):
        execute(["sh", "-c", '"$@"; true', "sh", cairn.binary, "run", "--",
                 program("jobs/ranks.c")],
                cwd=cairn.folder, env={"PMI_RANK": rank, "PMI_SIZE": 2})
    assert ranks_of(cairn.json(f"cairn-job-{os.getpid()}")) == [0, 1]


def test_ranks_that_run_in_turn_all_get_their_names_stored(cairn, program):
    solver = shutil.copy(program("jobs/ranks.c"), cairn.folder)
    for rank in range(4):
        run_ranks(cairn, [solver, 2], [rank])
    os.unlink(solver)
    assert_names_the_leak(cairn, "job", 2)


@pytest.mark.parametrize("second", [{"ranks": [1]}, {"ranks": [3], "size": 8},
                                    {"ranks": [3], "env": {"SLURM_JOB_ID": 5}}])
def test_a_second_job_is_refused(cairn, second):
    assert [status for status, _ in run_ranks(cairn, ["true"], range(3))] == [0, 0, 0]
    (status, error), = run_ranks(cairn, ["touch", "ran"], **second)
    assert status == 125 and "not empty" in error and not (cairn.folder / "ran").exists()
    assert "not empty" in cairn.run("true", output="job", status=125).stderr
    assert ranks_of(cairn.json("job")) == [0, 1, 2]


def test_a_job_is_refused_a_directory_of_other_files(cairn):
    cairn.run("true", output="job")
    assert [status for status, _ in run_ranks(cairn, ["true"])] == [125] * 4


def test_ranks_that_are_missing_killed_or_unlike_the_rest_are_named(cairn, program):
    solver = program("jobs/ranks.c")
    run_ranks(cairn, [solver, 2, 1], [0, 1, 2], size=8)
    run_ranks(cairn, [program("jobs/ranks.c", "-O0")], [4], size=8)
    run_ranks(cairn, [solver], [5], size=8, flags=["-q", "-e", "MEMLEAK", "-e", "IO"])
    merging = cairn("merge", "job", "-o", "job.cairn")
    for profile in "job", "job.cairn":
        report = cairn.json(profile)
        missing, killed, binaries, events = report["warnings"]
        assert "ranks 3, 6-7 of 8" in missing and "SIGKILL on rank 1" in killed
        assert "on ranks 0-2, 5; " in binaries and "on rank 4" in binaries
        assert "MEMLEAK,IO on rank 5" in events
        assert all(warning in merging.stderr for warning in report["warnings"])
        meshes = sum(map(mesh_bytes, [0, 1, 2, 4, 5]))
        assert report["totals"]["leaked_bytes"] == LEAK_BYTES + meshes
        assert report["marks"]["leaked_bytes"] == ["incomplete"]


@pytest.fixture
def network(cairn, program):
    """The environment in which ./nfs is a network file system, and ./local is not."""
    (cairn.folder / "local").mkdir()
    return {"LD_PRELOAD": program("jobs/network-mount.c", "-shared", "-fPIC"),
            "TMPDIR": cairn.folder / "local", "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_on_a_network_ranks_record_locally_and_move_their_files(cairn, program, network):
    script = f'echo "$CAIRN_OUTPUT" >&2; exec {program("jobs/ranks.c")} 3'
    for status, error in run_ranks(cairn, ["sh", "-c", script], output="nfs", env=network):
        assert status == 0 and error.startswith(str(cairn.folder / "local"))
    assert not list((cairn.folder / "local").iterdir())
    assert {path.suffix for path in (cairn.folder / "nfs").iterdir()} == {".cairn", ".names", ""}
    assert_names_the_leak(cairn, "nfs", 3)


def test_a_killed_launchers_local_files_are_read_or_named(cairn, program, network):
    run_ranks(cairn, [program("jobs/ranks.c")], [0], size=2, output="nfs", env=network)
    command = cairn.command("sh", "-c", "echo ready; exec sleep 600", output="nfs")
    with background(command, cwd=cairn.folder,
                    env={**network, "PMI_RANK": 1, "PMI_SIZE": 2}) as launcher:
        launcher.stdout.readline()
        wait_until(lambda: len(cairn.json("nfs")["processes"]) == 3)
        os.killpg(launcher.pid, signal.SIGKILL)
    assert ranks_of(cairn.json("nfs")) == [0, 1, 1]
    (cairn.folder / "local").rename(cairn.folder / "on-another-host")
    assert str(cairn.folder / "local") in cairn.json("nfs")["warnings"][0]


def test_a_local_directory_that_cannot_be_used_is_refused(cairn):
    run = cairn.run("true", env={"CAIRN_LOCAL_DIR": "absent"}, status=125)
    assert "CAIRN_LOCAL_DIR" in run.stderr and not run.profile.exists()


def test_a_job_and_a_lone_run_that_start_at_once_never_share(cairn):
    when_told = 'read -r _; exec "$@"'
    for attempt in range(20):
        command = ["sh", "-c", when_told, "sh", *cairn.command("true", output=f"run-{attempt}")]
        with contextlib.ExitStack() as stack:
            launchers = [stack.enter_context(background(
                command, cwd=cairn.folder, stdin=subprocess.PIPE,
                env={"PMI_RANK": rank, "PMI_SIZE": 2} if rank is not None else {}))
                for rank in (None, 0, 1)]
            for launcher in launchers[::-1] if attempt % 2 else launchers:
                launcher.stdin.close()
            assert [launcher.wait(60) for launcher in launchers] in ([0, 125, 125], [125, 0, 0])
        assert not (cairn.folder / f"run-{attempt}" / ".claim").exists()
