"""The commands that read profiles give on Windows what they give on Linux."""
import base64
import gzip
import json
import re
import shutil

import pytest
from wine import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
PLAIN = {"LANG": "C"}  # cairn.exe draws with more than ASCII only on a console


@pytest.fixture
def both(cairn, linux_cairn, tmp_path):
    """Asserts that both print the same for these words, and returns it."""
    for name in ("heap", "tree"):
        shutil.copytree(FIXTURES / name / "profile", tmp_path / name)

    def compare(*words, status=0):
        ours = cairn(*words, status=status)
        theirs = linux_cairn(*words, status=status, env=PLAIN)
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
        return ours.stdout
    return compare


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FIXTURES.glob("*/profile")))
def test_every_stored_profile_opens(cairn, linux_cairn, name):
    profile = f"../{name}/profile"
    cairn.directory = linux_cairn.directory = FIXTURES / name
    ours, theirs = cairn.json(profile), linux_cairn.json(profile)
    peaks = [report["largest_peak"] for report in (ours, theirs) if report.get("largest_peak")]
    for process in ours["processes"] + theirs["processes"] + peaks:
        del process["command"]  # quoted for each system's shell
    assert ours == theirs


@pytest.mark.parametrize("words", [
    "report heap", "report heap --json", "report heap --view top-down", "report heap --view sizes",
    "report heap --view bottom-up --function *r[d-f]q?est", "diff heap heap --json",
    *(f"export heap --format {name}" for name in
      ("folded", "speedscope", "callgrind", "massif", "svg", "csv", "chrome"))])
def test_output_is_the_same_to_the_byte(both, words):
    assert both(*words.split())


def test_the_page_holds_the_same_data(both, cairn, linux_cairn, tmp_path):
    def data(reader):
        reader("report", "heap", "--html", "page.html")
        packed = re.search(r"H4sI[A-Za-z0-9+/=]{200,}", (tmp_path / "page.html").read_text())
        text, _, columns = gzip.decompress(base64.b64decode(packed[0])).partition(b"\0")
        return json.loads(text), columns
    assert data(cairn) == data(linux_cairn)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
def test_check_reads_suppressions_as_windows_saves_them(both, tmp_path, encoding):
    both("check", "heap", status=1)
    mark = "\ufeff" * encoding.startswith("utf-16")
    (tmp_path / "rules").write_bytes(f"{mark}# příliš\r\nleak:parse_*\r\n".encode(encoding))
    both("check", "heap", "--suppressions", "rules")


def test_files_that_cairn_exe_writes_open_on_linux(both, cairn, linux_cairn, tmp_path):
    cairn("merge", "heap", "tree", "heap\\", "-o", "all")
    assert linux_cairn.json("all")["totals"]["alloc_bytes"] == sum(
        linux_cairn.json(name)["totals"]["alloc_bytes"] for name in ("heap", "tree"))
    for reader, folder in ((cairn, "ours"), (linux_cairn, "theirs")):
        (tmp_path / folder).mkdir()
        reader("export", "heap", "--format", "hpctoolkit", "-o", folder)
    for file in ("meta.db", "profile.db", "cct.db"):
        assert (tmp_path / "ours" / file).read_bytes() == (tmp_path / "theirs" / file).read_bytes()


@pytest.mark.parametrize("words", ["top 1", "snapshot 1", "attach 1",
                                   "export heap --format pprof -o out"])
def test_what_windows_lacks_says_so(both, cairn, words):
    [line] = cairn(*words.split(), status=2).stderr.splitlines()
    assert "on Linux" in line


def test_events_lists_what_can_be_recorded(cairn):
    usable, absent = cairn("events").stdout.split("Only on Linux")
    assert "MEMLEAK" in usable and "CPUTIME" in absent and "CPUTIME" not in usable
