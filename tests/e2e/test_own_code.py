"""Third-party code is folded into the user's line; --own says what is the user's."""
import json
import re
import shutil
from pathlib import Path

import pytest
from support import PROGRAMS, execute

SOURCES = PROGRAMS / "folding"
REGISTRY = ".cargo/registry/src/index.crates.io-1949cf8c6b5b557f"
WIDE = {"COLUMNS": 400}


def line(name, mark):
    """"name:N" for the line that ends in this comment."""
    lines = (SOURCES / name).read_text().splitlines()
    number, = (n for n, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))
    return f"{name}:{number}"


def rows(run, *flags, metric="alloc_count", view="sites", **options):
    """The labels of a view's rows."""
    report = run.report("-v", view, "-m", metric, "-n", "1000", *flags, env=WIDE, **options)
    labels = [re.split(r" {2,}", row.strip())[-1] for row in report.splitlines() if "%  " in row]
    return [label for label in labels if label != "in all"]


def places(run, *flags, **options):
    """The file and line of each row, or else its function."""
    heads = [re.split(r" \[| < ", label)[0] for label in rows(run, *flags, **options)]
    return {head.split()[-1].rsplit("/")[-1] for head in heads}


def finding_files(run, *flags):
    return {Path(finding["file"] or "").name for finding in run.json(*flags)["findings"]}


def compile_c(folder, output, text, *flags):
    (folder / output).parent.mkdir(parents=True, exist_ok=True)
    execute(["cc", "-g", "-xc", "-", "-xnone", "-o", output, *flags], input=text, cwd=folder)
    return folder / output


def allocating(name, path, body=""):
    """A C function that says it is in the file `path`, and allocates."""
    return (f"#line 1 {json.dumps(str(path))}\nvoid *malloc(unsigned long); "
            f"int {name}(void) {{ void *volatile block = malloc(100); {body} return !block; }}\n")


def calling(*names, path="/home/ann/app/main.c"):
    return ("".join(f"int {name}(void);" for name in names) + "\n"
            + allocating("main", path, "".join(f"{name}();" for name in names)))


def functions(run, *flags, **options):
    return {label.split()[0] for label in rows(run, *flags, **options)}


@pytest.mark.parametrize("compiler, level, header", [
    ("g++", "-O2", "nlohmann"), ("clang++", "-O0", "nlohmann"),
    ("g++", "-O0", "third_party"), ("clang++", "-O2", "third_party")])
def test_a_json_library_is_never_the_place(cairn, compiler, level, header):
    if header == "third_party":
        (cairn.folder / header).mkdir()
        (cairn.folder / header / "json.hpp").write_text(single_header("nlohmann/json.hpp", set()))
    execute([compiler, "-std=c++17", level, "-g", "-pthread", "-I.", SOURCES / "orders.cpp",
             f"-DJSON_HEADER=<{header}/json.hpp>"], cwd=cairn.folder)
    run = cairn.run("./a.out")
    assert finding_files(run) == {"orders.cpp"}
    # No line of the user's runs while the C++ library starts, or while globals are destroyed.
    found = places(run, "--function", "main") | places(run, "--function", "main::*")
    assert all(place.startswith("orders.cpp:") for place in found)
    assert any(".hpp:" in place for place in places(run, "--function", "exit"))
    assert found >= {line("orders.cpp", mark)
                     for mark in ("hashed", "parsed", "converted", "threaded", "lost")}
    assert any(re.search(line("orders.cpp", "parsed") + r" \[.*json.*::parse", label)
               for label in rows(run))

    checked = cairn("check", run.profile, status=1).stdout
    assert line("orders.cpp", "lost") in checked and ".hpp" not in checked
    assert any(".hpp:" in place for place in places(run, "--own", header))
    assert ".hpp:" in run.report("--finding", "1", env=WIDE)


def single_header(name, seen):
    """The installed library as one file, as its makers also publish it."""
    if name in seen:
        return ""
    seen.add(name)
    text = Path("/usr/include", name).read_text().replace("#pragma once", "")
    return re.sub(r"#include <(nlohmann/.*)>", lambda match: single_header(match[1], seen), text)


def build_rust(folder, level, program="orders.rs"):
    library = folder / REGISTRY / "table-1.0.3/src/lib.rs"
    for source, copy in (("table.rs", library), ("orders.rs", folder / program)):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCES / source, copy)
    rustc = ["rustc", "--edition=2021", "-g", f"-Copt-level={level}"]
    execute([*rustc, "--crate-type=lib", "--crate-name=table", library], cwd=folder)
    execute([*rustc, "--extern=table=libtable.rlib", "--crate-name=alloc_orders", "-o", "orders",
             folder / program], cwd=folder)


