"""Allocator wrappers do not take the blame for their callers."""
import re


def places(run, *flags):
    report = run.report("--view", "sites", *flags)
    return re.findall(r"(\w+) wrappers\.c:\d+", report)


def test_wrappers_are_found_or_named(cairn, program):
    run = cairn.run(program("heap/wrappers.c"))
    assert places(run) == ["load_index", "load_names", "obtain"]
    assert places(run, "--fold", "obtain") == ["load_index", "load_names", "load_rules"]


def test_a_clean_program_gets_a_short_report_that_says_so(cairn, program):
    report = cairn.run(program("heap/wrappers.c"), "clean", flags=()).stderr
    assert "No findings" in report
    assert len(report.splitlines()) <= 7
