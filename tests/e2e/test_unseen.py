"""Allocators whose blocks pass no hook, and GLib's slices."""
import ctypes
import os
import re
import shlex
import signal

import pytest
from support import PROGRAMS, execute
from support.needs import need

SHARED = ("-shared", "-fPIC")
STATIC_JEMALLOC = "libjemalloc_pic.a"
GLIB = ("-Wl,--no-as-needed", "-l:libgobject-2.0.so.0", "-l:libglib-2.0.so.0")


def installed(name):
    """The path of a library that the compiler finds."""
    path = execute([*shlex.split(os.environ.get("CC", "cc")), f"-print-file-name={name}"]).stdout
    return path.strip() if os.path.isabs(path) else pytest.skip(f"{name} is not installed")


def warnings(run):
    return [text for text in run.json()["warnings"] if "cairn cannot see" in text]


def assert_unseen(cairn, run, module, allocator):
    found = warnings(run)
    assert len(found) == 1 and found[0].startswith(module) and allocator in found[0]
    assert "incomplete" in run.json()["marks"]["alloc_bytes"]
    assert "Every byte was freed" not in run.report()
    cairn("check", run.profile, status=2)
    cairn("check", run.profile, "--max", "peak_bytes=1G", status=2)


def assert_passes(cairn, run):
    assert warnings(run) == [] and "alloc_bytes" not in run.json()["marks"]
    cairn("check", run.profile)


@pytest.fixture
def host(program):
    return program("heap/unseen-host.c", "-ldl")


@pytest.fixture
def engine(program):
    """A stripped library with jemalloc hidden in it."""
    return program("heap/unseen-engine.c", *SHARED, "-s", installed(STATIC_JEMALLOC), "-lm",
                   "-Wl,--exclude-libs,ALL")


def test_prefixed_jemalloc_in_a_stripped_program(cairn, program):
    names = "malloc calloc realloc free posix_memalign aligned_alloc memalign valloc".split()
    execute(["objcopy", *(f"--redefine-sym={name}=own_{name}" for name in names),
             installed(STATIC_JEMALLOC), cairn.folder / "prefixed.a"])
    binary = program("heap/unseen-host.c", "-DLINKED=own_malloc", cairn.folder / "prefixed.a", "-s",
                     "-lm", "-ldl")
    assert_unseen(cairn, cairn.run(binary, "", "", ""), "unseen-host", "jemalloc")


def test_jemalloc_hidden_in_a_linked_library(cairn, program, engine):
    binary = program("heap/unseen-host.c", "-DLINKED=engine_allocate", engine, "-ldl")
    assert_unseen(cairn, cairn.run(binary, "", "", ""), engine.name, "jemalloc")


@pytest.mark.parametrize("how, ending", [("lazy", "close"), ("deep", ""), ("lazy", "kill")])
@pytest.mark.parametrize("library, function, allocator", [
    (None, "engine_allocate", "jemalloc"),
    ("libtcmalloc_minimal.so.4", "tc_malloc", "tcmalloc"),
    ("libmimalloc.so", "mi_malloc", "mimalloc")])
def test_an_allocator_that_is_opened_late(cairn, host, engine, library, function, allocator, how,
                                          ending):
    path = installed(library) if library else engine
    command = [host, how, path, function, ending]
    env = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=16384"}  # for jemalloc
    native = execute(command, env=env, status=None)
    if native.stdout != "done\n" or native.returncode not in (0, -signal.SIGKILL):
        pytest.skip(f"this {allocator} cannot be used in this way")
    run = cairn.run(*command, env=env, status=native.returncode)
    assert run.stdout == native.stdout
    assert_unseen(cairn, run, os.path.basename(path), allocator)


def test_a_forked_child_is_marked_too(cairn, program, engine):
    binary = program("heap/unseen-host.c", "-DLINKED=engine_allocate", engine, "-ldl")
    run = cairn.run(binary, "", "", "", "fork")
    processes = run.json()["processes"]
    assert len(processes) == 2
    for process in processes:
        cairn("check", run.profile, "--process", process["pid"], status=2)


def test_mimalloc_that_is_never_called_passes(cairn, host):
    assert_passes(cairn, cairn.run(host, "lazy", installed("libmimalloc.so"), "-"))


