"""Names against llvm-symbolizer. The tests hand a profile with addresses of their choosing to the
launcher, and read the names file that it writes."""
import lzma
import re
import shutil
import struct
from pathlib import Path

import pytest
from support import PROGRAMS, execute, raw
from support.needs import need

FULL, NO_LINES, STRIPPED, FILE_GONE, FILE_DIFFERS = range(5)
NAMED_BINARIES, NAMED_ADDRESSES, NAMED_FRAMES = range(100, 103)
FRAME_DATA, MODULE_NO_FILE = 4, 4
SOURCE = PROGRAMS / "symbols/source-frames.cpp"
GRAB = ["shop::label", "shop::Shelf<long>::stock", "(anonymous namespace)::Hidden::grab"]


def installed(tool):
    need(tool)
    return tool


def build(folder, *flags, compiler="g++", source=SOURCE):
    execute([installed(compiler), "-g", source, "-o", "subject", *flags], cwd=folder)
    return folder / "subject"


def instructions(binary, *flags):
    listing = execute(["objdump", "-d", "--no-show-raw-insn", *flags, binary]).stdout
    return [int(at, 16) for at, text in re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.M)
            if not re.search(r"nop|xchg +%ax|int3", text)]


def symbols(binary, *flags):
    rows = (line.split() for line in execute(["nm", *flags, binary]).stdout.splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def build_id(binary):
    return "".join(re.findall(r"Build ID: (\w+)", execute(["readelf", "-n", binary]).stdout))


def profile_of(binary, addresses, kind=raw.FRAME_CODE, flags=raw.MODULE_EXECUTABLE, copied=()):
    def section(table, records):
        body = b"".join(records)
        return (struct.pack("<4I48x", table, len(records[0]), len(records), len(records))
                + body + bytes(-len(body) % raw.ALIGNMENT))

    status = binary.stat()
    module = raw.LAYOUTS[raw.MODULES][1].pack(8, flags, 0, status.st_size, status.st_mtime_ns,
                                              bytes.fromhex(build_id(binary)))
    frames = [raw.LAYOUTS[raw.FRAMES][1].pack(kind, 0, 1, at, 0, 0, 0, 0) for at in (0, *addresses)]
    strings = b"\0copied\0" + bytes(binary) + b"\0"
    body = (section(raw.STRINGS, [bytes([byte]) for byte in strings])
            + section(raw.MODULES, [bytes(len(module)), module]) + section(raw.FRAMES, frames))
    if copied:
        body += section(raw.MODULE_SYMBOLS, [struct.pack("<2I2Q", 1, 1, *copied)])
    return struct.pack("<8s2IQ40x", b"CAIRNPRF", 1, 0, raw.ALIGNMENT + len(body)) + body


def resolve(cairn, binary, profile, env=None):
    """The binary's quality, and {address: [(function, file, line), outermost first]}."""
    (cairn.folder / "made").write_bytes(profile)
    run = cairn.run("sh", "-c", 'cat made >"$CAIRN_OUTPUT/x" && cd "$CAIRN_OUTPUT" && '
                    'mv x "$CAIRN_RUN.0.0.cairn"', env=env)
    names, = run.profile.glob("*.names")
    (cairn.folder / "packed.zst").write_bytes(names.read_bytes()[raw.ALIGNMENT:])
    execute(["zstd", "-qdf", "packed.zst"], cwd=cairn.folder)
    tables = raw.split_tables((cairn.folder / "packed").read_bytes())
    strings = b"".join(tables[raw.STRINGS])
    frames = (struct.unpack_from("<3I", record) for record in tables[NAMED_FRAMES])
    addresses = (struct.unpack("<Q2I", record) for record in tables[NAMED_ADDRESSES])

    def text(index):
        return strings[index:strings.index(0, index)].decode()

    def take(count):
        return [(text(name), text(file), line)
                for name, file, line in (next(frames) for _ in range(count))]

    for record in tables[NAMED_BINARIES]:
        path, count, quality = struct.unpack("<2I48xI4x", record)
        found = {at: take(depth) for at, depth, _ in (next(addresses) for _ in range(count))}
        if Path(text(path)).resolve() == Path(binary).resolve():
            return quality, found
    raise AssertionError(f"{binary} is not in {names}")


def name_all(cairn, binary, *flags, **options):
    return resolve(cairn, binary, profile_of(binary, instructions(binary, *flags)), **options)


def chains(found):
    return [[function for function, _, _ in frames] for frames in found.values()]


def oracle(binary, addresses):
    """{address: [(file's name, line), outermost first]}"""
    output = execute([installed("llvm-symbolizer"), "--inlines", "--obj", binary],
                     input="".join(f"{at:#x}\n" for at in addresses)).stdout
    places = ([row.rsplit(":", 2) for row in block.splitlines()[1::2]]
              for block in output.strip().split("\n\n"))
    return {at: [(Path(file).name, int(line)) for file, line, _ in reversed(rows)]
            for at, rows in zip(addresses, places)}


def assert_same_lines(found, expected):
    compared = {at: places for at, places in expected.items() if places[-1][1]}
    assert len(compared) > 300
    assert {at: [(Path(file).name, line) for _, file, line in found[at]]
            for at in compared} == compared


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O2 -gdwarf-5"), ("g++", "-O2 -gdwarf-4 -no-pie"), ("g++", "-O0"), ("g++", "-O2 -gz"),
    ("g++", "-O2 -gz=zlib-gnu"),
    ("g++", "-O2 -Wl,--build-id=none"), ("clang++", "-O2 -gdwarf-5"), ("clang++", "-O2 -gdwarf-4")])
