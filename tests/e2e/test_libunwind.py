"""Every allocation's stack in real programs, frame by frame, against libunwind."""
import collections
import functools
import os
import struct

import pytest
from support import raw, workloads

HEADER = struct.Struct("<4Q8x")
SIZES = [False, pytest.param(True, marks=pytest.mark.slow)]
EXECUTABLE = ""  # as the loader names it


@functools.cache
def real_path(name, root):
    return name and os.path.realpath(f"{root}{name}" if os.path.exists(f"{root}{name}") else name)


def libunwind_stacks(file, ignored_modules, root):
    """{((module, return address), ...): [count, bytes]}, outermost frame first."""
    stacks = collections.defaultdict(lambda: [0, 0])
    with open(file, "rb") as records:
        while (header := HEADER.unpack(records.read(HEADER.size)))[0]:
            count, size, depth, text_size = header
            records.seek(8 * depth, os.SEEK_CUR)
            lines = records.read(text_size).rstrip(b"\0").decode().splitlines()
            frames = (line.rpartition(" ") for line in reversed(lines))
            sums = stacks[tuple((real_path(module, root), int(offset))
                                for module, _, offset in frames
                                if real_path(module, root) not in ignored_modules)]
            sums[0] += count
            sums[1] += size
    return stacks


def cairn_stacks(image, ignored_modules, root=""):
    modules = [EXECUTABLE if module.flags & raw.MODULE_EXECUTABLE
               else real_path(image.string(module.path), root) for module in image.modules]

    def place(frame):
        if frame.kind != raw.FRAME_CODE:
            return image.string(frame.name), 0
        return modules[frame.module], frame.address + (frame.flags & raw.FRAME_RETURN)

    stacks = collections.defaultdict(lambda: [0, 0])
    sizes = image.by_node("alloc_bytes")
    for node, count in image.by_node("alloc_count").items():
        places = map(place, image.path(node))
        sums = stacks[tuple(p for p in places if p[0] not in ignored_modules)]
        sums[0] += count
        sums[1] += sizes.get(node, 0)
    return stacks


def assert_same_stacks(image, oracle_folder, ignored_files, root=""):
    """An emulated program finds its loader and libraries under `root`."""
    ignored = {real_path(str(file), "") for file in ignored_files}
    expected = libunwind_stacks(oracle_folder / str(image.process.pid), ignored, root)
    found = cairn_stacks(image, ignored, root)

    allocations = sum(count for count, _ in expected.values())
    print(f"{allocations} allocations on {len(expected)} stacks")
    assert allocations > 10_000 and len(expected) > 50
    differences = [f"cairn {found.get(stack)}, libunwind {expected.get(stack)}: {stack}"
                   for stack in found.keys() | expected.keys()
                   if found.get(stack) != expected.get(stack)]
    if differences:
        pytest.fail(f"{len(differences)} stacks differ:\n" + "\n".join(differences[:5]))


@pytest.mark.parametrize("full", SIZES)
@pytest.mark.parametrize("name", workloads.RECIPES)
def test_every_stack_equals_libunwinds(cairn, program, tmp_path, name, full):
    oracle = program("unwind/libunwind_oracle.c", "-shared", "-fPIC", "-fno-builtin", "-lunwind")
    # The inner `env` adds the oracle, so that it stays out of the launcher.
    run = cairn.run("env", f"LD_PRELOAD={cairn.runtime}:{oracle}", f"ORACLE_DIR={tmp_path}",
                    *workloads.prepare(name, tmp_path, full), env=workloads.REPEATABLE, timeout=900)
    assert_same_stacks(raw.read_images(run.profile)[-1], tmp_path, [cairn.runtime, oracle])


@pytest.mark.parametrize("full", SIZES)
@pytest.mark.parametrize("name", workloads.RECIPES)
def test_under_one_stack_in_a_thousand_is_partial(cairn, tmp_path, name, full):
    run = cairn.run(*workloads.prepare(name, tmp_path, full), env=workloads.REPEATABLE)
    partial = total = 0
    for image in raw.read_images(run.profile):
        for stack, (count, _) in cairn_stacks(image, set()).items():
            total += count
            partial += count if stack[0][0] == "<partial unwind>" else 0
    print(f"{name}: {partial} of {total} stacks are partial")
    assert partial < total / 1000
