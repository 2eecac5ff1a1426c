"""The split of resident memory, and pinned memory, against the kernel's figures and malloc_trim."""
import json
import os
import signal

import pytest
from support import background, execute, wait_until

MIB = 1 << 20
MEMCENTRIC = ("--quiet", "-e", "MEMCENTRIC")
SCATTERED = (50_000, 3976, 100)  # 190 MiB of buffers between the nodes, and 100 MiB mapped
FREED = 50_000 * 3984


def facts(run):
    return {key: int(value) for key, value in map(str.split, run.stdout.splitlines())}


def explained(split):
    assert sum(split["parts"].values()) + split["remainder"] == split["total"]
    return 1 - abs(split["remainder"]) / split["total"]


def test_scattered_nodes_and_a_mapping_are_both_named(cairn, program):
    run = cairn.run(program("resident/scattered.c"), *SCATTERED, flags=MEMCENTRIC)
    assert run.inclusive("index_node", "pinned_bytes") == pytest.approx(FREED, rel=0.001)
    assert run.inclusive("map_cache", "mapped_resident_bytes") == 100 * MIB
    report = run.json()
    peak, end = report["resident"]["peak"], report["resident"]["end"]
    assert end["total"] == pytest.approx(facts(run)["resident"], abs=MIB)
    assert end["parts"]["live_heap"] == pytest.approx(50_000 * 32, abs=64 << 10)
    assert peak["parts"]["live_heap"] == pytest.approx(FREED, rel=0.02)
    assert explained(end) > 0.99 and explained(peak) > 0.95 and not peak["estimated"]
    assert [f["function"] for f in report["findings"] if f["kind"] == "PINNED"] == ["index_node"]
    view = run.report("--view", "resident")
    assert "index_node" in view and "map_cache" in view and "malloc_trim could not" in view


