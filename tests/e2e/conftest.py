"""Fixtures for every end-to-end test. TEST_BUILD_DIR chooses the build; CC and CXX, compilers."""
import functools
import os
import shlex

import pytest
from support import BUILD_DIR, PROGRAMS, Cairn, execute


@pytest.fixture
def cairn(tmp_path):
    """The built command, working in this test's own directory."""
    binary = BUILD_DIR / "bin" / "cairn"
    assert binary.exists(), f"{binary} is missing; run make, or set TEST_BUILD_DIR"
    return Cairn(binary, tmp_path)


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """program("folder/name.c", *flags) is that file of tests/programs, compiled with -O2 -g.

    Tests share the result, so copy it before changing or deleting it."""
    @functools.cache
    def build(name, *flags):
        source = PROGRAMS / name
        output = tmp_path_factory.mktemp("program") / source.stem
        compiler = (os.environ.get("CXX", "c++") if source.suffix == ".cpp"
                    else os.environ.get("CC", "cc"))
        execute([*shlex.split(compiler), "-O2", "-g", "-pthread", "-D_GNU_SOURCE", source,
                 "-o", output, *flags])
        return output
    return build
