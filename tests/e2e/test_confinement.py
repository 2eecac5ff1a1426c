"""Programs that restrict themselves, with seccomp or mlockall. The native run is the oracle."""
import os
import re

import pytest
from support import ROOT, execute

BARE = "+write,brk,mmap,munmap,getrandom,exit_group"
UNCOMMON = "mincore,perf_event_open,move_pages,get_mempolicy,process_vm_readv,ptrace"
SAMPLING = ("--quiet", "-e", "MEMLEAK", "-e", "REALTIME", "-e", "MEMCENTRIC", "-e", "IO")


def calls_of_the_runtime():
    text = "".join(file.read_text() for file in (ROOT / "src/runtime").rglob("*.[ch]"))
    names = set(re.findall(r"\bSYSCALL\((?!name\b)(\w+),", text))
    return sorted(names | {"clone", "exit", "restart_syscall", "rt_sigreturn", "sched_getaffinity"})


@pytest.fixture
def sandboxed(program):
    return program("core/sandboxed.c", "-lseccomp")


def assert_right_or_unknown(run, count=1024):
    assert run.stdout == "done\n"
    report = run.json()
    assert "incomplete" not in report["marks"].get("alloc_count", [])
    assert run.inclusive("work", "alloc_count") == count
    if "lost_bytes" in report["totals"]:
        assert report["totals"]["lost_bytes"] == 777
    else:
        assert "seccomp" in run.report()
    return report


@pytest.mark.parametrize("mode, flags", [("plain", ("--quiet",)), ("threads", ("--quiet",)),
                                         ("timed", SAMPLING)])
def test_no_single_forbidden_call_harms_the_program(cairn, sandboxed, mode, flags):
    tried = 0
    for call in calls_of_the_runtime():
        if execute([sandboxed, mode, call], status=None, cwd=cairn.folder).returncode == 0:
            print(call)
            report = assert_right_or_unknown(cairn.run(sandboxed, mode, call, flags=flags))
            assert report["totals"].get("real_time", 0) < 600e9
            tried += 1
    assert tried > 40


@pytest.mark.parametrize("mode, calls", [("plain", BARE), ("child", BARE), ("strict", "-"),
                                         ("threads", BARE + ",pause")])
def test_a_bare_allow_list_loses_no_allocation(cairn, sandboxed, mode, calls):
    run = cairn.run(sandboxed, mode, calls)
    assert run.stdout == "done\n"
    assert run.inclusive("work", "alloc_count") == 1024
    assert cairn("check", run.profile, status=2)


def test_samples_stop_where_their_signal_would_kill(cairn, sandboxed):
    run = cairn.run(sandboxed, "timed", BARE, flags=SAMPLING)
    assert "incomplete" in assert_right_or_unknown(run)["marks"]["real_time"]


def test_a_harmless_filter_costs_no_samples(cairn, sandboxed):
    run = cairn.run(sandboxed, "timed", "socket", flags=("--quiet", "-e", "CPUTIME@1ms"))
    assert "incomplete" not in run.json()["marks"]["cpu_time"]
    assert run.inclusive("compute", "cpu_time") > 0


def test_samples_do_not_start_under_such_a_filter(cairn, sandboxed):
    run = cairn.run(sandboxed, "exec", "rt_sigreturn", sandboxed, "timed", "socket", flags=SAMPLING)
    assert_right_or_unknown(run)


def test_what_outgrows_the_reserve_is_marked_and_explained(cairn, sandboxed):
    run = cairn.run(sandboxed, "large", BARE)
    report = run.json()
    assert "incomplete" in report["marks"]["alloc_count"]
    assert 10000 < run.inclusive("work", "alloc_count") < 1 << 17
    warnings = " ".join(run.stderr.split())
    assert "seccomp filter" in warnings and "ulimit" not in warnings


@pytest.mark.parametrize("mode", ["plain", "threads"])
def test_a_filter_that_allows_the_scan_gets_a_verdict(cairn, sandboxed, mode):
    assert "lost_bytes" in assert_right_or_unknown(cairn.run(sandboxed, mode, "socket"))["totals"]


def test_one_threads_filter_costs_the_others_nothing(cairn, sandboxed):
    run = cairn.run(sandboxed, "one-thread", "mremap,prlimit64,openat")
    assert "lost_bytes" in assert_right_or_unknown(run, 1 << 16)["totals"]


def test_a_filter_for_all_threads_catches_none_in_a_call(cairn, sandboxed):
    for _ in range(10):
        assert cairn.run(sandboxed, "racing", "rt_sigprocmask,mremap,prlimit64").stdout == "done\n"


def test_a_vfork_childs_filter_is_not_its_parents(cairn, sandboxed):
    run = cairn.run(sandboxed, "after-vfork", "openat,getpid")
    assert "lost_bytes" in assert_right_or_unknown(run)["totals"]


