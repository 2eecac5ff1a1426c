"""REGROW on generated patterns of growth. The program counts its own buffers and steps, with and
without the advice."""
import random
import re

import pytest
from support import PROGRAMS, execute

COMPANIES = ["alone", "after_work", "before_work", "after_threads", "in_threads"]
# The factor in eighths, and what is added. The fourth is how Go grows a slice.
RULES = {"2": (16, 0), "1.5": (12, 0), "1.125": (9, 0), "mixed": (10, 192), "constant": (8, None)}


@pytest.fixture(scope="module")
def patterns(tmp_path_factory):
    binary = tmp_path_factory.mktemp("patterns") / "patterns"
    execute(["gcc", "-O0", "-g", "-pthread", PROGRAMS / "advice" / "patterns.c", "-o", binary])
    return binary


def counted(binary, settings):
    output = execute([binary, *map(str, settings.values())]).stdout
    return dict(zip(["buffers", "steps", "capacities", "largest"], map(int, output.split())))


def generate(rule, company, seed):
    """Settings with enough steps for a finding, and few enough bytes to copy."""
    draw = random.Random(f"{rule} {company} {seed}").choice
    eighths, increment = RULES[rule]
    if increment is None:
        increment, buffers = draw([8, 24, 100]), draw([1, 1, 3, 20, 300, 5000])
        first, length = increment, increment * max(draw([2500, 4000]) // buffers, draw([30, 70]))
    else:
        buffers = draw([300, 1500, 5000] if eighths > 9 else [50, 300, 1500])
        first, length = draw([4, 16, 40, 256]), draw([9000, 14000, 20000])
    return dict(eighths=eighths, increment=increment, first=first, copies=draw([0, 1]),
                buffers=buffers, length=length, varied=draw([0, 1]), keeps=draw([0, 1]),
                company=COMPANIES.index(company))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("company", COMPANIES)
@pytest.mark.parametrize("rule", RULES)
def test_the_buffers_the_size_and_the_saving(cairn, patterns, rule, company, seed):
    settings = generate(rule, company, seed)
    before = counted(patterns, settings)
    profile = cairn.run(patterns, *map(str, settings.values()))
    report, text = profile.json(), profile.report()
    finding, = [figure for finding in report["findings"] for figure in [finding, *finding["also"]]
                if figure["kind"] == "REGROW"]
    context = f"{settings} {before} {finding['advice']}"
    buffers = int(re.search(r"outgrown in ~?([\d,]+) buffer", text)[1].replace(",", ""))
    assert buffers == pytest.approx(before["buffers"], rel=0.1), context

    size = int(re.search(r"reserve ([\d,]+) bytes", finding["advice"])[1].replace(",", ""))
    advised = {**settings, "first": size}
    if "double it" in finding["advice"]:
        advised.update(eighths=16, increment=0)
    after = counted(patterns, advised)
    assert before["steps"] - after["steps"] == pytest.approx(finding["saving"]["amount"],
                                                             rel=0.15), context
    assert size <= 1.05 * before["largest"], context
    if not settings["varied"]:
        assert size >= 0.85 * before["largest"], context
    elif settings["keeps"]:
        assert size * settings["buffers"] <= 1.6 * before["capacities"], context
