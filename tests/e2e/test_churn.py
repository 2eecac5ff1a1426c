"""CHURN and REGROW. Their advice is read from the report and applied to the program, and the
allocations that a second run no longer makes are compared with the promise."""
import functools
import re
import shlex
from pathlib import Path

import pytest
from support import PROGRAMS, ROOT, execute
from support.needs import need

SOURCES = PROGRAMS / "advice"
FIXTURES = Path(__file__).parents[1] / "fixtures"
C = ["gcc -O2 -g", "clang -O0 -g"]
CPP = ["g++ -O2 -g", "clang++ -O2 -g -stdlib=libc++", "g++ -O0 -g"]
RUST = ["rustc -O -g", "rustc -g"]


def libcxx_flags():
    headers = ROOT / "build" / "libcxx" / "usr" / "include" / "c++" / "v1"
    if not headers.exists():
        pytest.skip("needs the headers of libc++, which scripts/install-oracles unpacks")
    return ["-nostdinc++", "-isystem", headers, "-nostdlib++", "-l:libc++.so.1",
            "-l:libc++abi.so.1"]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build(command, name, text=None) compiles that file of SOURCES, or the text in its place."""
    @functools.cache
    def compile_source(command, name, text=None):
        words = shlex.split(command)
        need(words[0])
        if "-stdlib=libc++" in words:
            words.remove("-stdlib=libc++")
            words += libcxx_flags()
        source = tmp_path_factory.mktemp("advice") / name
        source.write_text(text or (SOURCES / name).read_text())
        flags = {".c": "-D_GNU_SOURCE", ".cpp": "-std=c++17", ".rs": "--edition=2021"}
        execute([*words, flags[source.suffix], source, "-o", source.with_suffix("")])
        return source.with_suffix("")
    return compile_source


def findings(report, kind):
    """Those of a kind, each with the place of the finding that it is or was joined to."""
    return [{**finding, **figure} for finding in report["findings"]
            for figure in [finding, *finding["also"]] if figure["kind"] == kind]


def the_finding(report, kind, name, case):
    """The only one of its kind, which must be at a line that a comment marks with the case."""
    finding, = findings(report, kind)
    marked = [number for number, line in enumerate((SOURCES / name).read_text().splitlines(), 1)
              if re.search(rf"/\*.* {case} .*\*/", line)]
    assert Path(finding["file"]).name == name and finding["line"] in marked, finding
    return finding


def advised(finding, pattern):
    """The pattern's first group in the advice, if it has one."""
    match = re.search(pattern, finding["advice"])
    assert match, finding["advice"]
    return match[match.lastindex or 0].replace(",", "")


def assert_saves(finding, before, after):
    saved = before["totals"]["alloc_count"] - after["totals"]["alloc_count"]
    assert finding["saving"]["unit"] == "allocations"
    assert saved == pytest.approx(finding["saving"]["amount"], rel=0.15), finding


def assert_reserves_enough(finding, before, after):
    """Nothing is left to regrow, and the heap is no larger than it was."""
    assert_saves(finding, before, after)
    assert after["totals"]["regrown_bytes"] <= before["totals"]["regrown_bytes"] / 100
    assert after["totals"]["peak_bytes"] <= 1.1 * before["totals"]["peak_bytes"]
    assert not findings(before, "CHURN") + findings(after, "REGROW")


def insert_after(text, start, pattern, replacement):
    """Replaces the first match that follows `start`."""
    head, tail = text.split(start)
    return head + start + re.sub(pattern, replacement, tail, count=1)


@pytest.mark.parametrize("compiler", C)
@pytest.mark.parametrize("case, size", [("doubling", 16384), ("step", 3000), ("after_malloc", 4096),
                                        ("getline", None)])
def test_the_first_size_for_realloc(cairn, build, compiler, case, size):
    before = cairn.run(build(compiler, "growth.c"), case).json()
    finding = the_finding(before, "REGROW", "growth.c", case)
    number = advised(finding, r"([\d,]+) bytes")
    assert int(number) == size if size else 4000 < int(number) <= 8192
    assert ("double it" in finding["advice"]) == (case == "step")
    after = cairn.run(build(f"{compiler} -DADVISED={number}", "growth.c"), case).json()
    assert_reserves_enough(finding, before, after)


def test_a_few_giants_do_not_set_the_size_for_all(cairn, build):
    before = cairn.run(build(C[0], "growth.c"), "uneven").json()
    finding = the_finding(before, "REGROW", "growth.c", "uneven")
    number = advised(finding, r"([\d,]+) bytes")
    after = cairn.run(build(f"{C[0]} -DADVISED={number}", "growth.c"), "uneven").json()
    assert_saves(finding, before, after)
    assert after["totals"]["peak_bytes"] <= 1.1 * before["totals"]["peak_bytes"]


