"""Reports and exports of profiles whose every figure is known, some of them hostile."""
import random
import struct

import pytest
from support import raw
from support.forge import ESTIMATED, MAX, MIN, UNKNOWN, Forged, save

VIEWS = ("summary sites top-down bottom-up functions lines modules threads processes sizes "
         "metrics stats").split()


def sample(**options):
    return (Forged(**options).heap()
            .charge(["main", "parse", "std::vector<int>::push_back"], 2, 600, 0, 600, tag=6)
            .charge(["main", "load", "get"], 1, 300, 0, 300, tag=6)
            .charge(["work", "get"], 4, 100, 100, 50, thread=2, tag=2))


@pytest.fixture
def profile(tmp_path):
    return save(tmp_path / "run", sample())


def test_processes_are_summed_and_filtered(cairn, tmp_path):
    run = save(tmp_path / "run", sample(), sample(pid=200))
    report = cairn.json(run)
    assert (report["totals"]["leaked_bytes"], report["stats"]["samples_total"]) == (1800, 14)
    for flags, expected in [(["--process", "200"], 1000), (["--thread", "work*"], 200),
                            (["--function", "get", "--thread", "main"], 600),
                            (["--function", "vector::push_back"], 1200)]:
        assert cairn.json(run, *flags)["totals"]["alloc_bytes"] == expected
        assert sum(cairn.folded(run, "alloc_bytes", *flags).values()) == expected


def test_an_image_ends_by_exec_unless_its_pid_was_reused(cairn, tmp_path):
    run = save(tmp_path / "run", sample(end=0), sample(start=2, end=0), sample(start=3, flags=1))
    assert [p["end"] for p in cairn.json(run)["processes"]] == ["exec", "unknown", "exit"]


def test_ratios_and_extremes_are_computed_after_combining(cairn, tmp_path):
    image = Forged().heap().charge(["a"], 1, 90, 0, 0, 90, ~90).charge(["b"], 9, 10, 0, 0, 2, ~1)
    image.metric("most", column=4, combine=MAX)
    image.metric("least", column=5, combine=MIN)
    image.metric("mean", "alloc_bytes / alloc_count")
    image.metric("loop", "loop + 1")
    report = cairn.json(save(tmp_path / "run", image, image))
    assert [report["totals"][name] for name in ("most", "least", "mean")] == [90, 1, 10]
    assert report["marks"] == {"loop": ["unknown"]}


def test_marks_follow_a_figure_through_formulas(cairn, tmp_path):
    run = save(tmp_path / "run", Forged().heap(ESTIMATED).charge(["a"], 1, 90),
               Forged(pid=7).heap(UNKNOWN).charge(["a"], 1, 5))
    assert "~90 B*" in cairn("report", run, "--metric", "leaked_bytes").stdout


def test_findings_name_the_users_frame(cairn, profile):
    assert "parse a.c:7 [std::vector<int>::push_back] < main" in cairn("report").stdout
    assert "> parse a.c:7" in cairn("report", "--finding", "1").stdout
    assert "load a.c:7 < main" in cairn("report", "--fold", "get").stdout


def test_a_place_is_one_finding(cairn, tmp_path):
    run = save(tmp_path / "run", Forged().heap().charge(["main", "hoard"], 3, 6 << 20, 0, 5 << 20))
    finding, = cairn.json(run)["findings"]
    assert (finding["kind"], finding["function"]) == ("NOT FREED", "hoard")
    assert [(also["kind"], also["metric"], also["value"]) for also in finding["also"]] == [
        ("PEAK", "peak_bytes", 5 << 20)]
    assert "; 5.0 MiB at the peak" in cairn("report").stdout


@pytest.mark.parametrize("columns, rows", [(80, 24), (120, 40)])
def test_the_default_report_fits_one_screen(cairn, columns, rows):
    work = ("import time; text = [str(list(range(i % 300))) for i in range(20000)]; time.sleep(.1);"
            "open('out', 'w').write(''.join(text))")
    run = cairn.run("/usr/bin/python3", "-c", work,
                    flags=["-q", "-e", "MEMLEAK,CPUTIME,BLOCKTIME,IO,MMAP"])
    screen = {"COLUMNS": columns, "LINES": rows}
    fitted, whole = (run.report(*flags, env=screen).splitlines() for flags in ([], ["--all"]))
    assert len(fitted) < rows < len(whole) and max(map(len, fitted)) <= columns
    assert "--all adds" in fitted[-1] and set(fitted[:-1]) < set(whole)
    assert all(any(line.startswith(start) for line in fitted) for start in (" 1 ", "QUALITY"))
    assert not any(line.startswith("|") or line.endswith("|") for line in fitted)


