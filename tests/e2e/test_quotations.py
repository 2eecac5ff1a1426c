"""Source is quoted only from the version of a file that was compiled."""
import base64
import gzip
import os
import re
import shutil
import time

import pytest
from support import execute

TEXT = """#include <stdlib.h>
void *volatile lost_block;
int main(void) {
    lost_block = malloc(100);
    lost_block = NULL;
    return 0;
}
"""
EDITED = TEXT.replace("100", "200")
HOUR = 3600


def write(path, text, hours_ago):
    path.write_text(text)
    os.utime(path, (time.time() - hours_ago * HOUR,) * 2)


def build(cairn, compiler):
    """The source is three hours old and the binary two. Only clang records a checksum."""
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    write(cairn.folder / "case.c", TEXT, 3)
    execute([compiler, "-O0", "-gdwarf-5", "case.c", "-o", "case"], cwd=cairn.folder)
    os.utime(cairn.folder / "case", (time.time() - 2 * HOUR,) * 2)
    return cairn.folder / "case.c"


def page_data(cairn, profile):
    cairn("report", profile, "--html", "page.html", "--source")
    packed = re.search(r"H4sI[A-Za-z0-9+/=]+", (cairn.folder / "page.html").read_text())[0]
    return gzip.decompress(base64.b64decode(packed)).decode(errors="replace")


def quotations(cairn, profile):
    """The sizes that the summary, the finding and the page show in the call of malloc."""
    wide = {"COLUMNS": "160"}
    texts = [cairn("report", profile, env=wide).stdout,
             cairn("report", profile, "--finding", "1", env=wide).stdout,
             page_data(cairn, profile)]
    return [re.findall(r"malloc\((\d+)\)", text) for text in texts]


QUOTED, WITHHELD = [["100"]] * 3, [[]] * 3


@pytest.mark.parametrize("compiler, reason", [
    ("gcc", "case.c is newer than the binary"), ("clang", "case.c does not match the binary")])
def test_edited_before_the_run(cairn, compiler, reason):
    write(build(cairn, compiler), EDITED, 1)
    run = cairn.run("./case")
    cairn("merge", run.profile, "-o", "all.cairn")
    assert quotations(cairn, run.profile) == quotations(cairn, "all.cairn") == WITHHELD
    assert reason in run.report("--finding", "1")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_after_the_run_only_the_contents_count(cairn, compiler):
    source = build(cairn, compiler)
    run = cairn.run("./case")
    cairn("merge", run.profile, "-o", "all.cairn")
    (cairn.folder / "case").unlink()
    write(source, EDITED, 5)
    assert quotations(cairn, run.profile) == quotations(cairn, "all.cairn") == WITHHELD
    write(source, TEXT, -1)
    assert quotations(cairn, run.profile) == quotations(cairn, "all.cairn") == QUOTED


def test_a_checksum_outweighs_the_times(cairn):
    source = build(cairn, "clang")
    write(source, TEXT, -1)
    assert quotations(cairn, cairn.run("./case").profile) == QUOTED
    write(source, EDITED, 3)
    assert quotations(cairn, cairn.run("./case").profile) == WITHHELD


def test_a_source_that_is_absent_during_the_run(cairn):
    source = build(cairn, "gcc")
    source.unlink()
    run = cairn.run("./case")
    write(source, TEXT, 3)
    assert quotations(cairn, run.profile) == QUOTED
    write(source, EDITED, 1)
    assert quotations(cairn, run.profile) == WITHHELD


@pytest.mark.parametrize("text, expected", [
    (TEXT, QUOTED), (TEXT.replace("(void) {", "(void) {\n    void *more = malloc(1);"), WITHHELD),
    (TEXT.replace("#include <stdlib.h>\n", ""), WITHHELD)])
def test_a_binary_copied_after_the_edit(cairn, text, expected):
    write(build(cairn, "gcc"), text, 1)
    shutil.copyfile(cairn.folder / "case", cairn.folder / "copy")
    (cairn.folder / "copy").chmod(0o700)
    assert quotations(cairn, cairn.run("./copy").profile) == expected
