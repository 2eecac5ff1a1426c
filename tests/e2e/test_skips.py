"""No runner lets a skip hide: CI fails on one that is not listed, and other runs report it."""
import re
import shutil
import sys

import machine
import pytest
import skips
from support import ROOT, execute

TESTS = ROOT / "tests"
ABSENT = "no-such-program"
REASON = f"needs {ABSENT}"
WAYS_TO_SKIP = {
    "marker": f"@pytest.mark.needs('sh', '{ABSENT}')\ndef test_it(): assert False",
    "call": f"def test_it(): pytest.skip('{REASON}')",
    "fixture": f"@pytest.fixture\ndef it(): pytest.skip('{REASON}')\ndef test_it(it): assert False",
    "skipif": f"@pytest.mark.skipif(True, reason='{REASON}')\ndef test_it(): assert False",
    "xfail": f"@pytest.mark.xfail(reason='{REASON}')\ndef test_it(): assert False",
    "module": f"pytest.skip('{REASON}', allow_module_level=True)",
}
RUNNERS = {
    "pytest": (["-m", "pytest", "-q", "tests/test_sample.py", "tests/test_other.py"], 0),
    "hazards": (["tests/hazards/run", "no-cairn", "tests/hazards/sample.c"], 0),
    "others": (["tests/skips.py", "sample", "--needs", "sh", ABSENT], skips.SKIPPED),
}


@pytest.fixture
def run(tmp_path):
    """Runs a copy of a runner on a test that skips, with a list of its own."""
    (tmp_path / "tests" / "hazards").mkdir(parents=True)
    for name in "conftest.py", "machine.py", "skips.py", "stalls.py", "hazards/run":
        shutil.copy(TESTS / name, tmp_path / "tests" / name)
    shutil.copy(ROOT / "pytest.ini", tmp_path)
    (tmp_path / "tests/hazards/sample.c").write_text(f"// needs: {ABSENT}, as a test says\n")
    (tmp_path / "tests/test_other.py").write_text("def test_it(): assert True\n")

    def run_with(words, status, listing="", way="marker", mode="listed"):
        (tmp_path / "tests/skips.txt").write_text(listing)
        (tmp_path / "tests/test_sample.py").write_text(f"import pytest\n{WAYS_TO_SKIP[way]}\n")
        env = {"TEST_SKIPS": mode, "TEST_PLATFORM": "here", "TEST_SKIP_LOG": tmp_path / "log"}
        return execute([sys.executable, "-B", *words], status, cwd=tmp_path, env=env)
    return run_with


@pytest.mark.parametrize("runner", RUNNERS)
def test_only_ci_fails_on_a_skip_that_is_not_listed(run, tmp_path, runner):
    words, skipped = RUNNERS[runner]
    assert "not in tests/skips.txt" in run(words, 1).stdout
    run(words, skipped, mode=None)
    assert re.fullmatch(rf"\S*sample\S*: {REASON}\n", (tmp_path / "log").read_text())
    for section in "all", "here":
        run(words, skipped, f"[{section}]\n*sample*:\n    {REASON}\nnever_skipped: a reason\n")


@pytest.mark.parametrize("way", WAYS_TO_SKIP)
def test_each_of_pytests_ways_to_skip_is_caught(run, way):
    words, _ = RUNNERS["pytest"]
    assert "not in tests/skips.txt" in run(words, 2 if way == "module" else 1, way=way).stdout
    run(words, 0, f"test_sample.py*: {REASON}\n", way)


@pytest.mark.parametrize("listing", [
    "sample: another reason", f"sampl: {REASON}", f"[elsewhere]\nsample: {REASON}",
    f"# sample: {REASON}"])
def test_a_row_must_fit_the_test_the_reason_and_the_platform(run, listing):
    assert "not in tests/skips.txt" in run(RUNNERS["others"][0], 1, listing).stdout


def test_a_row_without_a_reason_is_refused(run):
    assert "TEST: REASON" in run(RUNNERS["others"][0], 1, "sample:\n").stderr


def test_a_platforms_own_hazards_are_left_out_unbuilt(run, tmp_path):
    (tmp_path / "tests/hazards/sample.c").write_text("// expect: main alloc_count 1\nnot C\n")
    words, _ = RUNNERS["hazards"]
    assert "1 skipped" in run(words, 0, "[here]\nhazards/sample: it is not C\n").stdout
    assert "1 failed" in run(words, 1, "[elsewhere]\nhazards/sample: it is not C\n").stdout


def test_every_row_of_the_list_names_a_test():
    rows = [row for section in skips.read_list().values() for row in section]
    assert rows
    for pattern, _ in rows:
        path, _, name = pattern.partition("::")
        if name:
            defined = re.findall(r"^def (test_\w+)", (TESTS / path).read_text(), re.M)
            assert any(skips.matches(re.sub(r"(\[|(?<=\*)).*", "", name), each)
                       for each in defined), pattern
        else:
            assert list(TESTS.glob(f"{path}.*")), pattern


@pytest.mark.parametrize("name, is_there", [
    ("sh", True), (ABSENT, False), ("libm", True), ("libabsent", False), ("stdio.h", True),
    ("absent.h", False), ("Linux 2.6", True), ("Linux 100.0", False)])
def test_each_kind_of_name_is_probed(name, is_there):
    assert machine.has(name) == is_there


@pytest.mark.needs("perf events")
def test_the_probe_for_perf_events_sees_a_refusal(program):
    probe = [sys.executable, "-B", TESTS / "skips.py", "sample", "--needs", "perf events"]
    env = {"TEST_SKIPS": None, "TEST_SKIP_LOG": None}
    execute(probe, env=env)
    execute([program("core/refusing.c"), "perf_event_open", *probe], skips.SKIPPED, env=env)
