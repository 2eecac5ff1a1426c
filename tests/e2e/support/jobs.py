"""Jobs under a real job launcher, or with the ranks' variables set by hand."""
import contextlib
import re

from .commands import PROGRAMS, background, execute
from .needs import need

LEAK_BYTES = 50 * 100000
LEAK_LINE = next(number for number, line
                 in enumerate((PROGRAMS / "jobs/ranks.c").read_text().splitlines(), 1)
                 if "/* the leak */" in line)

# Shared memory between the ranks, and loopback for the launcher's own traffic.
MPI_ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
                   "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_pml": "ob1",
                   "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
                   "OMPI_MCA_mpi_yield_when_idle": 1, "UCX_TLS": "self,sm"}
LAUNCHERS = {"mpich": ["mpirun.mpich", "-hosts", "127.0.0.1", "-iface", "lo"],
             "openmpi": ["mpirun.openmpi"]}


def mpirun(cairn, flavour, ranks, *command, **options):
    need(LAUNCHERS[flavour][0])
    # The MPI libraries leak, from plugins that are gone by the time a sanitized build looks.
    return execute([*LAUNCHERS[flavour], "-n", ranks, *command], cwd=cairn.folder,
                   env={**MPI_ENVIRONMENT, "ASAN_OPTIONS": "detect_leaks=0"}, **options)


def mesh_bytes(rank):
    return 4096 + 16 * rank


def run_ranks(cairn, command, ranks=range(4), size=4, output="job", flags=("--quiet",), env=None):
    """Start all the ranks at once. Returns each one's status and standard error."""
    words = [cairn.binary, "run", *flags, *(["-o", output] if output else []), "--", *command]
    with contextlib.ExitStack() as stack:
        children = [stack.enter_context(background(
            words, cwd=cairn.folder, env={"PMI_RANK": rank, "PMI_SIZE": size, **(env or {})}))
            for rank in ranks]
        errors = [child.communicate(timeout=120)[1] for child in children]
        return [(child.returncode, error) for child, error in zip(children, errors)]


def assert_names_the_leak(cairn, profile, rank):
    view = cairn("report", profile, "--view", "imbalance", env={"COLUMNS": 200}).stdout
    first_row = view.split("call path\n")[1].splitlines()[0]
    assert re.search(rf"4\.8 MiB +rank {rank} .*log_residual ranks\.c:{LEAK_LINE} < main",
                     first_row), view