@pytest.mark.parametrize("level, program", [
    (0, "orders.rs"), (2, "orders.rs"), (2, f"{REGISTRY}/orders-0.1.0/src/orders.rs")])
def test_rusts_library_and_registry_are_never_the_place(cairn, level, program):
    build_rust(cairn.folder, level, program)
    run = cairn.run("./orders")
    assert finding_files(run) == {"orders.rs"}
    assert places(run, "--function", "alloc_orders::main") == {
        line("orders.rs", mark) for mark in ("cloned", "collected", "named", "added")}
    assert {"lib.rs:11", "lib.rs:16"} <= places(run, "--own", "table")


@pytest.fixture
def queries(cairn, program):
    return cairn.run(program("folding/queries.c", "-lsqlite3"))


@pytest.mark.parametrize("library", [["-lsqlite3"], ["-l:libsqlite3.a", "-lm"]])
def test_a_packaged_library_is_folded_and_its_callback_is_not(cairn, program, library):
    run = cairn.run(program("folding/queries.c", *library))
    assert places(run, "--function", "main") >= {
        line("queries.c", mark) for mark in ("called back", "lost", "opened", "queried")}
    assert all(place.startswith("queries.c:") for place in places(run, "--function", "main"))
    assert f"lose_texts {line('queries.c', 'lost')} [sqlite3_mprintf] < main" in rows(run)


def test_a_thread_of_a_library_keeps_its_place_and_is_not_the_c_librarys(cairn, program):
    run = cairn.run(program("folding/queries.c", "-lsqlite3"), flags=["-q", "--no-scan"])
    second = run.json()["findings"][1]
    assert (second["kind"], second["value"]) == ("NOT FREED", 70000 + 8)  # SQLite adds a header
    assert "sqlite3" in second["function"]
    assert "C library's own" not in run.report("--function", "sqlite3Malloc")


def test_modules_still_name_the_library(queries):
    assert rows(queries, view="modules")[0].startswith("libsqlite3")


def test_time_is_folded_too(cairn, program):
    run = cairn.run(program("folding/queries.c", "-lsqlite3"), "count", flags=["-qe", "CPUTIME"])
    assert rows(run, metric="cpu_time")[0].startswith(
        f"main {line('queries.c', 'queried')} [sqlite3_exec")
    assert rows(run, metric="cpu_time", view="modules")[0].startswith("libsqlite3")
    assert not rows(run, "--no-fold", metric="cpu_time")[0].startswith("main")


def test_folding_changes_no_verdict_rule_or_export(cairn, queries):
    def check(*flags, status=1):
        return cairn("check", queries.profile, *flags, status=status).stdout

    choices = [[], ["--no-fold"], ["--own", "libsqlite3"], ["--fold", "lose_texts"]]
    assert len({check("--gen-suppressions", "-", *flags) for flags in choices}) == 1
    assert len({check(*flags).splitlines()[0] for flags in choices}) == 1
    assert "fun:sqlite3_mprintf" in check("--gen-suppressions", "-")
    (cairn.folder / "known.supp").write_text(
        "leak:sqlite3_vmprintf\nleak:clone*\nleak:on_row\n")
    check("--suppressions", "known.supp", status=0)
    assert queries.inclusive("sqlite3_vmprintf", "lost_count") == 50


def test_check_shows_a_leak_once_from_the_users_line(cairn, queries):
    def stacks(*flags):
        text = cairn("check", queries.profile, "--function", "lose_texts", *flags, status=1).stdout
        return re.findall(r"^  \S.* in (\d+) blocks?\n +(.*)", text, re.M)

    assert stacks() == [("50", f"lose_texts {line('queries.c', 'lost')} [sqlite3_mprintf]")]
    whole = stacks("--no-fold")
    assert len(whole) > 1 and sum(int(count) for count, _ in whole) == 50
    assert all("sqlite3" in first.split()[0] for _, first in whole + stacks("--own", "sqlite3"))
    assert stacks("--fold", "lose_texts")[0][1].startswith("main ")
    assert re.search(r"on_row queries.c:\d+ \[\w*strdup\]\n +main queries.c:\d+ \[sqlite3_exec\]\n",
                     cairn("check", queries.profile, status=1).stdout)


def test_diff_names_the_users_function_and_the_call(cairn, program, queries):
    other = cairn.run(program("folding/queries.c", "-lsqlite3"), "count")
    compare = ("diff", queries.profile, other.profile, "-m", "alloc_count")
    assert "main (queries.c) [sqlite3_exec]" in cairn(*compare).stdout
    assert "main (queries.c)" not in cairn(*compare, "--own", "libsqlite3").stdout


