"""Rows name the user's line and its library call, differ from each other, and keep their place."""
import re

import pytest
from support import PROGRAMS, execute
from support.forge import Forged, save

SOURCE = "report/labels.cpp"
LONG_NAME = ("billing_and_accounting::quarterly_statements::ConsolidatedStatementBuilder"
             "::append_line_items")


def line_of(text):
    lines = (PROGRAMS / SOURCE).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def rows(run, view, **options):
    """The view of alloc_count as (count, label)."""
    text = run.report("--view", view, "--metric", "alloc_count", **options)
    return re.findall(r"^ +([\d,]+) +\S+% +(?:[\d,]+  )?(.*)$", text, re.M)


@pytest.mark.parametrize("view", ["sites", "lines", "functions"])
def test_template_instances_differ_and_name_their_call(cairn, program, view):
    labels = [label for _, label in rows(cairn.run(program(SOURCE, "-std=c++17")), view)]
    assert len(set(labels)) == len(labels)
    for element in "int", "Order":
        assert any(label.startswith(f"Pool<{element}>::add ")
                   and f"[std::vector<{element}>::push_back]" in label for label in labels), labels


@pytest.mark.parametrize("view", ["sites", "lines"])
def test_a_line_is_one_row_whether_or_not_it_was_inlined(cairn, program, view):
    found = rows(cairn.run(program(SOURCE, "-std=c++17")), view)
    assert [count for count, label in found if label.startswith("copied ")] == ["2"]


def test_overloads_without_lines_show_their_parameters(cairn, program):
    found = rows(cairn.run(program(SOURCE, "-std=c++17", "-g0")), "sites")
    assert {label for _, label in found} >= {"store(int) < main", "store(double) < main"}


def test_files_of_one_name_show_their_folders(cairn, tmp_path):
    for part in "net", "disk":
        (tmp_path / part).mkdir()
        (tmp_path / part / "util.c").write_text(
            "#include <stdlib.h>\n"
            "static void *start(void) { return malloc(10); }\n"
            f"void *{part}(void) {{ return start(); }}\n")
    (tmp_path / "main.c").write_text(
        "void *net(void), *disk(void);\nint main(void) { return !net() || !disk(); }\n")
    execute(["cc", "-g", "main.c", "net/util.c", "disk/util.c", "-o", "program"], cwd=tmp_path)
    labels = {label for _, label in rows(cairn.run(tmp_path / "program"), "sites")}
    assert labels >= {"start net/util.c:2 < net < main", "start disk/util.c:2 < disk < main"}


def test_functions_that_only_call_others_are_listed(cairn, program):
    text = cairn.run(program(SOURCE, "-std=c++17")).report("-v", "functions", "-m", "alloc_count")
    assert re.search(r"^ +0 +0% +1  only_calls$", text, re.M), text
    assert re.search(r"^ +0 +0% +\d+  main$", text, re.M)
    assert "__libc_start" not in text


@pytest.mark.parametrize("columns", [40, 60, 80, 100, 120])
@pytest.mark.parametrize("view", ["summary", "sites", "lines"])
def test_a_narrow_screen_cuts_no_function_or_line(cairn, program, view, columns):
    run = cairn.run(program(SOURCE, "-std=c++17"))
    text = run.report("--view", view, env={"COLUMNS": columns})
    assert max(map(len, text.splitlines())) <= columns
    place = f"labels.cpp:{line_of('90000')}"
    assert place in text and LONG_NAME + place in re.sub(r"\s", "", text), text
    assert columns < 100 or LONG_NAME in text


def test_a_findings_legend_explains_only_its_own_marks(cairn, program):
    run = cairn.run(program("../../examples/leaky.c"))
    kinds = [finding["kind"] for finding in run.json()["findings"]]
    for kind, is_estimate in ("LOST", False), ("CHURN", True):
        text = run.report("--finding", kinds.index(kind) + 1)
        assert ("~ estimated" in text) == is_estimate, text


def test_a_library_that_recurses_deeply_is_named_by_its_outermost_call(cairn, tmp_path):
    image = Forged().heap()
    for depth in 1, 500:
        image.charge(["main", "load", "std::sort", *["std::inner"] * depth], 1, 100)
    text = cairn("report", save(tmp_path / "run", image), "-v", "sites", "-m", "alloc_count").stdout
    assert re.search(r"^ +2 +100% +load .*\[std::sort\] < main$", text, re.M), text
