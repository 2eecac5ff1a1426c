"""Threads carry their names, and the call paths that started them."""
import pytest

HOOKED = {"renamed-main", "c11", "by-prctl, and f", "by-self", "by-creator"}


@pytest.mark.parametrize("end", [
    "exit", "exec", "kill",
    pytest.param("late-kill", marks=pytest.mark.wall_clock)])
def test_names_outlast_any_end(cairn, program, end):
    run = cairn.run(program("hooks/named-threads.c"), end, status=-9 if "kill" in end else 0)
    names = {thread["name"] for thread in run.json()["threads"]}
    assert names >= (HOOKED if end == "kill" else HOOKED | {"by-syscall", "by-proc"})


def test_the_creating_path_is_shown(cairn, program):
    run = cairn.run(program("hooks/named-threads.c"), "exit")
    started_by = {thread["name"]: thread["started_by"] for thread in run.json()["threads"]}
    assert started_by["by-self"][-3:] == ["main", "start_pool", "spawn"]
    assert started_by["c11"][-2:] == ["main", "start_c11"]
    assert started_by["renamed-main"] == []
    view = " ".join(run.report("--view", "threads").split())
    assert "by-creator was started by spawn named-threads.c:" in view
    assert "< start_pool named-threads.c:" in view
