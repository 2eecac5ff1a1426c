"""What the terminal and JSON say of processes that ended early, and of paths that look alike."""
import re

import pytest
from support import background, wait_until

WIDE = {"COLUMNS": 300}


def rank_variables(rank, size=3):
    return {"PMI_RANK": rank, "PMI_SIZE": size}


@pytest.fixture
def workers(program):
    return program("report/page-workers.c")


def header(cairn, profile, *flags):
    return cairn("report", profile, *flags, env=WIDE).stdout.splitlines()[0].split(" | ")


@pytest.mark.parametrize("endings, expected", [
    ("0 0 0", "exit 0"),
    ("0 kill 0", "killed by SIGKILL on rank 1"),
    ("0 crash crash", "killed by SIGSEGV on 2 ranks"),
    ("kill kill kill", "killed by SIGKILL"),
    ("0 3 kill", "killed by SIGKILL on rank 2, exit 3 on rank 1"),
    ("crash 3 kill", "killed by SIGKILL on rank 2, killed by SIGSEGV on rank 0, and 1 more"),
])
def test_a_job_ends_as_its_ranks_do(cairn, workers, endings, expected):
    for rank, how in enumerate(endings.split()):
        cairn("run", "-q", "-o", "job", "--", workers, 1, how, env=rank_variables(rank),
              status=None)
    cairn("merge", "job", "-o", "merged")
    killed = [rank for rank, how in enumerate(endings.split()) if not how.isdigit()]
    for profile in "job", "merged":
        assert header(cairn, profile)[1] == expected
        assert [each["rank"] for each in cairn.json(profile)["processes"]
                if each["cut_short"]] == killed
        view = cairn("report", profile, "--view", "imbalance", "--metric", "alloc_bytes", env=WIDE)
        assert re.findall(r"rank (\d) on \S+ \(killed by", view.stdout) == list(map(str, killed))


def test_a_wrapper_script_does_not_hide_a_killed_rank(cairn, workers):
    for rank, how in enumerate(["0", "kill"]):
        cairn("run", "-q", "-o", "job", "--", "sh", "-c", f"{workers} 1 {how}; true",
              env=rank_variables(rank, 2))
    assert header(cairn, "job")[1] == "killed by SIGKILL on rank 1"
    assert header(cairn, "job", "--process", "rank:0")[1] == "exit 0"


def test_a_job_with_a_running_rank_has_not_ended(cairn, workers):
    cairn("run", "-q", "-o", "job", "--", workers, 1, env=rank_variables(0, 2))
    with background(cairn.command(workers, 1, "wait", output="job"), cwd=cairn.folder,
                    env=rank_variables(1, 2)):
        wait_until(lambda: header(cairn, "job")[1] == "still running on rank 1")


@pytest.mark.parametrize("parent, ending", [("child", "killed by SIGKILL"),
                                            ("orphan", "end unknown")])
def test_a_child_ends_as_its_parent_saw(cairn, workers, parent, ending):
    run = cairn.run(workers, 1, "kill", parent)
    assert header(cairn, run.profile)[1::2] == ["exit 0", f"2 processes (1 {ending}), 5 threads"]
    assert f"({ending})" in run.report("--view", "processes")
    assert [(each["ending"], each["cut_short"]) for each in run.json()["processes"]] == [
        ("exit 0", False), (ending, True)]


@pytest.mark.parametrize("columns", [80, 300])
def test_no_two_rows_of_an_imbalance_look_alike(cairn, program, columns):
    for rank in 0, 1:
        cairn("run", "-q", "-o", "job", "--", program("report/same_paths.cpp"), 1 + rank,
              env=rank_variables(rank, 2))
    view = cairn("report", "job", "--view", "imbalance", "--metric", "alloc_bytes",
                 env={"COLUMNS": columns}).stdout
    labels = [" ".join(label.split()) for label in
              re.findall(r"(?:make_table|add_name) (?:.|\n(?!.* rank 1 ))*", view)]
    assert len(labels) == len(set(labels)) >= 4, view
    assert "from_input" in labels[0] and "from_cache" in labels[1]
    assert all(re.match(r"add_name same_paths\.cpp:\d+ \[.*emplace_back", label)
               for label in labels[2:])


def test_the_warning_names_the_signals_that_a_launcher_saw(cairn, workers):
    ranks = [f"PMI_SIZE=4 PMI_RANK={rank} {workers} 1 {how}"
             for rank, how in enumerate(["0", "kill", "kill", "crash"])]
    cairn("run", "-q", "-o", "job", "--", "sh", "-c", "; ".join([*ranks, "true"]))
    merging = cairn("merge", "job", "-o", "merged")
    for profile in "job", "merged":
        [warning] = cairn.json(profile)["warnings"]
        assert re.findall(r"was killed by (\w+) on ranks? ([\d-]+)", warning) == [
            ("SIGKILL", "1-2"), ("SIGSEGV", "3")]
        assert "probably" not in warning and warning in merging.stderr