def test_a_part_is_not_called_the_heap_peak(cairn, profile):
    assert "heap peak 950 B" in cairn("report").stdout
    assert "held 350 B of the heap peak" in cairn("report", "--function", "get").stdout


def test_diff_folds_as_a_report_does(cairn, tmp_path, profile):
    more = save(tmp_path / "more", sample().charge(["main", "load", "get"], 1, 300, 0, 300, tag=6))
    assert "get (a.c) < load" in cairn("diff", profile, more).stdout
    assert "load (a.c) < main" in cairn("diff", profile, more, "--fold", "get").stdout


def test_rows_add_up(cairn, profile):
    rows = cairn("report", "-v", "functions", "-m", "alloc_count", "-n", "1").stdout.splitlines()
    assert [row.split()[0] for row in rows[2:]] == ["5", "2", "7"]


@pytest.mark.parametrize("view", VIEWS)
def test_views_fit_and_names_stay_text(cairn, tmp_path, view):
    name = "\x1b[2J\udcff;\n" + "x" * 300
    run = save(tmp_path / "run", sample(command=name).charge([name], 1, 5000))
    text = cairn("report", run, "--view", view, env={"COLUMNS": 60}).stdout
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 60
    assert "\\xff" in cairn.json(run)["processes"][0]["command"]


def test_deep_stacks(cairn, tmp_path):
    path = ("ping", "pong") * 50_000
    run = save(tmp_path / "run", Forged().heap().charge(path, 1, 8))
    assert cairn.folded(run, "alloc_bytes") == {path: 8}
    lines = {view: cairn("report", run, "--view", view).stdout.count("\n") for view in VIEWS}
    shallow = save(tmp_path / "shallow", Forged().heap().charge(path[:2], 1, 8))
    assert lines.pop("stats") == cairn("report", shallow, "--view", "stats").stdout.count("\n")
    assert max(lines.values()) < 50


def test_damage_is_named_and_the_rest_is_read(cairn, tmp_path):
    cyclic = sample(pid=7)
    cyclic.tables[raw.NODES][1] = struct.pack("<2I", 2, 1)
    report = cairn.json(save(tmp_path / "run", sample(), b"junk" * 40, cyclic))
    assert report["totals"]["alloc_bytes"] == 2000
    assert report["marks"]["alloc_bytes"] == ["incomplete"]
    assert all(name in str(report["warnings"]) for name in ("run.1.0.cairn", "run.2.0.cairn"))


def test_corruption_never_crashes(cairn, profile):
    chance = random.Random(1)
    for _ in range(100):
        data = bytearray(bytes(sample()))
        for _ in range(20):
            data[chance.randrange(64, len(data))] = chance.choice([0, 1, 2, 255])
        (profile / "run.0.0.cairn").write_bytes(data)
        assert cairn("report", "--view", chance.choice(VIEWS), status=None).returncode in (0, 2)


def test_an_empty_run_does_not_look_clean(cairn, tmp_path):
    text = cairn("report", save(tmp_path / "run", Forged().heap())).stdout
    assert "No events were recorded" in text and "No findings" not in text
    assert "--view stats" in text.splitlines()[-1]


@pytest.mark.parametrize("words, hint", [
    ("report --metric leaked_byts", "leaked_bytes"), ("report --view topdown", "top-down"),
    ("report --function prase", "parse"), ("report --finding 9", "no finding 9"),
    ("report --jsno", "--json"), ("reprot", "report"), ("report nowhere", "nowhere"),
    ("report --view sites --from 1ms", "--view growth"), ("report -m cpu_time", "cairn run -e"),
    ("export -f folded -o run/run.0.0.cairn", "not overwritten"),
    ("export -f folded -o /dev/full", "cannot write")])
def test_bad_input_gets_one_line(cairn, profile, words, hint):
    line, = cairn(*words.split(), status=2).stderr.splitlines()
    assert hint in line
