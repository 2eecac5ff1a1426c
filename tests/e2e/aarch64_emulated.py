"""The aarch64 runtime under qemu-user, which is quick enough for real programs and can pretend
to have large pages. pytest does not find this file by itself; tests/aarch64/check names it."""
import os
from pathlib import Path

import pytest
from support import ROOT, execute, raw, workloads
from test_libunwind import assert_same_stacks

SYSROOT = Path(os.environ["AARCH64_SYSROOT"])
SIGNED_RUNTIME = Path(os.environ["AARCH64_BUILD"]) / "lib" / "cairn" / "libcairn.so"
PLAIN_RUNTIME = Path(os.environ["AARCH64_BUILD"]) / "plain" / "lib" / "cairn" / "libcairn.so"
SCENES = ROOT / "tests" / "aarch64" / "scenes.c"
ORACLE = ("unwind/libunwind_oracle.c", "-shared", "-fPIC", "-fno-builtin")
UNSIGNED = "-mbranch-protection=none"


def emulate(command, folder, page_size, *preloads):
    settings = {"LD_PRELOAD": ":".join(map(str, preloads)), "CAIRN_OUTPUT": folder / "profile",
                "LD_LIBRARY_PATH": SYSROOT / "usr" / "lib" / "aarch64-linux-gnu",
                "ORACLE_DIR": folder}
    variables = (word for name, value in settings.items() for word in ("-E", f"{name}={value}"))
    result = execute(["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-p", page_size, "-L", SYSROOT,
                      *variables, *command], cwd=folder)
    assert result.stderr == ""
    image, = raw.read_images(folder / "profile")
    assert image.process.page_size == page_size
    return image


@pytest.mark.parametrize("name", ["sqlite", "lua"])
def test_every_stack_equals_libunwinds(program, tmp_path, name):
    path, *arguments = workloads.prepare(name, tmp_path, False)
    preloads = PLAIN_RUNTIME, program(*ORACLE, UNSIGNED, "-lunwind")
    image = emulate([SYSROOT / "usr" / "bin" / path, *arguments], tmp_path, 4096, *preloads)
    assert_same_stacks(image, tmp_path, preloads, SYSROOT)


@pytest.mark.parametrize("protection", ["standard", "pac-ret+leaf+b-key"])
def test_every_signed_stack_equals_libgccs(program, tmp_path, protection):
    preloads = SIGNED_RUNTIME, program(*ORACLE, "-DASK_LIBGCC")
    signed = program(SCENES, f"-mbranch-protection={protection}")
    image = emulate([signed, "paths"], tmp_path, 4096, *preloads)
    assert_same_stacks(image, tmp_path, preloads, SYSROOT)


@pytest.mark.parametrize("page_size", [16384, 65536])
def test_figures_are_exact_with_large_pages(cairn, program, page_size):
    emulate([program(SCENES), "tags"], cairn.folder, page_size, SIGNED_RUNTIME)
    totals = cairn.json("profile")["totals"]
    assert (totals["freed_bytes"], totals["freed_count"]) == (3 * 500500, 2000)


def test_frames_read_from_libc_s_code_agree_with_its_tables(program):
    arch = ROOT / "src/runtime/arch/aarch64"
    parts = [arch / "calls.c", arch / "epilogues.c", arch / "signal_return.S",
             ROOT / "src/runtime/unwind/cfi_find.c", ROOT / "src/runtime/unwind/cfi_run.c"]
    reader = program(SCENES.with_name("read_frames.c"), f"-I{ROOT}/src", f"-I{arch}", *parts)
    output = execute(["qemu-aarch64", "-cpu", "cortex-a57", "-L", SYSROOT, reader]).stdout
    for line, most_wrong in zip(output.splitlines(), (0.001, 0.01), strict=True):
        right, wrong, declined = map(int, line.split())
        assert right > 5000 and wrong <= most_wrong * right and declined < 0.1 * right
