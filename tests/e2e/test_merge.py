"""cairn merge, and the views that compare ranks, against sums that Python makes."""
import collections
import json
import os
import random
import shutil
import statistics
import struct

import pytest
from support import execute, raw
from support.forge import ESTIMATED, MAX, MIN, UNKNOWN, Forged, save
from support.forged_jobs import ranked
from support.jobs import LEAK_BYTES, assert_names_the_leak, run_ranks


def random_job(folder, seed, size=13):
    """Returns {path: [each rank's leaked bytes]}, with the path innermost first."""
    draw = random.Random(seed)
    leaks = collections.defaultdict(lambda: [0] * size)
    images = [ranked(rank).heap() for rank in range(size)]
    for rank, image in enumerate(images):
        for _ in range(60):
            path = draw.choices("abc", k=draw.randint(1, 3))
            allocated = draw.randrange(2 ** draw.choice([4, 20, 50]))
            freed = draw.choice([0, allocated, allocated // 3])
            image.charge(path, 1, allocated, freed, freed, thread=draw.randint(1, 2),
                         tag=draw.randrange(3))
            leaks[tuple(reversed(path))][rank] += allocated - freed
    save(folder, *images)
    return leaks


def comparable(report):
    return {key: value for key, value in report.items() if key not in ("profile", "remarks")}


@pytest.mark.parametrize("seed", range(3))
def test_each_path_keeps_its_statistics(cairn, seed):
    leaks = random_job(cairn.folder / "job", seed)
    cairn("merge", "job", "-o", "all")
    for profile in "job", "all":
        cohort, = cairn.json(profile, "--metric", "leaked_bytes", "--limit", 1000)["imbalance"]
        found = {tuple(frame.split()[0] for frame in path["stack"]): path
                 for path in cohort["paths"]}
        assert set(found) == {path for path, values in leaks.items() if len(set(values)) > 1}
        for stack, path in found.items():
            values = leaks[stack]
            assert (path["sum"], path["min"], path["max"], path["holder"]["rank"]) == (
                sum(values), min(values), max(values), values.index(max(values)))
            assert path["mean"] == pytest.approx(statistics.mean(values))
            assert path["deviation"] == pytest.approx(statistics.pstdev(values))


def test_neither_order_nor_grouping_nor_threads_change_a_byte(cairn):
    random_job(cairn.folder / "job", 7)
    files = sorted((cairn.folder / "job").iterdir())
    cairn("merge", "job", "-o", "expected", "--threads", 1)
    for threads in 2, 3, 5, 20:
        random.Random(threads).shuffle(files)
        cairn("merge", *files[:4], "-o", "a", "-j", threads)
        cairn("merge", *files[4:9], "-o", "b", "-j", threads)
        cairn("merge", "b", *files[9:], "a", "-o", "again", "-j", threads)
        assert (cairn.folder / "again").read_bytes() == (cairn.folder / "expected").read_bytes()


def test_a_merged_file_reads_like_its_run_in_every_command(cairn, program):
    solver = shutil.copy(program("jobs/ranks.c"), cairn.folder)
    run_ranks(cairn, ["sh", "-c", f"{solver} 1; true"])
    cairn("merge", "job", "-o", "job.merged")
    (cairn.folder / "ranks").unlink()
    before, after = cairn.json("job"), cairn.json("job.merged")
    for key in "totals", "marks", "stats", "processes", "threads", "warnings", "metrics":
        assert after[key] == before[key]
    for flags in (), ("--process", "ranks"), ("--function", "build_mesh"):
        assert (cairn.folded("job.merged", "peak_bytes", *flags)
                == cairn.folded("job", "peak_bytes", *flags))
    assert_names_the_leak(cairn, "job.merged", 1)
    shutil.rmtree(cairn.folder / "job")
    assert "log_residual" in cairn("report").stdout and "merged file" in cairn("report").stdout
    check = "check", "job.merged", "--max", f"lost_bytes={LEAK_BYTES // 2}"
    cairn(*check, status=1)
    (cairn.folder / "known").write_text("leak:log_residual\n")
    cairn(*check, "--suppressions", "known")


def test_marks_notes_heaps_and_extremes_are_kept(cairn):
    images = []
    for rank, flags in enumerate([0, ESTIMATED, UNKNOWN]):
        image = ranked(rank).heap(flags)
        image.metric("longest", column=4, combine=MAX)
        image.metric("shortest", column=5, combine=MIN)
        image.add(raw.GROUPS, event=image.string("EVENT"), heap=image.string("pool"))
        image.add(raw.METRICS, name=image.string("alloc_bytes"), group=2, kind=raw.METRIC_STORED)
        image.charge(["main", "f"], 1, 100, 0, 100, 7 + rank, ~(3 + rank))
        image.sites.append((struct.pack("<4I", 2, 2, 1, 0),
                            raw.SITE_COLUMNS.pack(50 + rank, *[0] * 7)))
        image.tables[raw.NOTES] = [struct.pack("<2IQ", image.string(f"note {rank}"), 1, 0)]
        images.append(image)
    save(cairn.folder / "job", *images)
    cairn("merge", "job", "-o", "all")
    report = cairn.json("all")
    assert comparable(report) == comparable(cairn.json("job"))
    assert (report["totals"]["longest"], report["totals"]["shortest"]) == (9, 3)
    assert report["warnings"] == ["note 0", "note 1", "note 2"]
    assert cairn.folded("all", "alloc_bytes") == {("main", "f"): 200}
    assert cairn.folded("all", "alloc_bytes", "--heap", "pool") == {("main", "f"): 153}


def test_what_a_merge_did_not_keep_is_said_and_never_made_up(cairn):
    leaks = random_job(cairn.folder / "job", 1)
    cairn("merge", "job", "-o", "all")
    one = cairn("export", "all", "-f", "folded", "-m", "leaked_bytes", "--process", "rank:3")
    assert one.stdout == f"<paths merged> {sum(values[3] for values in leaks.values())}\n"
    assert "whole programs only" in one.stderr
    assert "whole programs only" in cairn("report", "all", "-p", "rank:3", "--function", "a",
                                          status=2).stderr
    assert "merged file" in cairn("report", "all", "--view", "growth").stdout
    assert "-e MEMCENTRIC" in cairn("report", "all", "--view", "touch", status=2).stderr
    assert cairn.json("all", "--function", "a")["processes"][0]["totals"] == {}


def test_bad_inputs_are_named_and_the_rest_is_merged_unchanged(cairn):
    job = save(cairn.folder / "job", *(ranked(n).heap().charge("a", 1, 10**n) for n in range(4)))
    (job / "run.1.0.cairn").write_bytes((job / "run.1.0.cairn").read_bytes()[:-70])
    (job / "run.3.0.cairn").write_bytes(b"rubbish")
    shutil.copy(job / "run.2.0.cairn", job / "same.cairn")
    (cairn.folder / "empty").mkdir()
    before = {path: path.read_bytes() for path in job.iterdir()}
    said = cairn("merge", "job", "./job", "empty", "-o", "all").stderr
    report = cairn.json("all")
    for words in ("run.1.0.cairn is damaged", "run.3.0.cairn is not a cairn profile",
                  "same.cairn repeats", "job was given twice", "empty holds no profile"):
        assert words in said and words in "\n".join(report["warnings"])
    assert report["totals"]["alloc_bytes"] == cairn.json("job")["totals"]["alloc_bytes"] == 101
    assert report["marks"]["alloc_bytes"] == ["incomplete"]
    assert before == {path: path.read_bytes() for path in job.iterdir()}


def test_no_process_is_counted_twice_through_a_merged_file(cairn):
    job = save(cairn.folder / "job", *(ranked(n).heap().charge("a", 1, 10**n) for n in range(4)))
    files = sorted(job.iterdir())
    cairn("merge", *files[:3], "-o", "low")
    cairn("merge", *files[2:], "-o", "high")
    cairn("merge", "low", "job", "-o", "all")
    assert cairn.json("all")["totals"]["alloc_bytes"] == 1111 and not cairn.json("all")["marks"]
    assert "high shares some processes with low" in cairn("merge", "high", "low", "-o", "x").stderr
    assert cairn.json("x")["totals"]["alloc_bytes"] == 111 and cairn.json("x")["marks"]
    cairn("merge", "job", "-o", "job/all.cairn")
    assert cairn.json("job")["totals"]["alloc_bytes"] == 1111


@pytest.mark.parametrize("words, cause", [
    (["job"], "add -o FILE"), (["absent", "-o", "x"], "cannot open absent"),
    (["job", "-o", "job/run.0.0.cairn"], "one of the inputs"),
    (["job/run.0.0.cairn", "-o", "job/run.1.0.cairn"], "not overwritten"),
    (["job", "-o", "job"], "not a plain file"), (["job", "-o", "absent/x"], "cannot write"),
    (["text", "-o", "x"], "nothing could be merged"),
])
def test_refusals_take_one_line(cairn, words, cause):
    save(cairn.folder / "job", ranked(0), ranked(1))
    (cairn.folder / "text").write_text("text")
    error = cairn("merge", *words, status=2).stderr
    assert cause in error and error.count("\n") == 1 and not (cairn.folder / "x").exists()


def test_a_damaged_merged_file_never_crashes_a_reader(cairn):
    random_job(cairn.folder / "job", 2, size=3)
    cairn("merge", "job", "-o", "all")
    packed = (cairn.folder / "all").read_bytes()
    (cairn.folder / "cut").write_bytes(packed[:-9])
    assert "cut" in cairn("report", "cut", status=2).stderr
    (cairn.folder / "body.zst").write_bytes(packed[64:])
    execute(["zstd", "-d", "body.zst"], cwd=cairn.folder)
    plain = packed[:12] + struct.pack("<I", raw.FINISHED) + packed[16:64] + (
        cairn.folder / "body").read_bytes()
    draw = random.Random(3)
    for _ in range(40):
        changed = bytearray(plain)
        for _ in range(3):
            changed[draw.randrange(16, len(plain) // 4) * 4] = draw.choice([0, 1, 2, 255])
        (cairn.folder / "bad").write_bytes(changed)
        assert cairn("report", "bad", "--json", status=None).returncode in (0, 2)
        assert cairn("merge", "bad", "-o", "out", status=None).returncode in (0, 2)


def test_threads_are_compared_in_a_lone_process(cairn):
    image = Forged().heap()
    for thread in 3, 4:
        image.add(raw.THREADS, members=1, tid=100 + thread, name=b"worker")
    for thread, size in {1: 10**6, 2: 100, 3: 900, 4: 100}.items():
        image.charge(["work"], 1, size, thread=thread)
    cohort = cairn.json(save(cairn.folder / "run", image))["imbalance"][0]
    assert (cohort["between"], cohort["count"]) == ("threads", 3)
    assert [peer["tid"] for peer in cohort["outliers"]] == [103]
    assert (cohort["paths"][0]["max"], cohort["paths"][0]["holder"]["tid"]) == (900, 103)


def test_a_hosts_peak_counts_only_what_was_held_at_one_moment(cairn):
    starts = {"together": [10, 10], "in-turn": [10, 5000]}
    images = [ranked(2 * n + i, host, start=start).heap().charge("a", 1, 1024, 0, 1024)
              for n, host in enumerate(starts) for i, start in enumerate(starts[host])]
    save(cairn.folder / "job", *images)
    cairn("merge", "job", "-o", "all")
    for profile in "job", "all":
        peaks = {host["host"]: host["heap_peak"] for host in cairn.json(profile)["hosts"]}
        assert peaks == {"together": 2048, "in-turn": 1024}
        assert "in-turn" in cairn("report", profile, "--view", "timeline").stdout


def test_processes_are_grouped_by_command(cairn):
    images = [Forged(pid=10 * n + 10, command=name).heap().charge("a", 1, size, 0, size)
              for n, (name, size) in enumerate([("cc1", 300), ("cc1", 500), ("ld", 200)])]
    save(cairn.folder / "run", *images)
    rows = cairn("report", "run", "--view", "commands").stdout.splitlines()
    assert rows[2].split()[:2] == ["800", "B"]
    assert "cc1 (2 runs; at most 500 B, in pid 20)" in rows[2]
    assert rows[3].split()[-1] == "ld"


def test_a_directory_too_large_for_memory_is_merged_as_it_is_read(cairn):
    if b"__asan_init" in cairn.binary.read_bytes():
        pytest.skip("a sanitizer cannot run with little address space")
    images = [ranked(rank).heap().charge("a", 1, rank) for rank in range(40)]
    for image in images:
        image.tables[999] = [bytes(3 << 20)]
    save(cairn.folder / "job", *images)
    report = json.loads(execute(["prlimit", f"--as={700 << 20}", "taskset", "-c",
                                 min(os.sched_getaffinity(0)), cairn.binary, "report", "job",
                                 "--json"], cwd=cairn.folder).stdout)
    assert report["totals"]["alloc_bytes"] == sum(range(40))
    assert "merged as it was read" in report["warnings"][0]
    assert not cairn.json("job")["warnings"]