def test_every_instruction_has_the_oracles_lines(cairn, compiler, flags):
    binary = build(cairn.folder, *flags.split(), compiler=compiler)
    quality, found = name_all(cairn, binary, "-j.text")
    assert quality == FULL
    assert_same_lines(found, oracle(binary, list(found)))
    assert GRAB in chains(found)
    assert all(Path(file).is_absolute() and Path(file).exists()
               for file in {file for frames in found.values() for _, file, line in frames if line})
    assert not [name for chain in chains(found) for name in chain
                if not name or re.search(r"^_Z|\.cold|\[clone|\[abi", name)]


def test_discarded_code_does_not_lend_its_lines(cairn):
    unused = cairn.folder / "unused.h"
    unused.write_text("void unused(volatile int *p) {\n" + "*p += 1;\n" * 4000 + "}\n")
    binary = build(cairn.folder, "-O2", "-ffunction-sections", "-Wl,--gc-sections",
                   "-include", unused)
    _, found = name_all(cairn, binary, "-j.text")
    files = {Path(file).name for frames in found.values() for _, file, _ in frames}
    assert SOURCE.name in files and unused.name not in files
    assert GRAB in chains(found)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf_reads_like_whole(cairn, compiler, version):
    whole = name_all(cairn, build(cairn.folder, "-O2", version, compiler=compiler))
    split = build(cairn.folder, "-O2", version, "-gsplit-dwarf", compiler=compiler)
    assert list(cairn.folder.glob("*.dwo"))
    assert name_all(cairn, split) == whole


@pytest.mark.parametrize("compiler, place, version", [
    ("clang++", "object", "-gdwarf-4"), ("clang++", "object", "-gdwarf-5"),
    ("clang++", "package", "-gdwarf-5"), ("g++", "package", "-gdwarf-4"),
    ("g++", "moved", "-gdwarf-4"), ("g++", "moved", "-gdwarf-5")])
def test_split_dwarf_elsewhere_reads_like_whole(cairn, compiler, place, version):
    built = cairn.folder / "built"
    built.mkdir()
    (built / "first.cpp").write_text("int first(int n) { return n * n; }\n")

    def make(*flags):
        for source, output in (built / "first.cpp", "built/a.o"), (SOURCE, "built/b.o"):
            execute([installed(compiler), "-O2", version, *flags, "-c", source, "-o", output],
                    cwd=cairn.folder)
        execute([compiler, "built/a.o", "built/b.o", "-o", "subject"], cwd=cairn.folder)
        return cairn.folder / "subject"

    whole = name_all(cairn, make())
    binary = make("-gsplit-dwarf=single" if place == "object" else "-gsplit-dwarf")
    parts = sorted(built.glob("*.dwo"))
    assert len(parts) == (0 if place == "object" else 2)
    if place == "package":
        execute([installed("llvm-dwp"), *parts, "-o", f"{binary}.dwp"])
    for part in parts:
        part.rename(cairn.folder / (part.name if place == "moved" else "gone"))
    assert GRAB in chains(whole[1])
    assert name_all(cairn, binary) == whole


@pytest.mark.parametrize("form", [[], ["--dwarf-5"]])
def test_dwz_reads_like_whole(cairn, form):
    binary = build(cairn.folder, "-O2")
    whole = name_all(cairn, binary)
    shutil.copy(binary, cairn.folder / "twin")
    execute([installed("dwz"), *form, "-m", "shared.debug", "subject", "twin"], cwd=cairn.folder)
    assert name_all(cairn, binary) == whole
    execute(["objcopy", "--compress-debug-sections", binary])
    assert name_all(cairn, binary) == whole


