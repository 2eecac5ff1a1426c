"""The hazards under wine: those of this folder, and Linux's where their source is portable.

A case's first comment says what must hold, as tests/hazards/run --help explains. Here plugins are
named plugin1.dll and so on, and `imports:` links the program with the first."""
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest
from wine import ROOT, Cairn, execute

HERE = Path(__file__).parent
OWN = sorted((HERE / "hazards").iterdir())
FOR_BOTH_RUNTIMES = ["cxx-new-delete-forms.cpp", "twin-callers.c"]
PORTABLE = [*FOR_BOTH_RUNTIMES, "cross-thread-address-reuse.c", "cxx-exceptions-new-handler.cpp",
            "deep-recursion.c", "depth-limit.c", "dynamic-and-realigned-frames.c",
            "inlined-and-cold-code.c", "path-limit.c", "program-defines-operator-new.cpp",
            "thread-limit.c"]
CASES = [(source, runtime) for runtime, names in (("msvcrt", PORTABLE), ("ucrt", FOR_BOTH_RUNTIMES))
         for source in (*OWN, *(ROOT / "tests" / "hazards" / name for name in names))]
FLAGS = (f"-I{ROOT}/tests/programs/common", f"-I{HERE}/include", "-Dmallopt(...)=", "-static",
         "-pthread", "-Wl,--disable-auto-image-base,--no-insert-timestamp")
# These allocate in mingw's libraries, and not in glibc, for which the shared figures were written.
MINGW_SUPPORT = {"pthread_barrier_wait", "__emutls_get_address"}


def directives(source: Path, key: str) -> list[str]:
    return re.findall(rf"^// {key}: *(.*\S)", source.read_text(), re.MULTILINE)


def holds(found: int, wanted: str) -> bool:
    low, dots, high = wanted.partition("..")
    return int(low) <= found <= float((high or "inf") if dots else low)


@pytest.fixture(scope="session")
def runtime_flags(tmp_path_factory: pytest.TempPathFactory) -> dict[str, tuple[str, ...]]:
    specs = tmp_path_factory.mktemp("ucrt") / "specs"
    usual = execute(["x86_64-w64-mingw32-gcc", "-dumpspecs"], specs.parent).stdout
    specs.write_text(usual.replace("-lmsvcrt", "-lucrt"))
    return {"msvcrt": (), "ucrt": (f"-specs={specs}", "-D_UCRT")}


def build(source: Path, flags: tuple[str, ...], program: Callable[..., Path], folder: Path) -> Path:
    plugins = [program(source, *flags, "-shared", f"-DPLUGIN={number}")
               for count in directives(source, "plugin") for number in range(1, int(count) + 1)]
    for number, plugin in enumerate(plugins, 1):
        shutil.copy(plugin, folder / f"plugin{number}.dll")
    if directives(source, "imports"):
        flags = (*flags, str(shutil.copy(plugins[0], folder)))
    return Path(shutil.copy(program(source, *flags), folder))


def figures(source: Path, reader: Cairn) -> list[tuple[str, int, str]]:
    """What is measured, its value, and the value that is wanted."""
    expectations = [line.rsplit(maxsplit=2) for line in directives(source, "expect")]
    paths = {metric: [(set(path.split(";")), value)
                      for path, value in reader.stacks(metric).items()]
             for metric in {metric for _, metric, _ in expectations}}
    found = [(f"{function} {metric}",
              sum(value for frames, value in paths[metric]
                  if function in frames and not frames & MINGW_SUPPORT), wanted)
             for function, metric, wanted in expectations]
    report = reader.json()
    for line in directives(source, "json") + directives(source, "json-alone"):
        section, key, wanted = line.split()
        # Linux's totals lack what the C runtime allocates as it starts.
        if section == "stats" or source in OWN:
            found.append((key, report[section].get(key, 0), wanted))
    return found


@pytest.mark.parametrize("source, runtime", CASES, ids=lambda value: getattr(value, "stem", value))
def test_hazard(source: Path, runtime: str, runtime_flags: dict[str, tuple[str, ...]],
                program: Callable[..., Path], cairn: Cairn, linux_cairn: Cairn) -> None:
    case = build(source, (*FLAGS, *runtime_flags[runtime]), program, cairn.directory)
    assert (b"api-ms-win-crt-heap" in case.read_bytes()) or runtime == "msvcrt"
    env = dict(line.split("=", 1) for line in directives(source, "env"))
    native = execute(["wine", case], cairn.directory)
    profiled = cairn.run(case, options=("--quiet",), env=env)
    assert profiled.stdout == native.stdout
    for pattern in directives(source, "warns"):
        assert re.search(pattern, " ".join(profiled.stderr.split()), re.IGNORECASE)
    measured = figures(source, linux_cairn)
    assert measured
    assert [figure for figure in measured if not holds(*figure[1:])] == []
