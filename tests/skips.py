#!/usr/bin/env python3
"""Decide whether a test may be skipped. Every test runner reports its skips here.

    TEST_SKIPS=listed   a skip fails unless tests/skips.txt has it, with that reason; CI sets this
    TEST_PLATFORM=NAME  which section of the list applies, besides [all]
    TEST_SKIP_LOG=FILE  each skip is appended there, since ctest hides what passing tests print

Runners that are not in Python call this file. It exits with 0 if the test is to run, with 77 if it
is skipped, and with 1 if that skip is a failure.
"""
import argparse
import functools
import os
import re
import sys
from pathlib import Path

import machine

LIST = Path(__file__).with_name("skips.txt")
SKIPPED = 77
EVERYWHERE = "all"


@functools.cache
def read_list() -> dict[str, list[tuple[str, str]]]:
    """{section: [(test, reason)]}. An indented line continues the one before it."""
    text = re.sub(r"\n[ \t]+", " ", re.sub(r"(?m)^#.*", "", LIST.read_text()))
    sections: dict[str, list[tuple[str, str]]] = {EVERYWHERE: []}
    rows = sections[EVERYWHERE]
    for line in filter(None, map(str.strip, text.splitlines())):
        if heading := re.fullmatch(r"\[([\w-]+)\]", line):
            rows = sections.setdefault(heading[1], [])
        elif row := re.fullmatch(r"(\S.*?): (.+)", line):
            rows.append((row[1], row[2]))
        else:
            raise ValueError(f"{LIST}: '{line}' is neither [PLATFORM] nor 'TEST: REASON'")
    return sections


def matches(pattern: str, test: str) -> bool:
    """Only * is special, since pytest's names hold brackets."""
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), test))


def listed_reasons(test: str, section: str) -> list[str]:
    return [reason for pattern, reason in read_list().get(section, []) if matches(pattern, test)]


def reasons_on_this_platform(test: str) -> list[str]:
    return listed_reasons(test, os.environ.get("TEST_PLATFORM", ""))


def report(test: str, reason: str) -> str:
    """Records a skip. Returns the message of the failure that it is, or else nothing."""
    allowed = listed_reasons(test, EVERYWHERE) + reasons_on_this_platform(test)
    if os.environ.get("TEST_SKIPS") == "listed" and reason not in allowed:
        return f"this skip is not in tests/skips.txt: {test}: {reason}"
    if log := os.environ.get("TEST_SKIP_LOG"):
        with open(log, "a") as file:
            file.write(f"{test}: {reason}\n")
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test")
    cause = parser.add_mutually_exclusive_group(required=True)
    cause.add_argument("--needs", nargs="+", help="skip unless the machine has these")
    cause.add_argument("--reason", help="skip")
    options = parser.parse_args()
    reason = options.reason or machine.reason_to_skip(*options.needs)
    if not reason:
        return 0
    failure = report(options.test, reason)
    print(failure or f"{options.test}: skipped: {reason}")
    return 1 if failure else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
