"""Generated programs lose exactly the blocks that their generator says.

LEAK_SEEDS=1000 tries that many, and LEAK_SEEDS=17:18 one alone."""
import os
import re
import shlex

import pytest
from support import PROGRAMS, execute
from support.leak_programs import Program

# In the last, glibc's arena keeps the address of a chunk that has become part of a lost block.
SEEDS = (range(*map(int, os.environ["LEAK_SEEDS"].split(":"))) if "LEAK_SEEDS" in os.environ
         else [*range(24), 320])


def by_block(stacks):
    return {int(name[5:]): value for path, value in stacks.items()
            for name in path if re.fullmatch(r"make_\d+", name)}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_leak_is_missed_or_invented(cairn, seed):
    program = Program(seed)
    (cairn.folder / "generated.c").write_text(program.source())
    execute([*shlex.split(os.environ.get("CC", "cc")), "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}",
             "generated.c", "-o", "generated", *program.flags], cwd=cairn.folder)
    run = cairn.run("./generated")
    assert by_block(run.folded("lost_bytes")) == program.lost, program.allocator
    totals = run.json()["totals"]
    assert totals["lost_count"] == len(program.lost), program.allocator
    assert totals["lost_count"] - totals["indirect_count"] == program.directly_lost_count()