@pytest.mark.parametrize("flags", [("--quiet",), SAMPLING])
@pytest.mark.parametrize("mode, calls", [("plain", BARE), ("strict", "-")])
def test_a_filter_from_a_library_that_binds_deeply(cairn, program, mode, calls, flags):
    library = program("core/sandboxed.c", "-shared", "-fPIC", "-lseccomp")
    run = cairn.run(program("hooks/binds-deeply.c"), library, mode, calls, flags=flags)
    assert run.stdout == "done\n"
    assert run.inclusive("work", "alloc_count") == 1024


def test_a_filter_through_the_c_librarys_own_handle(cairn, program):
    by_handle = program("hooks/binds-deeply.c", "-c", "-DBY_HANDLE")
    binary = program("core/sandboxed.c", "-Wl,--wrap=prctl", by_handle, "-lseccomp")
    run = cairn.run(binary, "strict", "-")
    assert run.stdout == "done\n"
    assert run.inclusive("work", "alloc_count") == 1024


def test_a_wrapper_that_looks_up_the_next_function_late_gets_libcs(cairn, program):
    wrapper = program("hooks/binds-deeply.c", "-shared", "-fPIC", "-DWRAPPER")
    library = program("core/sandboxed.c", "-shared", "-fPIC", "-lseccomp")
    run = cairn.run(program("hooks/binds-deeply.c", "-Wl,--no-as-needed", wrapper), library, "free",
                    "-")
    assert run.stdout == "done\n"


def test_system_undoes_no_other_threads_setenv(cairn, sandboxed):
    assert cairn.run(sandboxed, "setenv", "socket").stdout == "new 0\n"


def test_a_filter_is_obeyed_after_exec(cairn, sandboxed):
    run = cairn.run(sandboxed, "exec", "uname,getppid,rt_sigprocmask", "/usr/bin/env", "-i",
                    sandboxed, "exec", "mincore,flock,getrusage", sandboxed, "free", "-")
    assert_right_or_unknown(run)


def test_a_child_that_cannot_record_is_reported(cairn, sandboxed):
    run = cairn.run(sandboxed, "exec", "ftruncate,fallocate", sandboxed, "free", "-")
    assert run.stdout == "done\n"
    assert "incomplete" in run.json()["marks"]["alloc_count"]


@pytest.mark.parametrize("flags", [("--quiet",), SAMPLING])
def test_a_services_filter_under_the_launcher(cairn, sandboxed, flags):
    command = cairn.command(sandboxed, "free", "-", output="profile", flags=flags)
    no_ptrace = {"ASAN_OPTIONS": "detect_leaks=0"}  # a sanitized launcher would need it at exit
    run = execute([sandboxed, "exec", UNCOMMON, *command], cwd=cairn.folder, env=no_ptrace)
    assert run.stdout == "done\n"
    assert cairn.json("profile")["totals"]["lost_bytes"] == 777


def test_a_services_filter_with_no_launcher(cairn, sandboxed):
    preloaded = ["/usr/bin/env", f"LD_PRELOAD={cairn.runtime}", "CAIRN_OUTPUT=profile",
                 "CAIRN_EVENTS=MEMLEAK,CPUTIME,MEMCENTRIC", sandboxed, "free", "-"]
    assert execute([sandboxed, "exec", UNCOMMON, *preloaded], cwd=cairn.folder).stdout == "done\n"
    assert cairn.json("profile", "--function", "work")["totals"]["alloc_count"] == 1024


def with_lock_limit(mib):
    unprivileged = ["setpriv", "--bounding-set", "-ipc_lock", "--inh-caps", "-ipc_lock"]
    return ["prlimit", f"--memlock={mib << 20}", *(unprivileged if os.geteuid() == 0 else [])]


@pytest.mark.parametrize("call", ["seccomp", "mlockall", "both"])
def test_a_library_can_restrict_the_program_before_cairn_starts(cairn, program, call):
    library = program("core/restricts-early.c", "-shared", "-fPIC", "-DLIBRARY")
    binary = program("core/restricts-early.c", "-Wl,--no-as-needed", library)
    command = [*with_lock_limit(8), binary, call]
    assert cairn.run(*command).stdout == execute(command).stdout


# MCL_CURRENT is 1, MCL_FUTURE 2 and MCL_ONFAULT 4; with a plus, the call is made by syscall().
@pytest.mark.parametrize("limit_mib", [1, 8])
@pytest.mark.parametrize("calls", ["1", "2", "3", "+3", "5", "7", "3 1", "4", "9"])
def test_mlockall_does_what_it_does_natively(cairn, program, calls, limit_mib):
    command = [*with_lock_limit(limit_mib), program("core/locks-memory.c"), *calls.split()]
    *native, native_pieces = execute(command).stdout.splitlines()
    run = cairn.run(*command)
    *profiled, pieces = run.stdout.splitlines()
    assert profiled == native
    assert abs(int(pieces) - int(native_pieces)) <= 1
    assert run.inclusive("follow_path", "alloc_count") == 1 << 14
