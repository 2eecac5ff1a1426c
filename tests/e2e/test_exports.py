"""Each export, loaded by a reader that is not ours, gives the report's totals."""
import collections
import csv
import json
import os
import pty
import re
from xml.etree import ElementTree

import pytest
import yaml

from support import execute
from support.forge import MAX, Forged, save
from support.hpctoolkit import Database

HOSTILE = ['</script><b a="1">', "=cmd|' /C calc'!A0", "semi;colon, \"quoted\"", "new\nline#1",
           "stray\udcffbyte\uffff", "(7) \x1b[31m"]
FORMATS = ["pprof", "speedscope", "callgrind", "massif", "svg", "csv", "hpctoolkit"]


@pytest.fixture(params=["real", "hostile"])
def profile(request, cairn, program, tmp_path):
    """A profile, and its totals."""
    if request.param == "real":
        path = cairn.run("sh", "-c",
                         f"{program('heap/size-mix.c')}; {program('heap/wrappers.c')}").profile
    else:
        image = Forged(command="=prog <&> #\n").heap()
        for number, name in enumerate(HOSTILE, 1):
            image.charge(["main", name, name], number, 1000 * number, 10, 500,
                         thread=1 + number % 2)
        path = save(tmp_path / "forged", image)
    return path, cairn.json(path)["totals"]


def export(cairn, path, form, *flags):
    output = cairn.folder / f"export.{form}"
    cairn("export", path, "--format", form, "-o", output, *flags)
    return output


def test_pprof(cairn, profile, tmp_path):
    path, totals = profile
    output = export(cairn, path, "pprof")
    for theirs, ours in [("alloc_objects", "alloc_count"), ("alloc_space", "alloc_bytes"),
                         ("inuse_space", "leaked_bytes"), ("peak_bytes", "peak_bytes")]:
        unit = [] if theirs == "alloc_objects" else ["-unit=B"]
        top = execute(["go", "tool", "pprof", "-top", "-nodefraction=0", f"-sample_index={theirs}",
                       *unit, output], env={"HOME": tmp_path}).stdout
        assert int(re.search(r"of (\d+)B? total", top)[1]) == totals[ours]
        main = re.search(r"(\d+)B? +[\d.]+% +main$", top, re.MULTILINE)
        assert int(main[1]) == sum(value for stack, value in cairn.folded(path, ours).items()
                                   if "main" in stack)


def test_callgrind(cairn, profile):
    path, totals = profile
    output = export(cairn, path, "callgrind")

    def annotate(*flags):
        result = execute(["callgrind_annotate", "--show=alloc_bytes", "--sort=alloc_bytes",
                          "--threshold=100", "--auto=no", "--show-percs=no", *flags, output],
                         cwd=cairn.folder)
        assert result.stderr == ""
        rows = re.findall(r"^ *([\d,]+) +(\S.*)$", result.stdout, re.MULTILINE)
        return {name: int(value.replace(",", "")) for value, name in rows}

    own = annotate()
    assert own.pop("PROGRAM TOTALS") == totals["alloc_bytes"] == sum(own.values())
    below_main = sum(value for stack, value in cairn.folded(path, "alloc_bytes").items()
                     if "main" in stack)
    assert below_main == sum(value for name, value in annotate("--inclusive=yes").items()
                             if re.search(r":main( |$)", name))


def test_massif(cairn, profile):
    path, totals = profile
    printed = execute(["ms_print", "--threshold=0", export(cairn, path, "massif")]).stdout
    roots = re.findall(r"% \(([\d,]+)B\) \(heap allocation functions\)", printed)
    assert [int(root.replace(",", "")) for root in roots] == [totals["peak_bytes"],
                                                              totals["leaked_bytes"]]
    firsts = re.findall(r"^->[\d.]+% \(([\d,]+)B\)", printed, re.MULTILINE)
    assert sum(int(value.replace(",", "")) for value in firsts) == (totals["peak_bytes"]
                                                                    + totals["leaked_bytes"])


def test_speedscope_events_are_nested_and_add_up(cairn, profile):
    path, totals = profile
    document = json.loads(export(cairn, path, "speedscope").read_text())
    for part in document["profiles"]:
        stack, at = [], 0
        for event in part["events"]:
            assert event["at"] >= at and document["shared"]["frames"][event["frame"]]["name"]
            at = event["at"]
            if event["type"] == "O":
                stack.append(event["frame"])
            else:
                assert stack.pop() == event["frame"]
        assert not stack and at == part["endValue"] == totals[part["name"].split()[0]]


def test_svg(cairn, profile):
    path, totals = profile
    picture = ElementTree.parse(export(cairn, path, "svg", "--metric", "alloc_bytes")).getroot()
    assert {element.tag.split("}")[1] for element in picture.iter()} == {"svg", "g", "rect",
                                                                         "text", "title"}
    top = [box for box in picture if box.get("data-row") == "0"]
    assert sum(int(box.get("data-value")) for box in top) == totals["alloc_bytes"]


def test_csv(cairn, profile):
    path, totals = profile
    with open(export(cairn, path, "csv"), newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for metric in "alloc_bytes", "leaked_bytes", "peak_bytes":
        assert sum(int(row[metric]) for row in rows) == totals[metric]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+@"))]


def test_hpctoolkit(cairn, profile):
    path, totals = profile
    folder = export(cairn, path, "hpctoolkit")
    database = Database(folder)
    presentation = yaml.safe_load((folder / "metrics" / "default.yaml").read_text())
    assert [root["name"] for root in presentation["roots"]] == database.metrics
    for metric in "alloc_bytes", "leaked_bytes", "peak_bytes":
        threads = range(1, len(database.profiles))
        assert database.value(0, metric, "execution") == totals[metric]
        assert sum(database.value(0, metric, "execution", n) for n in threads) == totals[metric]
        below, lines = collections.Counter(), collections.Counter()
        for context, (parent, label) in database.contexts.items():
            below[parent] += database.value(context, metric, "execution")
            lines[parent] += database.value(context, metric, "point") * isinstance(label, int)
        for context in database.contexts:
            own = database.value(context, metric, "point")
            assert database.value(context, metric, "execution") == own + below[context]
            assert database.value(context, metric, "function") == own + lines[context]


@pytest.mark.parametrize("form", FORMATS)
def test_empty_and_very_deep_profiles(cairn, tmp_path, form):
    deep = Forged().heap().charge(["down", "again"] * 30_000, 1, 64, 0, 64)
    for name, image in ("empty", Forged().heap()), ("deep", deep):
        output = tmp_path / f"{name}.out"
        cairn("export", save(tmp_path / name, image), "--format", form, "-o", output)
        assert output.stat().st_size


def test_refusals_leave_nothing_behind(cairn, tmp_path):
    image = Forged().heap()
    image.metric("largest", column=5, combine=MAX)
    path = save(tmp_path / "forged", image.charge(["main"], 1, 8, 0, 8, 0, 77))
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "mine").write_text("keep")
    before = set(tmp_path.rglob("*"))
    for flags, words in [(["pprof", "-m", "largest", "-o", "out"], "does not add up"),
                         (["hpctoolkit"], "name it with -o"),
                         (["hpctoolkit", "-o", "taken"], "new or empty directory")]:
        assert words in cairn("export", path, "--format", *flags, status=2).stderr
    assert set(tmp_path.rglob("*")) == before
    assert "77," in cairn("export", path, "--format", "csv", "-m", "largest").stdout

    ours, terminal = pty.openpty()
    refusal = cairn("export", path, "--format", "pprof", stdout=terminal, status=2)
    assert "terminal" in refusal.stderr
    os.close(ours)
    os.close(terminal)
