"""Random allocator calls, against the books that the program keeps itself."""
import functools

import pytest
from support import inclusive


@pytest.mark.parametrize("seed, threads, allocator", [
    (1, 1, None), (2, 1, None), (3, 2, None), (4, 4, None), (5, 16, None),
    (6, 1, "libjemalloc.so.2"), (7, 4, "libjemalloc.so.2"), (8, 4, "libtcmalloc_minimal.so.4"),
    (9, 4, "libmimalloc.so.2")])
def test_every_site_matches_the_programs_own_books(cairn, program, seed, threads, allocator):
    link = ["-Wl,--no-as-needed", f"-l:{allocator}"] if allocator else []
    run = cairn.run(program("heap/model.c", *link), seed, threads)
    folded = functools.cache(run.folded)
    expected = {(site, metric): int(value)
                for site, metric, value in map(str.split, run.stdout.splitlines())}
    assert len(expected) >= 32
    assert {(site, metric): inclusive(folded(metric), site)
            for site, metric in expected} == expected