def test_a_packaged_program_is_reported_with_its_libraries(cairn, program):
    mine = program("folding/queries.c", "-lsqlite3")
    run = cairn.run("sh", "-c", f"sqlite3 :memory: 'create table t(a); select 1'; {mine}")
    theirs = rows(run, "--process", "sqlite3")
    assert "sqlite3" in theirs[0] and not theirs[0].startswith("sqlite3+")
    assert " < sqlite3" in theirs[0] and len(theirs) > 10
    assert all(place.startswith("queries.c:")
               for place in places(run, "--process", "queries", "--function", "main"))


def test_a_stripped_program_does_not_hide_its_libraries(cairn):
    shutil.copy(shutil.which("sqlite3"), cairn.folder / "shell")
    first = rows(cairn.run("./shell", ":memory:", "create table t(a)"))[0]
    assert "sqlite3" in first.split()[0]


THIRD_PARTY = """
    /usr/include/boost/pool.hpp /usr/local/include/fmt/format.h
    /usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/lib.h
    /home/ann/app/../../../usr//include/./lib.h /opt/gcc/lib/gcc/x86_64-pc-linux-gnu/14/include/mm.h
    /opt/llvm/lib/clang/18/include/mm_malloc.h /opt/sdk/sysroots/cortexa53/usr/include/glib.h
    /usr/aarch64-linux-gnu/include/lib.h /usr/x86_64-w64-mingw32/include/stdio.h
    /home/ann/.cargo/git/checkouts/serde-1b2c/9f8e/src/de.rs /home/ann/app/vendor/serde/src/de.rs
    /usr/local/cargo/registry/src/index.crates.io-6f17/rand-0.8.5/src/lib.rs
    /home/ann/miniforge3/envs/ml/include/lib.h /nix/store/4fvc-boost-1.81/include/lib.h
    /sw/linux-rhel8-zen2/gcc-12.2.0/eigen-3.4.0-uqkgv6aojcdkrbgqexmvpxqd2qmpfxtm/include/Core
    /home/linuxbrew/.linuxbrew/include/lib.h /home/ann/app/vcpkg_installed/x64-linux/include/lib.h
    /home/ann/.conan2/p/b/fmt1a2b/p/include/lib.h /home/ann/app/build/_deps/fmt-src/src/format.cc
    /home/ann/go/pkg/mod/github.com/mattn/go-sqlite3@v1.14.0/binding.c
    /home/ann/venv/lib/python3.11/site-packages/pybind11/include/cast.h
    /home/ann/app/third_party/zlib/zutil.c /home/ann/app/ThirdParty/lib.c /home/ann/app/sqlite3.c
    /proc/self/cwd/external/abseil/absl/cord.cc C:\\msys64\\ucrt64\\include\\lib.h
    C:\\Dev\\VCPKG\\installed\\x64-windows\\include\\lib.h
""".split()
OWN = """
    /usr/src/app/server.c /usr/local/src/app/server.c /opt/app/src/server.c /home/ann/core/alloc.c
    /home/ann/app/include/app.h /home/ann/app/lib/list.c /home/ann/app/src/vendors/acme.c
    /home/ann/app/src/external/client.c /home/ann/app/third_party/../src/list.c
    /home/ann/app/src/json.hpp C:\\Users\\Ann\\app\\list.c
""".split()


def test_sources_are_known_by_their_paths(cairn):
    paths = {f"f{n}": path for n, path in enumerate(THIRD_PARTY + OWN)}
    text = "".join(allocating(*item) for item in paths.items()) + calling(*paths)
    run = cairn.run(compile_c(cairn.folder, "app", text))
    assert {paths[name] for name in functions(run) - {"main"}} == set(OWN)
    assert functions(run, "--no-fold") == {"main", *paths}


@pytest.mark.parametrize("project", [
    "/src/third_party/app", "/usr/include/app", "/home/ann/vendor/app", "/root/miniconda3/app"])
def test_the_programs_own_source_always_is_own(cairn, project):
    text = (allocating("mine", f"{project}/lib/list.c")
            + allocating("nested", f"{project}/third_party/zlib/zutil.c")
            + allocating("beside", f"{project}2/list.c")
            + calling("mine", "nested", "beside", path=f"{project}/src/main.c"))
    run = cairn.run(compile_c(cairn.folder, "app", text))
    assert functions(run) == {"main", "mine"}
    assert functions(run, "--own", f"{project}2") == {"main", "mine", "beside"}


def test_a_test_frameworks_main_does_not_make_it_own(cairn):
    framework = "/app/build/_deps/googletest-src/src"
    text = (allocating("expect", f"{framework}/gtest.cc")
            + allocating("my_test", "/app/test.c", "expect();")
            + calling("my_test", path=f"{framework}/gtest_main.cc"))
    run = cairn.run(compile_c(cairn.folder, "app", text))
    assert functions(run, "--function", "my_test") == {"my_test"}


