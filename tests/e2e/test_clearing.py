"""New blocks are cleared of the pointers that their memory held, and of nothing else."""
import pytest
from support import execute
from support.needs import allocator_env


@pytest.fixture(params=["c", "jemalloc", "tcmalloc_minimal", "mimalloc"])
def allocator(request):
    return allocator_env(request.param)


@pytest.mark.parametrize("flags", [[], ["--check"], ["--no-scan"]], ids=" ".join)
def test_a_block_its_tail_and_what_realloc_adds_are_cleared(cairn, program, allocator, flags):
    command = [program("leaks/recycled.c"), "stale"]
    assert int(execute(command, env=allocator).stdout) > 4000
    assert int(cairn.run(*command, flags=["--quiet", *flags], env=allocator).stdout) <= 2


def test_a_sampled_run_clears_nothing(cairn, program):
    command = [program("leaks/recycled.c"), "stale"]
    run = cairn.run(*command, flags=["--quiet", "-e", "MEMLEAK@1"])
    assert run.stdout == execute(command).stdout


@pytest.mark.parametrize("scene, env", [
    ("pattern", {"MALLOC_PERTURB_": "90"}), ("pattern_by_mallopt", {}),
    ("pattern", {"GLIBC_TUNABLES": "glibc.malloc.arena_max=2:glibc.malloc.perturb=90"}),
    ("pattern", {"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "junk:true"})])
def test_a_fill_pattern_stays(cairn, program, scene, env):
    command = [program("leaks/recycled.c"), scene]
    native = execute(command, env=env).stdout
    assert native.startswith("2001 2008") and native.endswith(" 56\n")
    assert cairn.run(*command, env=env).stdout == native


def test_realloc_keeps_all_that_was_granted(cairn, program, allocator):
    assert cairn.run(program("leaks/recycled.c"), "granted", env=allocator).stdout == "done\n"


def test_no_page_is_given_memory(cairn, program, allocator):
    command = [program("leaks/recycled.c"), "resident"]
    native, profiled = (sum(map(int, result.stdout.split())) for result in [
        execute(command, env=allocator), cairn.run(*command, env=allocator)])
    assert profiled <= native * 1.02  # the blocks lie a little differently


def test_a_freed_block_that_kept_its_guard_page_is_given_out_again(cairn, program, allocator):
    if execute([program("leaks/recycled.c"), "guarded"], env=allocator, status=None).returncode:
        pytest.skip("this allocator does not survive that by itself")
    assert cairn.run(program("leaks/recycled.c"), "guarded", env=allocator).stdout == "done\n"
