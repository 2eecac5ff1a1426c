"""Noticing that the machine stood still, for the few tests that cannot be written to bear that.

A test should wait for conditions, and compare cairn's times with those that its program measured.
That cannot help where the subject is one of cairn's own deadlines, or readings that it takes by the
wall clock. Such a test is tried again if it fails while the machine stalls. A failure without a
stall stands at once, and so do a crash, a hang and the failure of the last attempt.
"""
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeVar

ATTEMPTS = 4
NAP_S = 0.02
SHORTEST_STALL_S = 0.05
# How the runners word a death by a signal and a hang; and a sanitizer's report.
CRASH = re.compile(r"status (-\d+|129|1[3-9]\d), not |no end after |Sanitizer:|runtime error:")

Result = TypeVar("Result")


class StallWatch:
    """Has a thread nap over and over on each core, since a host may take away just one."""

    def __init__(self) -> None:
        self.saw_stall = False
        self._is_over = threading.Event()
        self._threads = [threading.Thread(target=self._watch, args=(core, time.monotonic()))
                         for core in os.sched_getaffinity(0)]

    def _watch(self, core: int, last: float) -> None:
        os.sched_setaffinity(0, {core})  # for this thread alone
        is_over = False
        while not is_over:
            is_over = self._is_over.wait(NAP_S)
            now = time.monotonic()
            if now - last > NAP_S + SHORTEST_STALL_S:
                self.saw_stall = True
            last = now

    def __enter__(self) -> "StallWatch":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join()


def repeat_after_stall(attempt: Callable[[], Result], failure: Callable[[Result], str]) -> Result:
    """`failure` says what is wrong with a result, or else nothing."""
    for _ in range(ATTEMPTS - 1):
        with StallWatch() as watch:
            result = attempt()
        text = failure(result)
        if not text or not watch.saw_stall or CRASH.search(text):
            return result
        print(f"trying again after a stall: {text}", file=sys.stderr, flush=True)
    return attempt()
