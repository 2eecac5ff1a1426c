"""What a fixture or a helper needs from the machine. A test itself can use the `needs` marker."""
import ctypes.util

import machine
import pytest


def need(*names):
    """Skips the test unless tests/machine.py finds all of these."""
    if reason := machine.reason_to_skip(*names):
        pytest.skip(reason)


def allocator_env(name):
    """The variables that give a program this allocator; "c" is the C library's."""
    if name == "c":
        return {}
    need(f"lib{name}")
    return {"LD_PRELOAD": ctypes.util.find_library(name)}