@pytest.mark.parametrize("gap", [3000, 10_000, 100_000])
def test_trimmable_memory_is_what_malloc_trim_returns(cairn, program, gap):
    words = [program("resident/scattered.c"), 30 * MIB // gap, gap, 0]
    returned = facts(execute([*words, "trim"]))["trimmed"]
    run = cairn.run(*words, flags=MEMCENTRIC)
    free = run.json()["resident"]["end"]["free"]
    assert free["trimmable"] == pytest.approx(returned, abs=MIB / 3)
    assert run.inclusive("index_node", "pinned_bytes") == pytest.approx(30 * MIB, rel=0.02)
    assert run.inclusive("index_node", "trimmable_bytes") == pytest.approx(returned, abs=MIB / 3)
    assert cairn.run(*words, "trim", flags=MEMCENTRIC).json()["totals"]["pinned_bytes"] \
        == pytest.approx(30 * MIB - returned, abs=MIB / 2)


def test_a_default_run_splits_the_end_and_points_to_the_view(cairn, program):
    run = cairn.run(program("resident/scattered.c"), *SCATTERED, flags=())
    assert "--view resident" in run.stderr
    resident = run.json()["resident"]
    assert resident["end"]["parts"]["allocator"] == pytest.approx(FREED, rel=0.01)
    assert resident["end"]["parts"]["mappings"] == pytest.approx(100 * MIB, rel=0.01)
    assert resident["peak"]["estimated"]
    assert "-e MEMCENTRIC" in run.report("--view", "resident")


def test_a_heap_that_explains_the_resident_size_gets_no_pointer(cairn, program):
    assert "--view resident" not in cairn.run(program("touch/touches.c"), "many", flags=()).stderr


@pytest.mark.parametrize("flags", [("--quiet",), MEMCENTRIC])
@pytest.mark.parametrize("scene", ["many", "advised"])
def test_a_large_block_is_live_heap_as_far_as_it_is_touched(cairn, program, flags, scene):
    end = cairn.run(program("touch/touches.c"), scene, flags=flags).json()["resident"]["end"]
    assert end["parts"]["live_heap"] == pytest.approx(19000 * os.sysconf("SC_PAGESIZE"), rel=0.001)


def test_a_running_process_is_split_from_outside(cairn, program):
    def split():
        report = cairn("report", "out", "--json", status=None).stdout
        end = report and json.loads(report)["resident"]["end"]
        return end and end["total"] == pytest.approx(kernels, rel=0.04) and end

    command = cairn.command(program("resident/scattered.c"), *SCATTERED, "wait", output="out")
    with background(command, cwd=cairn.folder) as launcher:
        kernels = int(launcher.stdout.readline().split()[1])
        end = wait_until(split)
    assert end["estimated"]
    assert end["parts"]["allocator"] == pytest.approx(FREED, rel=0.02)
    assert end["parts"]["mappings"] == pytest.approx(100 * MIB, rel=0.15)


@pytest.mark.parametrize("flags", [("--quiet",), MEMCENTRIC])
@pytest.mark.parametrize("kind", ["memfd", "sysv"])
def test_shared_memory_is_the_programs_mapping_from_inside(cairn, program, kind, flags):
    run = cairn.run(program("resident/shared-memory.c"), kind, flags=flags)
    assert run.json()["resident"]["end"]["parts"]["mappings"] == pytest.approx(32 * MIB, abs=MIB)


@pytest.mark.parametrize("kind", ["memfd", "sysv"])
def test_shared_memory_is_the_programs_mapping_from_outside(cairn, program, kind):
    def split():
        report = cairn("report", "out", "--json", status=None).stdout
        end = report and json.loads(report)["resident"]["end"]
        return end and end["total"] > 32 * MIB and end

    command = cairn.command(program("resident/shared-memory.c"), kind, "wait", output="out")
    with background(command, cwd=cairn.folder) as launcher:
        pid = int(launcher.stdout.readline())
        wait_until(split)
        os.kill(pid, signal.SIGKILL)
        launcher.wait()
    end = split()
    assert end["estimated"]
    assert end["parts"]["mappings"] == pytest.approx(end["total"], abs=5 * MIB)


def test_a_killed_process_keeps_its_last_breakdown_marked(cairn, program):
    run = cairn.run(program("resident/scattered.c"), 5000, 3976, 0, "kill", flags=MEMCENTRIC,
                    status=-signal.SIGKILL)
    assert run.inclusive("index_node", "pinned_bytes") == pytest.approx(FREED / 10, rel=0.01)
    assert run.json()["marks"]["pinned_bytes"] == ["incomplete"]
    assert "last seen" in run.report("--view", "resident")


def test_pinned_memory_is_unknown_when_the_heap_is_sampled(cairn, program):
    run = cairn.run(program("resident/scattered.c"), 5000, 3976, 0,
                    flags=(*MEMCENTRIC, "-e", "MEMLEAK@64k"))
    report = run.json()
    assert "pinned_bytes" not in report["totals"] and report["resident"]["end"]["estimated"]


def test_python_is_explained(cairn):
    script = ("rows = [{'n': n, 'text': str(n) * (n % 300)} for n in range(60_000)]\n"
              "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])")
    run = cairn.run("/usr/bin/python3", "-c", script, flags=MEMCENTRIC)
    resident = run.json()["resident"]
    assert resident["peak"]["total"] == pytest.approx(int(run.stdout) * 1024, rel=0.05)
    assert explained(resident["peak"]) > 0.9 and explained(resident["end"]) > 0.9


def test_redis_is_explained(cairn, tmp_path):
    def ask(*words):
        return execute(["redis-cli", "-s", "socket", *words], status=None, cwd=tmp_path).stdout

    server = ["redis-server", "--port", 0, "--unixsocket", "socket", "--save", ""]
    with background(cairn.command(*server, output="out", flags=MEMCENTRIC), cwd=tmp_path) as child:
        wait_until(lambda: "PONG" in ask("ping"))
        ask("eval", "for n = 1, 100000 do redis.call('set', n, string.rep('x', 300)) end", 0)
        own = dict(line.split(":") for line in ask("info", "memory").split() if ":" in line)
        ask("shutdown", "nosave")
        assert child.wait(120) == 0
    resident = cairn.json("out")["resident"]
    assert explained(resident["peak"]) > 0.9 and explained(resident["end"]) > 0.9
    live = resident["end"]["parts"]["live_heap"]
    assert live == pytest.approx(int(own["used_memory"]), rel=0.15)  # redis counts rounded sizes