@pytest.mark.parametrize("compiler", CPP)
def test_the_number_to_reserve_in_cpp(cairn, build, compiler):
    text, results = (SOURCES / "growth.cpp").read_text(), {}
    for case in "orders", "names", "inserter", "bits", "text", "pieces", "table", "creeping":
        before = cairn.run(build(compiler, "growth.cpp"), case).json()
        finding = the_finding(before, "REGROW", "growth.cpp", case)
        call = advised(finding, r"reserve\(\d+\)")
        text = insert_after(text, f"void {case}(", r"// reserve (\w+)", rf"\1.{call};")
        results[case] = finding, before
    assert "reserve(1024)" in results["orders"][0]["advice"]
    for case, (finding, before) in results.items():
        after = cairn.run(build(compiler, "growth.cpp", text), case).json()
        assert_reserves_enough(finding, before, after)


@pytest.mark.parametrize("compiler", RUST)
def test_the_capacity_in_rust(cairn, build, compiler):
    text, results = (SOURCES / "growth.rs").read_text(), {}
    for case, kind in {"orders": "Vec", "queue": "VecDeque", "text": "String", "pieces": "String",
                       "table": "HashMap"}.items():
        before = cairn.run(build(compiler, "growth.rs"), case).json()
        finding = the_finding(before, "REGROW", "growth.rs", case)
        call = advised(finding, rf"\b{kind}::with_capacity\(\d+\)")
        text = insert_after(text, f"fn {case}(", r"\w+::new\(\)", call)
        results[case] = finding, before
    assert "with_capacity(256)" in results["orders"][0]["advice"]
    for case, (finding, before) in results.items():
        after = cairn.run(build(compiler, "growth.rs", text), case).json()
        assert_reserves_enough(finding, before, after)


def test_without_debug_information_the_names_give_what_they_can(cairn, build):
    binary = build("g++ -O0", "growth.cpp")
    for case, call in {"orders": "reserve(24576 / sizeof(Order))", "names": "reserve(32)",
                       "inserter": "reserve(512)"}.items():
        finding, = findings(cairn.run(binary, case).json(), "REGROW")
        assert finding["function"] == case and call in finding["advice"]


def test_line_tables_alone_still_tell_the_container(cairn, build):
    binary = build("clang++ -O2 -gline-tables-only", "growth.cpp")
    for case, advice in {"orders": "reserve room for 24,576 bytes", "text": "reserve(3840)",
                         "table": "before filling the hash table"}.items():
        assert advice in the_finding(cairn.run(binary, case).json(), "REGROW", "growth.cpp",
                                     case)["advice"]


def test_a_merged_file_keeps_the_size_of_elements(cairn, build):
    run = cairn.run(build(CPP[0], "growth.cpp"), "orders")
    cairn("merge", run.profile, "-o", "merged")
    finding, = findings(cairn.json("merged"), "REGROW")
    assert "reserve(1024)" in finding["advice"]


@pytest.mark.parametrize("compiler", CPP)
def test_what_has_no_reserve_is_promised_nothing(cairn, build, compiler):
    report = cairn.run(build(compiler, "growth.cpp"), "stream").json()
    finding = the_finding(report, "REGROW", "growth.cpp", "stream")
    assert "reserve" not in finding["advice"] and finding["saving"] is None


@pytest.mark.parametrize("compiler", C)
@pytest.mark.parametrize("case, pattern", [
    ("small", r"^use a buffer of (\d+) bytes on the stack"),
    ("large", r"^allocate one buffer outside the loop"),
    ("returned", r"^have look_up pass in a buffer of (\d+) bytes"),
    ("formatted", r"snprintf, into a buffer of (\d+) bytes")])
def test_churn_in_c(cairn, build, compiler, case, pattern):
    before = cairn.run(build(compiler, "churn.c"), case).json()
    finding = the_finding(before, "CHURN", "churn.c", case)
    size = advised(finding, pattern)
    after = build(f"{compiler} -DADVISED={size if size.isdigit() else 1}", "churn.c")
    assert_saves(finding, before, cairn.run(after, case).json())


@pytest.mark.parametrize("compiler", CPP)
@pytest.mark.parametrize("case, pattern", [
    ("by_value", "^pass or bind it by const reference"), ("large_copy", "^pass or bind it"),
    ("own_class", "^pass or bind it"), ("derived_class", "^pass or bind it"),
    ("assigned", "^pass or bind it"),
    ("by_hand", r"^pass or bind it by const reference.* by_hand churn\.cpp:\d+"),
    ("getter", "^return it by const reference"), ("literal", "std::string_view"),
    ("temporary", r"^keep one vector outside the loop, and clear\(\)"),
    ("growing", r"^keep one vector outside the loop, and clear\(\)"),
    ("joined", "^keep one string outside the loop, .* append"), ("boxed", "local variable"),
    ("summed", r"in place with \+="), ("callback", "std::ref")])
def test_churn_in_cpp(cairn, build, compiler, case, pattern):
    before = cairn.run(build(compiler, "churn.cpp"), case).json()
    finding = the_finding(before, "CHURN", "churn.cpp", case)
    advised(finding, pattern)
    after = cairn.run(build(f"{compiler} -DADVISED", "churn.cpp"), case).json()
    assert_saves(finding, before, after)


