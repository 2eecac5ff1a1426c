"""Programs under a runtime built with CAIRN_VERIFY_STACK_CACHE, which aborts on a wrong hit."""
import os
import re
import shutil

import pytest
from support import BUILD_DIR, ROOT, Cairn, execute

SOURCE = "unwind/cached-stacks.c"


@pytest.fixture(scope="session")
def verifying_binary():
    """A copy of the command, in a tree whose runtime verifies. It is kept for the next run."""
    tree = BUILD_DIR / "verify-stack-cache"
    execute([ROOT / "scripts" / "configure", tree, "-DCAIRN_RUNTIME_ONLY=ON", "-DCAIRN_WERROR=ON",
             "-DCAIRN_VERIFY_STACK_CACHE=ON"])
    execute(["cmake", "--build", tree, "-j", os.cpu_count()], timeout=800)
    (tree / "bin").mkdir(exist_ok=True)
    return shutil.copy(BUILD_DIR / "bin" / "cairn", tree / "bin")


@pytest.fixture
def verifying(verifying_binary, tmp_path):
    return Cairn(verifying_binary, tmp_path)


def verified_hits(run):
    """The count, rounded down to a power of two."""
    counts = re.findall(r"(\d+) stack cache hits were right", run.report("--view", "log"))
    return max(map(int, counts), default=0)


@pytest.mark.parametrize("mode, least", [("paths", 32768), ("deep", 8192), ("threads", 262144),
                                         ("signals", 16384)])
def test_every_hit_is_what_a_full_walk_finds(verifying, program, mode, least):
    assert verified_hits(verifying.run(program(SOURCE), mode)) >= least


def test_hits_stay_right_while_time_is_sampled(verifying, program):
    run = verifying.run(program(SOURCE), "paths",
                        flags=("--quiet", "-e", "MEMLEAK", "-e", "REALTIME@500"))
    assert verified_hits(run) >= 32768


def test_hits_stay_right_when_plugins_take_turns_at_an_address(verifying, program):
    plugins = [program(SOURCE, "-shared", "-fPIC", f"-DPLUGIN={number}") for number in (1, 2)]
    assert verified_hits(verifying.run(program(SOURCE), "plugins", *plugins)) >= 16384


def test_the_usual_runtime_does_not_verify(cairn, program):
    assert verified_hits(cairn.run(program(SOURCE), "paths")) == 0
