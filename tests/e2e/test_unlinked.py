"""Names for plugins that were loaded from a memfd, or deleted once loaded."""
import re

import pytest
from support import execute, raw
from support.needs import need

SOURCE = "symbols/unlinked-plugins.c"
FILE_PIECES = 110


def plugin(program, function, *flags):
    return program(SOURCE, "-shared", "-fPIC", f"-DPLUGIN={function}", *flags)


def in_plugins(run):
    return {path[path.index("plugin_start") + 1:]: size
            for path, size in run.folded("alloc_bytes").items() if "plugin_start" in path}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("way", ["open", "closed", "deleted"])
def test_static_and_inlined_functions_of_a_short_process(cairn, program, way, build_id):
    if way != "open":
        need("Linux 5.13")  # to map a closed file again
    plugins = [plugin(program, name, f"-Wl,--build-id={build_id}") for name in ("fill", "sort")]
    run = cairn.run(program(SOURCE, "-ldl"), way, *plugins)
    assert in_plugins(run) == {("fill", "reserve"): 4000, ("sort", "reserve"): 4000}
    assert re.search(r"reserve unlinked-plugins.c:\d+", run.report("--metric", "alloc_bytes"))


def test_names_survive_the_launchers_absence_and_the_code_is_not_kept(cairn, program):
    command = [program(SOURCE, "-ldl"), "open", plugin(program, "fill")]
    (cairn.folder / "alone").mkdir()
    execute(command, env={"LD_PRELOAD": cairn.runtime, "CAIRN_OUTPUT": cairn.folder / "alone"})
    cairn("merge", "alone", "-o", "merged.cairn")
    for profile in "alone", "merged.cairn":
        assert [path[-2:] for path in cairn.folded(profile, "alloc_bytes")
                if "plugin_start" in path] == [("fill", "reserve")]
    for folder, has_code in (cairn.folder / "alone", True), (cairn.run(*command).profile, False):
        profile, = folder.glob("*.cairn")
        tables = raw.split_tables(raw.read_plain(profile)[1])
        assert bool(tables.get(FILE_PIECES)) == has_code


def test_a_locked_plugin_stays_locked(cairn, program):
    run = cairn.run(program(SOURCE, "-ldl"), "locked", plugin(program, "fill"))
    assert sum(in_plugins(run).values()) == 4000


def test_a_plugin_too_large_to_copy(cairn, program):
    (cairn.folder / "ballast").write_bytes(bytes(9 << 20))
    large = cairn.folder / "large.so"
    execute(["objcopy", "--add-section", ".ballast=ballast", plugin(program, "fill"), large],
            cwd=cairn.folder)
    command = [program(SOURCE, "-ldl"), "open", large]
    assert [path[0] for path in in_plugins(cairn.run(*command))] == ["fill"]
    # The launcher, which is the program's parent, opens it through /proc for as long as it runs.
    wait = ("launcher=$(awk '/^PPid/ {print $2}' /proc/$PPID/status); "
            "until ls -l /proc/$launcher/fd | grep -q memfd:plugin; do sleep 0.1; done")
    assert in_plugins(cairn.run(*command, env={"AFTERWARDS": wait})) == {("fill", "reserve"): 4000}
