"""For every folder of pytest's tests: the markers, and the list of skips that CI enforces."""
from collections.abc import Generator
from typing import Any

import machine
import pytest
import skips
import stalls
from _pytest.runner import runtestprotocol


def pytest_runtest_setup(item: pytest.Item) -> None:
    needs = [name for marker in item.iter_markers("needs") for name in marker.args]
    if reason := machine.reason_to_skip(*needs):
        pytest.skip(reason)


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Each attempt at a `wall_clock` test has new fixtures, and only the last is reported."""
    if not item.get_closest_marker("wall_clock"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports: list[pytest.TestReport] = stalls.repeat_after_stall(
        lambda: runtestprotocol(item, log=False, nextitem=nextitem),
        lambda attempt: "".join(report.longreprtext for report in attempt if report.failed))
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def fail_unless_allowed(report: Any) -> None:
    """An expected failure counts as a skip."""
    if not report.skipped:
        return
    is_expected_failure = hasattr(report, "wasxfail")
    reason = report.wasxfail if is_expected_failure else report.longrepr[2]
    if failure := skips.report(report.nodeid.removeprefix("tests/"),
                               reason.removeprefix("Skipped: ")):
        report.outcome, report.longrepr = "failed", failure
        if is_expected_failure:
            del report.wasxfail  # or pytest would not count the failure


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    fail_unless_allowed((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore
def pytest_make_collect_report() -> Generator[None, Any, None]:
    """A whole file can skip itself as it is imported."""
    fail_unless_allowed((yield).get_result())