def test_symbols_compressed_into_a_stripped_binary(cairn):
    binary = build(cairn.folder, "-O2", "-g0")
    whole = name_all(cairn, binary, "-j.text")
    execute(["objcopy", "--only-keep-debug", binary, "mini"], cwd=cairn.folder)
    (cairn.folder / "mini.xz").write_bytes(lzma.compress((cairn.folder / "mini").read_bytes()))
    execute(["objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", binary], cwd=cairn.folder)
    assert name_all(cairn, binary, "-j.text") == whole


@pytest.mark.parametrize("way", ["build id", "link", "link by checksum"])
def test_separate_debug_file(cairn, way):
    binary = build(cairn.folder, "-O2", *["-Wl,--build-id=none"] * ("checksum" in way))
    whole = name_all(cairn, binary)
    debug = cairn.folder / ".debug" / "subject.debug"
    if way == "build id":
        digits = build_id(binary)
        debug = cairn.folder / "root" / ".build-id" / digits[:2] / f"{digits[2:]}.debug"
    debug.parent.mkdir(parents=True)
    execute(["objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug])
    execute(["objcopy", "-S", *[f"--add-gnu-debuglink={debug}"] * ("link" in way), binary])
    settings = {"CAIRN_DEBUG_PATH": cairn.folder / "root"}
    assert name_all(cairn, binary, env=settings) == whole
    execute(["g++", "-g", SOURCE, "-o", debug])
    assert name_all(cairn, binary, env=settings)[0] == STRIPPED


def test_stripped_code_never_gets_a_neighbours_name(cairn):
    binary = build(cairn.folder, "-O2", "-Wl,--export-dynamic-symbol=main")
    _, whole = name_all(cairn, binary, "-j.text")
    execute(["strip", binary])
    quality, found = name_all(cairn, binary, "-j.text")
    assert quality == STRIPPED
    assert {frames[0] for frames in found.values() if frames} == {("main", "", 0)}
    assert all(whole[at][0][0] == "main" for at, frames in found.items() if frames)


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_another_build_or_no_file_gives_no_names(cairn, flags):
    binary = build(cairn.folder, "-O2", *flags)
    main = symbols(binary)["main"]
    profile = profile_of(binary, [main])
    copied = profile_of(binary, [main, main + 4], flags=MODULE_NO_FILE, copied=(main, 4))
    build(cairn.folder, "-O1", *flags)
    assert resolve(cairn, binary, profile) == (FILE_DIFFERS, {main: []})
    binary.unlink()
    assert resolve(cairn, binary, profile) == (FILE_GONE, {main: []})
    assert resolve(cairn, binary, copied)[1] == {main: [("copied", "", 0)], main + 4: []}


@pytest.mark.parametrize("flags", [[], ["-fcf-protection", "-Wl,-z,ibtplt"]])
def test_stubs_and_variables(cairn, flags):
    binary = build(cairn.folder, "-O2", *flags)
    listing = execute(["objdump", "-d", binary]).stdout
    stub = int(re.search(r"^(\w+) <malloc@plt>:", listing, re.M)[1], 16)
    assert chains(resolve(cairn, binary, profile_of(binary, [stub]))[1]) == [["malloc@plt"]]
    inside = symbols(binary)["static_table"] + 399
    variable = profile_of(binary, [inside], kind=FRAME_DATA)
    assert chains(resolve(cairn, binary, variable)[1]) == [["static_table"]]


def test_libc_functions_have_their_public_names(cairn):
    libc = Path(execute(["cc", "-print-file-name=libc.so.6"]).stdout.strip()).resolve()
    exported = symbols(libc, "-D", "--without-symbol-versions")
    wanted = ["free", "strdup", "fopen", "puts", "getdelim", "asprintf"]
    profile = profile_of(libc, [exported[name] + 1 for name in wanted], flags=0)
    _, found = resolve(cairn, libc, profile)
    assert [found[exported[name] + 1][0][0] for name in wanted] == wanted


def test_aliases_are_not_taken_for_folded_functions(cairn):
    libc = Path(execute(["cc", "-print-file-name=libc.so.6"]).stdout.strip()).resolve()
    exported = symbols(libc, "-D", "--without-symbol-versions")
    wanted = ["clone", "vfork", "syscall", "getpid", "setjmp", "strtol", "read", "calloc"]
    profile = profile_of(libc, [exported[name] + 1 for name in wanted])
    _, found = resolve(cairn, libc, profile)
    assert not [name for name in wanted if " or " in found[exported[name] + 1][0][0]]


def test_fortran(cairn):
    binary = build(cairn.folder, compiler="gfortran", source=SOURCE.with_suffix(".f90"))
    found = chains(name_all(cairn, binary)[1])
    assert all([name] in found for name in ["mesh::refine", "report", "solver"])


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(cairn, mangling):
    binary = build(cairn.folder, "-O", "--crate-name=demo", *mangling, compiler="rustc",
                   source=SOURCE.with_suffix(".rs"))
    symbol, = (name for name in symbols(binary) if "4shop4open" in name)
    found = chains(name_all(cairn, binary, f"--disassemble={symbol}")[1])
    assert ["demo::shop::open", "demo::shop::stock"] in [chain[:2] for chain in found]


@pytest.mark.parametrize("fate", ["rm subject", "cp /bin/true new && mv new subject"])
def test_names_outlive_a_binary_lost_during_the_run(cairn, program, fate):
    shutil.copy(program("heap/leak-and-wait.c"), cairn.folder / "subject")
    run = cairn.run("./subject", fate)
    assert run.inclusive("leak_before", "leaked_bytes") == 1000
    assert run.inclusive("leak_after", "leaked_bytes") == 234


def test_damaged_names_file_falls_back_on_the_binaries(cairn, program):
    run = cairn.run(program("heap/leak-and-wait.c"))
    names, = run.profile.glob("*.names")
    names.write_bytes(names.read_bytes()[:-9])
    assert run.inclusive("leak_before", "leaked_bytes") == 1000


@pytest.mark.needs("libdebuginfod")
def test_debuginfod_is_asked_only_by_readers_and_only_when_set(cairn, program):
    whole = program("heap/leak-and-wait.c")
    served = cairn.folder / "server" / "buildid" / build_id(whole) / "debuginfo"
    served.parent.mkdir(parents=True)
    shutil.copy(whole, served)
    execute(["strip", whole, "-o", cairn.folder / "subject"])
    server = {"DEBUGINFOD_URLS": (cairn.folder / "server").as_uri(),
              "DEBUGINFOD_CACHE_PATH": cairn.folder / "cache"}
    run = cairn.run("./subject", env=server)
    assert not (cairn.folder / "cache").exists()
    export = ["export", run.profile, "--format", "folded", "--metric", "leaked_bytes"]
    assert "leak_before" not in cairn(*export).stdout
    assert "leak_before" in cairn(*export, env=server).stdout


@pytest.mark.parametrize("libc", ["as installed", "stripped"])
def test_time_in_a_system_call_belongs_to_its_function(cairn, program, libc):
    """From glibc 2.41, read makes the call through helpers that it does not export."""
    settings = {}
    if libc == "stripped":
        path = execute(["cc", "-print-file-name=libc.so.6"]).stdout.strip()
        known = bytes.fromhex(build_id(path))
        (cairn.folder / "libc.so.6").write_bytes(
            Path(path).read_bytes().replace(known, known[::-1]))
        settings = {"LD_LIBRARY_PATH": cairn.folder}
    run = cairn.run("env", *(f"{key}={value}" for key, value in settings.items()),
                    program("symbols/reads-zeros.c"), flags=["--quiet", "-e", "CPUTIME"])
    stacks = run.folded("cpu_time")
    below = {path[path.index("read"):] for path in stacks if "read" in path}
    assert any(name.startswith("libc.so.6+") for path in stacks for name in path) or not settings
    assert ("read",) in below
    assert not [path for path in below if re.search(r"syscall_cancel|libc.so.6\+", path[-1])]


def test_nobody_is_asked_to_put_the_vdso_back(cairn):
    source = cairn.folder / "clock.c"
    source.write_text(f"""#include "{PROGRAMS}/common/burn.h"
        int main(void) {{
            int64_t reading = clock_ns(CLOCK_THREAD_CPUTIME_ID);
            for (int64_t ran = 0; ran < 250000000; ran += cpu_step_ns(&reading))
                for (int i = 0; i < 10000; i++) clock_ns(CLOCK_MONOTONIC);
        }}""")
    run = cairn.run(build(cairn.folder, compiler="gcc", source=source),
                    flags=["--quiet", "-e", "CPUTIME"])
    assert "[vdso]" in run.report("--view", "modules")
    assert "could not be read" not in run.report()
