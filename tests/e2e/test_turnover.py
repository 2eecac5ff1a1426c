"""A heap that replaces blocks from before an attach or a fork is judged by its net growth."""
import subprocess

import pytest
from support import background
from test_attach import attached, pytestmark  # noqa: F401

ROUNDS = 400
REPLACED = 10 * ROUNDS
SAMPLED = "MEMLEAK@8k"
SEED = {"CAIRN_SEED": "1"}
CULPRITS = {"steady": [], "realloc": [], "other-sizes": [], "half": ["put_value"],
            "small-leak": ["leak"], "large-leak": ["leak"]}


def replace_while_attached(cairn, binary, scene, event, rounds=ROUNDS):
    with background([binary, scene], stdin=subprocess.PIPE) as target:
        target.stdout.readline()
        with attached(cairn, target.pid, "profile", "-e", event, env=SEED) as tool:
            print(rounds, file=target.stdin, flush=True)
            target.stdout.readline()
    return cairn.json("profile"), tool.report


def growing(report):
    return [place["function"] for place in report["growth"]]


@pytest.mark.wall_clock
@pytest.mark.parametrize("scene", CULPRITS)
def test_only_net_growth_counts_after_an_attach(cairn, program, scene):
    report, _ = replace_while_attached(cairn, program("timeline/turnover.c"), scene, "MEMLEAK")
    assert growing(report) == CULPRITS[scene]


@pytest.mark.wall_clock
@pytest.mark.parametrize("scene", ["steady", "realloc", "half"])
def test_only_net_growth_counts_in_a_sampled_heap(cairn, program, scene):
    report, _ = replace_while_attached(cairn, program("timeline/turnover.c"), scene, SAMPLED)
    assert growing(report) == CULPRITS[scene]


@pytest.mark.parametrize("event", ["MEMLEAK", SAMPLED])
@pytest.mark.parametrize("flags, usable", [((), 1000 + 24), (("-ljemalloc",), 1024 + 16),
                                           (("-l:libtcmalloc_minimal.so.4",), 1024 + 16)])
def test_each_older_block_is_counted_once(cairn, program, event, flags, usable):
    report, text = replace_while_attached(cairn, program("timeline/turnover.c", *flags), "steady",
                                          event, 20)
    stats = report["stats"]
    assert (stats["older_frees"], stats["older_freed_bytes"]) == (2 * 200, 200 * usable)
    assert "older blocks freed" in text


@pytest.mark.wall_clock
@pytest.mark.parametrize("event", ["MEMLEAK", SAMPLED])
@pytest.mark.parametrize("scene", ["steady", "half"])
def test_only_net_growth_counts_in_a_forked_child(cairn, program, scene, event):
    report = cairn.run(program("timeline/turnover.c"), scene, "fork",
                       flags=["--quiet", "-e", event], input=f"{ROUNDS}\n", env=SEED).json()
    assert growing(report) == CULPRITS[scene]
    freed = REPLACED * (9 + (1000 if scene == "steady" else 500))
    assert report["stats"]["older_freed_bytes"] == pytest.approx(
        freed, rel=0.2 if event == SAMPLED else 0)
