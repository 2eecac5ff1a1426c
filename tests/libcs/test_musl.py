"""musl programs under a glibc cairn: events other than the default, and runs that mix the two."""
import shutil
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from support import BUILD_DIR, PROGRAMS, ROOT, Cairn, execute, inclusive  # noqa: E402
from test_lifetimes import assert_exact  # noqa: E402

MS = 1_000_000


@pytest.fixture
def cairn(tmp_path):
    return Cairn(BUILD_DIR / "bin" / "cairn", tmp_path)


@pytest.fixture
def cairn_without_musl(cairn):
    copy = Cairn(cairn.folder / "bin" / "cairn", cairn.folder)
    for source, target in (cairn.binary, copy.binary), (cairn.runtime, copy.runtime):
        target.parent.mkdir(parents=True)
        shutil.copy(source, target)
    return copy


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guests")
    commands = {"musl": ["musl-gcc"], "glibc": ["cc"],
                "wrapper": ["musl-gcc", "-DWRAPPER", "-shared", "-fPIC"]}
    for name, compiler in commands.items():
        execute([*compiler, "-O2", "-g", "-D_GNU_SOURCE", f"-I{PROGRAMS}/common",
                 HERE / "musl_guest.c", "-o", folder / name])
    return {name: folder / name for name in commands}


def with_event(event):
    return ["--quiet", "-e", event]


@pytest.mark.parametrize("first, second", [("musl", "glibc"), ("glibc", "musl")])
def test_each_program_gets_the_runtime_for_its_library(cairn, built, first, second):
    run = cairn.run(built[first], "exec", built[second], "exec", built[first], "exec",
                    built[first], "system", f"env -i {built[second]} plain")
    assert (run.inclusive("in_guest", "leaked_bytes"), run.stderr) == (5 * 77, "")


def test_lifetimes_and_their_frees_are_exact(cairn):
    execute(["musl-gcc", "-O2", "-g", PROGRAMS / "lifetimes/timed.c", "-o", cairn.folder / "timed"])
    assert_exact(cairn.run("./timed", "1000", "cache", "threads"))


def test_the_loader_can_be_run_as_a_command(cairn, built):
    command = ["/lib/ld-musl-x86_64.so.1", built["musl"], "plain"]
    for start in [], ["env"]:
        assert cairn.run(*start, *command).inclusive("in_guest", "leaked_bytes") == 77


def test_a_missing_runtime_is_named_with_the_remedy(cairn_without_musl, built):
    refusal = cairn_without_musl.run(built["musl"], "plain", status=125)
    assert "uses musl" in refusal.stderr and "make musl" in refusal.stderr


def test_a_child_with_no_runtime_runs_unprofiled(cairn_without_musl, built):
    run = cairn_without_musl.run(built["glibc"], "exec", built["musl"], "return", status=3)
    assert run.json()["stats"]["children_unloadable"] == 1
    assert "make musl" in " ".join(run.stderr.split())


def test_another_preloaded_malloc_still_sees_every_call(cairn, built):
    run = cairn.run("env", f"LD_PRELOAD={built['wrapper']}", built["musl"], "wrapped")
    assert (run.stdout, run.inclusive("in_guest", "leaked_bytes")) == ("1\n", 77)


@pytest.mark.parametrize("way, status", [("return", 3), ("exit", 4), ("errx", 5),
                                         ("quick_exit", 6), ("pthread_exit", 0)])
def test_every_way_out_records_its_status_and_leaks(cairn, built, way, status):
    """As a grandchild, whose status the launcher cannot see for itself."""
    run = cairn.run("sh", "-c", f"{built['musl']} {way}; true")
    ends = {process["command"]: (process["end"], process["exit_status"])
            for process in run.json()["processes"]}
    assert ends[f"{built['musl']} {way}"] == ("exit", status)
    lost, reachable = (run.inclusive("in_guest", f"{kind}_bytes") for kind in ("lost", "reachable"))
    assert lost + reachable == 77
    assert lost == 77 or way == "pthread_exit"  # whose frames, with their gaps, stay on the stack


def test_sampling_gives_each_call_one_chance(cairn, built):
    run = cairn.run(built["musl"], "churn", flags=with_event("MEMLEAK@16K"))
    for function in "by_calloc", "by_memalign":
        assert run.inclusive(function, "alloc_bytes") == pytest.approx(200e6, rel=0.1)


def test_calloc_leaves_a_fresh_mapping_untouched(cairn, built):
    assert int(cairn.run(built["musl"], "huge").stdout) < 400  # even huge pages would take 512


def test_samples_anywhere_in_the_library_reach_main(cairn, built):
    run = cairn.run(built["musl"], "busy", flags=with_event("CPUTIME"))
    stacks = run.folded("cpu_time")
    whole = {path: time for path, time in stacks.items() if "main" in path}
    assert inclusive(whole, "busy_in_libc") > 900 * MS
    assert inclusive(stacks, "qsort_r") + inclusive(stacks, "qsort") > 0
    assert inclusive(stacks, "<partial unwind>") + inclusive(stacks, "<stack scan>") < 20 * MS


def test_a_timer_thread_takes_no_sample_for_a_tick(cairn, built):
    assert cairn.run(built["musl"], "tick", flags=with_event("MEMLEAK,CPUTIME")).stdout == "1\n"


def test_waits_and_transfers_are_seen(cairn, built):
    run = cairn.run(built["musl"], "io", flags=with_event("REALTIME,IO"))
    assert run.inclusive("writes_and_naps", "written_bytes") == 5000
    assert run.inclusive("writes_and_naps", "real_time") >= 195 * MS


def test_derived_rules_agree_with_a_compiler_s_tables(tmp_path):
    """The oracle is a library that has tables: zlib, which libelf needs."""
    runtime = ROOT / "src" / "runtime"
    sources = ["unwind/os/musl/ways_out.c", "arch/x86_64/instructions.c", "arch/x86_64/calls.c",
               "unwind/cfi_find.c", "unwind/cfi_run.c"]
    execute(["cc", "-O2", "-D_GNU_SOURCE", f"-I{runtime.parent}", f"-I{runtime}/arch/x86_64",
             f"-I{ROOT}/include", f"-I{PROGRAMS}/common", HERE / "rules-oracle.c",
             *(runtime / source for source in sources), "-o", tmp_path / "oracle", "-ldl"])
    for line in execute([tmp_path / "oracle", "libz.so.1"]).stdout.splitlines():
        right, wrong, none = map(int, line.split())
        assert right > 300 and wrong <= right / 1000 and none < right / 20


def test_pages_and_mappings_are_seen(cairn, built):
    run = cairn.run(built["musl"], "pages", flags=with_event("MEMLEAK,MEMCENTRIC,MMAP"))
    assert run.inclusive("uses_pages", "mapped_bytes") == 1 << 20
    assert run.inclusive("uses_pages", "untouched_bytes") > 4 << 20