def with_libraries(cairn, executable, **libraries):
    """Runs a program that calls each library, which is given as (binary, source)."""
    built = [compile_c(cairn.folder, binary, allocating(name, source), "-shared", "-fPIC")
             for name, (binary, source) in libraries.items()]
    return cairn.run(compile_c(cairn.folder, executable, calling(*libraries), *built))


def test_own_names_libraries_and_directories(cairn):
    run = with_libraries(cairn, "build/app",
                         mine=("build/libmine.so", cairn.folder / "src/mine.c"),
                         other=("opt/libother.so", "/work/other/other.c"),
                         packaged=("root/usr/lib/libpackaged.so.1.2", "/work/packaged/packaged.c"))
    assert functions(run) == {"main", "mine", "other"}
    (cairn.folder / "link").symlink_to("root/usr")
    for prefix in ("libpackaged", "packaged", "libpackaged.so.1", "libpack", "root/usr/lib/",
                   "./root/../root/usr/lib", "link/lib", "/work/packaged", "/work/packaged/",
                   cairn.folder / "root/usr/lib/libpackaged.so.1.2"):
        assert functions(run, "--own", prefix) == {"main", "mine", "other", "packaged"}, prefix
    # To name what was the user's anyway says that the rest is not.
    for prefix in ("src", "libmine.so", "build"):
        assert functions(run, "--own", prefix) == {"main", "mine"}, prefix
    assert functions(run, "--own", "src", "--own", "libpackaged") == {"main", "mine", "packaged"}


def test_own_sources_leave_out_other_headers(cairn):
    text = (allocating("beside", "/home/ann/app/list.h") + allocating("source", "/lists/list.c")
            + allocating("named", "/home/ann/shared/map.h") + allocating("other", "/sdk/inc/set.h")
            + calling("beside", "source", "named", "other"))
    run = cairn.run(compile_c(cairn.folder, "app", text))
    assert functions(run, "--own", "/home/ann/shared") == {"main", "beside", "source", "named"}


def test_an_installed_program_that_was_compiled_here_is_own(cairn):
    run = with_libraries(cairn, "usr/local/bin/app",
                         mine=("usr/local/lib/libmine.so", "/home/ann/app/mine.c"),
                         packaged=("usr/lib/libpackaged.so", "/usr/src/debug/packaged/a.c"))
    assert functions(run) == {"main", "mine"}


def test_a_prefix_that_names_nothing_loses_no_run_or_verdict(cairn):
    app = compile_c(cairn.folder, "app", calling())
    message = "no source file or binary on a call path matches --own 'nowhere'"
    run = cairn.run(app, flags=["--own", "nowhere"])
    assert run.stderr.count(f"warning: {message}") == 1 and "FINDINGS" in run.stderr
    assert "cairn report --finding 1" in run.stderr.replace(f" {run.profile}", "")
    for flags in (["--check"], ["--check", "--quiet"]):
        checked = cairn.run(app, flags=["--own", "nowhere", *flags], status=23)
        assert checked.stderr.count(message) == 1
    assert message in cairn("check", run.profile, "--own", "nowhere", status=1).stderr
    for command in (["report"], ["diff", run.profile]):
        warned = cairn(*command, run.profile, "--own", "nowhere")
        assert message in warned.stderr
    plain = run.json()["findings"]
    assert plain and run.json("--own", "nowhere")["findings"] == plain
    assert "--own ''" in cairn("report", run.profile, "--own", "", status=2).stderr


def test_the_closing_report_and_its_check_take_own(cairn):
    text = allocating("theirs", "/usr/include/lib.h") + calling("theirs")
    app = compile_c(cairn.folder, "app", text)
    assert "lib.h" not in cairn.run(app, flags=["--check"], status=23).stderr
    report, checked = cairn.run(app, flags=["--check", "--own", "/usr/include"],
                                status=23).stderr.split("FAILED")
    assert "--own /usr/include --finding 1" in report
    assert "theirs lib.h:1" in report and "theirs lib.h:1" in checked


def test_helpers_and_callbacks_are_not_wrappers(cairn, program):
    run = cairn.run(program("folding/helpers.cpp", "-O0"))
    assert places(run, "--function", "main") == {
        line("helpers.cpp", mark) for mark in ("noted", "called back", "counted")}


def test_without_debug_information_names_tell(cairn):
    (cairn.folder / "a.cpp").write_text("""
        #include <vector>
        namespace boost { void grow(std::vector<int> &all) { all.resize(100); } }
        namespace core { void load() { std::vector<int> all; boost::grow(all); } }
        int main() { core::load(); }""")
    execute(["c++", "a.cpp"], cwd=cairn.folder)
    assert rows(cairn.run("./a.out"), "--function", "main") == ["core::load [boost::grow] < main"]