@pytest.mark.parametrize("compiler", RUST)
@pytest.mark.parametrize("case, pattern", [
    ("cloned", "^borrow it"), ("lines", "^call read_line"),
    ("derived", "^borrow it"), ("keyed", "^look the key up by reference"),
    ("formatted", "^write! into one String"), ("number", "^write! into one String"),
    ("collected", "^keep one Vec .* extend"), ("growing", r"^keep one Vec .* clear\(\)")])
def test_churn_in_rust(cairn, build, compiler, case, pattern):
    before = cairn.run(build(compiler, "churn.rs"), case).json()
    finding = the_finding(before, "CHURN", "churn.rs", case)
    advised(finding, pattern)
    after = cairn.run(build(f"{compiler} --cfg advised", "churn.rs"), case).json()
    assert_saves(finding, before, after)


@pytest.mark.parametrize("compiler, name, case, pattern", [
    (C[0], "churn.c", "list", "pool"), (C[0], "churn.c", "library", "^the library allocates"),
    (C[0], "churn.c", "replaced", "^each one replaces the last"),
    *[(compiler, "churn.cpp", "member", "^the copies become members") for compiler in CPP],
    *[(compiler, "churn.rs", "member", "^the copies become members") for compiler in RUST],
    (CPP[0], "churn.cpp", "own_member", "^the copies become members"),
    (CPP[0], "churn.cpp", "cached", "^each one replaces an older one"),
    (CPP[0], "churn.cpp", "nodes", "^each entry is a block")])
def test_churn_that_no_one_buffer_ends_is_promised_nothing(cairn, build, compiler, name, case,
                                                           pattern):
    finding = the_finding(cairn.run(build(compiler, name), case).json(), "CHURN", name, case)
    advised(finding, pattern)
    assert finding["saving"] is None


@pytest.mark.parametrize("flags", [[], ["--no-fold"]])
def test_a_growing_vec_is_never_sent_to_the_stack(cairn, build, flags):
    report = cairn.run(build(RUST[0], "churn.rs"), "growing").json(*flags)
    assert findings(report, "REGROW")
    assert not [finding for finding in findings(report, "CHURN") if "stack" in finding["advice"]]


def test_a_long_source_line_loses_only_its_middle(cairn, build):
    run = cairn.run(build(CPP[0], "churn.cpp"), "nodes")
    source = ("for (int entry = 0; entry < 5; entry++) "
              "counts[entry] += std::max(entry, 1); /* nodes */")
    shown = [line.strip() for width in range(100, 160, 4)
             for line in cairn("report", run.profile, env={"COLUMNS": width}).stdout.splitlines()
             if line.strip().startswith("for (")]
    assert source in shown and any("..." in line for line in shown)
    for head, _, tail in (line.partition("...") for line in shown):
        assert source.startswith(head) and source.endswith(tail or head)


@pytest.mark.parametrize("name, case, kind", [("churn.c", "small", "CHURN"),
                                              ("growth.c", "doubling", "REGROW")])
def test_an_object_without_lines_is_not_called_a_library(cairn, tmp_path, name, case, kind):
    (tmp_path / "main.c").write_text("int work(int, char **);\n"
                                     "int main(int c, char **v) { return work(c, v); }\n")
    execute(["gcc", "-D_GNU_SOURCE", "-Dmain=work", "-c", SOURCES / name,
             "-o", tmp_path / "work.o"])
    execute(["gcc", "-g", tmp_path / "main.c", tmp_path / "work.o", "-o", tmp_path / "mixed"])
    finding, = findings(cairn.run(tmp_path / "mixed", case).json(), kind)
    advised(finding, "^call work less often; if it is yours, compile it with -g")
    assert finding["saving"] is None


def test_a_sampled_heap_is_promised_no_count(cairn, build):
    flags = ["--quiet", "-e", "MEMLEAK@512K"]
    report = cairn.run(build(C[0], "churn.c"), "large", flags=flags).json()
    finding = the_finding(report, "CHURN", "churn.c", "large")
    assert "outside the loop" in finding["advice"] and finding["saving"] is None


def test_a_block_that_another_line_outgrows_is_not_churn(cairn, build):
    report = cairn.run(build(CPP[0], "growth.cpp"), "too_little").json()
    assert report["totals"]["short_lived_count"] > 2000 and not findings(report, "CHURN")


def test_an_installed_program_is_told_to_reserve_nothing(cairn):
    script = "for _ in range(100): [n for n in range(20000)]"
    grown = findings(cairn.run("/usr/bin/python3", "-c", script).json(), "REGROW")
    assert grown
    assert not [each for each in grown if each["saving"] or "reserve" in each["advice"]]


def test_a_released_profile_has_churn_from_its_temporary_blocks(cairn):
    profile = FIXTURES / "heap" / "profile"
    finding, = findings(cairn.json(profile), "CHURN")
    assert (finding["metric"], finding["value"]) == ("temp_count", 192000)
    assert finding["saving"]["amount"] == 192000
    assert "at least 192,000 short-lived blocks" in cairn("report", profile).stdout
