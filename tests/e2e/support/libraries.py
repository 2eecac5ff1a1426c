"""Shared libraries that a test needs from the machine."""
import ctypes.util

import pytest


def library_or_skip(name):
    """The file name of libNAME, as the loader finds it."""
    return ctypes.util.find_library(name) or pytest.skip(f"lib{name} is not installed")


def allocator_env(name):
    """The variables that give a program this allocator; "c" is the C library's."""
    return {} if name == "c" else {"LD_PRELOAD": library_or_skip(name)}