@pytest.mark.parametrize("library",
                         ["libjemalloc.so", "libtcmalloc_minimal.so.4", "libmimalloc.so"])
def test_the_allocator_that_supplies_malloc_is_seen(cairn, host, library):
    path = installed(library)
    run = cairn.run(host, "lazy", path, "malloc", env={"LD_PRELOAD": path})
    assert warnings(run) == [] and "alloc_bytes" not in run.json()["marks"]


def test_mentioning_allocators_is_no_use_of_them(cairn, program):
    binary = program("heap/unseen-mentions.c")
    run = cairn.run(binary, env={"G_SLICE": None})
    assert run.stdout == execute([binary], env={"G_SLICE": None}).stdout
    assert_passes(cairn, run)


def test_only_a_new_namespace_is_unseen(cairn, program, host):
    library = program("heap/unseen-engine.c", *SHARED)
    run = cairn.run(host, "namespace", library, "engine_allocate")
    assert_unseen(cairn, run, library.name, "dlmopen")
    assert_passes(cairn, cairn.run(host, "base", library, "-"))
    assert_passes(cairn, cairn.run(host, "namespace", cairn.folder / "missing.so", "-"))


def build_rust(cairn, flags):
    need("rustc")
    execute(["rustc", "--edition=2021", *flags.split(), PROGRAMS / "heap/global-allocator.rs",
             "-o", cairn.folder / "subject"])
    return cairn.folder / "subject"


@pytest.mark.parametrize("flags, is_seen", [
    ("--cfg=pages -O -Clto -Cpanic=abort -Cstrip=symbols", False),
    ("--cfg=bump", False),
    ("--cfg=counting -O", True),
    ("--cfg=idle -O", True)])
def test_a_rust_program(cairn, flags, is_seen):
    run = cairn.run(build_rust(cairn, flags))
    if is_seen:
        assert_passes(cairn, run)
    else:
        assert_unseen(cairn, run, "subject", "Rust global allocator")


@pytest.mark.parametrize("allocator", ["pages", "counting", "default"])
def test_a_rust_library(cairn, host, allocator):
    library = build_rust(cairn, f"--cfg={allocator} -O --crate-type=cdylib -Cstrip=symbols")
    for ending in ("", "close"):
        run = cairn.run(host, "lazy", library, "work", ending)
        if allocator == "pages":
            assert_unseen(cairn, run, "subject", "Rust global allocator")
        else:
            assert warnings(run) == []


@pytest.fixture
def glib_user(program):
    installed("libgobject-2.0.so.0")
    return program("heap/glib-leaks.c", *SHARED, *GLIB)


@pytest.mark.parametrize("how", ["linked", "lazy", "deep"])
def test_glib_objects_are_lost_as_under_memcheck(cairn, program, host, glib_user, how):
    if how == "linked":
        host = program("heap/unseen-host.c", "-DLINKED=work", glib_user, "-ldl")
    command = [host, how, glib_user, "work"]
    run = cairn.run(*command, env={"G_SLICE": None})
    assert run.inclusive("keep_list", "lost_bytes") == 0
    for function, item_size in [("list", 77), ("table", 88), ("array", 99), ("object", 111)]:
        assert run.inclusive(f"drop_{function}", "lost_bytes") > 100 * item_size
    if how == "linked":
        need("valgrind")
        summary = execute(["valgrind", *command], env={"G_SLICE": None}).stderr
        blocks = re.findall(r"(?:definitely|indirectly) lost: \S+ bytes in (\S+)", summary)
        assert run.json()["totals"]["lost_count"] == sum(int(n.replace(",", "")) for n in blocks)


@pytest.mark.parametrize("event, setting", [("MEMLEAK", ""), ("MEMLEAK@1", None)])
def test_glib_keeps_its_slices_if_told_to_or_sampled(cairn, host, glib_user, event, setting):
    glib = ctypes.CDLL(installed("libglib-2.0.so.0"))
    if ctypes.c_uint.in_dll(glib, "glib_minor_version").value >= 76:
        pytest.skip("this GLib has no slices")
    run = cairn.run(host, "lazy", glib_user, "work", flags=["--quiet", "-e", event],
                    env={"G_SLICE": setting})
    assert run.inclusive("drop_list", "alloc_count") < 150  # 200 if each node is a block
