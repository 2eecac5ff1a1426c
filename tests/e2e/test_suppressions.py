"""Suppression rules, against the tools that they were written for."""
import functools
import json
import re
import shutil
from pathlib import Path

import pytest
from support import PROGRAMS, execute
from support.needs import need

VALGRIND = ["valgrind", "-q", "--leak-check=full", "--show-leak-kinds=definite"]
# Valgrind 3.19 cannot read clang's DWARF 5.
CPP = ["check/suppressed.cpp", "-std=c++17", "-gdwarf-4"]
INLINED = ["check/inlined-leaks.cpp", "-gdwarf-4"]
NO_INLINED = "--read-inline-info=no"
BUILT_IN = '-DRULES="# fonts\\nleak:font_cache\\n"'


def rule(frames):
    return "{\nknown\nMemcheck:Leak\n%s\n}\n" % "\n".join(frames.split(" | "))


def lost(cairn, profile, *flags, **options):
    """The bytes that the rules leave."""
    result = cairn("report", profile, "--json", *flags, **options)
    return json.loads(result.stdout)["totals"]["lost_bytes"]


def lost_with(cairn, profile, rules):
    (cairn.folder / "rules").write_text(rules)
    return lost(cairn, profile, "--suppressions", "rules")


@functools.cache
def valgrind_leaks(binary, *flags):
    """The size of each leak, with the rule that Valgrind writes for it."""
    log = execute([*VALGRIND, "--gen-suppressions=all", *flags, binary]).stderr
    found = re.findall(r"== ([\d,]+) [^\n]*definitely lost.*?\n(\{\n.*?\n\}\n)", log, re.S)
    return [(int(size.replace(",", "")), text) for size, text in found]


def valgrind_rules(binary, *flags):
    return "".join(text for _, text in valgrind_leaks(binary, *flags))


def lost_in_valgrind(binary, rules):
    log = execute([*VALGRIND, f"--suppressions={rules}", binary]).stderr
    sizes = re.findall(r"== ([\d,]+) [^\n]*definitely lost", log)
    return sum(int(size.replace(",", "")) for size in sizes)


@pytest.fixture(scope="module",
                params=["-O2", "-O0", "-g0", "-static-libstdc++", "gfortran -O0", "gfortran -O2",
                        "rustc -Copt-level=0", "rustc -O -Ccodegen-units=256"])
def leaky(request, program, tmp_path_factory):
    if request.param.startswith("-"):
        return program(*CPP, request.param)
    compiler, *flags = request.param.split()
    need(compiler)
    binary = tmp_path_factory.mktemp("leaky") / "suppressed"
    source = "check/suppressed.rs" if compiler == "rustc" else "check/suppressed.f90"
    execute([compiler, *flags, "-g", PROGRAMS / source, "-o", binary], cwd=binary.parent)
    return binary


@pytest.mark.needs("valgrind")
def test_valgrinds_rules_work_here(cairn, leaky):
    profile = cairn.run(leaky).profile
    leaks = valgrind_leaks(leaky)
    assert lost(cairn, profile) == sum(size for size, _ in leaks) > 0
    cairn("merge", profile, "-o", "merged.cairn")
    for stored in [profile, "merged.cairn"]:
        assert lost_with(cairn, stored, "".join(text for _, text in leaks)) == 0


@pytest.mark.needs("valgrind")
def test_generated_rules_work_in_both(cairn, leaky):
    profile = cairn.run(leaky).profile
    cairn("check", profile, "--gen-suppressions", "known", status=1)
    cairn("check", profile, "--suppressions", "known")
    assert execute([*VALGRIND, f"--suppressions={cairn.folder / 'known'}", leaky]).stderr == ""


@pytest.mark.needs("valgrind")
@pytest.mark.parametrize("flag", ["-O2", "-g0"])
def test_each_of_valgrinds_rules_covers_its_own_leak_alone(cairn, program, flag):
    binary = program(*CPP, flag)
    profile = cairn.run(binary).profile
    leaks = valgrind_leaks(binary)
    total = sum(size for size, _ in leaks)
    for _, text in leaks:
        if flag == "-g0" and "in_c" in text:
            continue  # with no lines, its calls are one frame
        covered = sum(size for size, other in leaks if other == text)
        # With no inlined call in it, the rule may be from a build that showed none.
        covered = max(covered, sum(size for size, other in valgrind_leaks(binary, NO_INLINED)
                                   if other == text))
        assert total - lost_with(cairn, profile, text) == covered, text


@pytest.mark.needs("valgrind")
def test_other_calls_in_a_frame_do_not_hide_its_allocator(cairn, program):
    binary = program("check/mixed-calls.cpp", "-O2", "-g0")
    profile = cairn.run(binary).profile
    cairn("merge", profile, "-o", "merged.cairn")
    wrong = ["fun:calloc | fun:with_malloc", "fun:_Znwm | fun:with_malloc",
             "fun:_Znwm | fun:with_new", "fun:calloc | fun:with_new"]
    right = ["fun:malloc | fun:with_malloc", "fun:_Znam | fun:with_new"]
    for rules, left in [(wrong, 123), (right, 3)]:
        for stored in [profile, "merged.cairn"]:
            assert lost_with(cairn, stored, "".join(map(rule, rules))) == left
        assert lost_in_valgrind(binary, cairn.folder / "rules") == left


@pytest.mark.needs("valgrind")
def test_a_rule_may_go_on_past_the_stack(cairn, program):
    binary = program("check/mixed-calls.cpp", "-O2", "-s")
    profile = cairn.run(binary).profile
    assert lost_with(cairn, profile, valgrind_rules(binary)) == 0
    assert lost_with(cairn, profile, rule("... | fun:_start | obj:* | obj:*")) == 0
    assert lost_with(cairn, profile, rule("... | fun:_start | obj:* | obj:*/absent")) == 123


@pytest.mark.needs("valgrind")
def test_rules_from_a_build_that_showed_no_inlined_calls(cairn, program):
    binary = program(*INLINED, "-O2")
    profile = cairn.run(binary).profile
    assert lost(cairn, profile) == 70
    assert lost_with(cairn, profile, valgrind_rules(binary, NO_INLINED)) == 0


@pytest.mark.needs("valgrind")
def test_a_rule_that_shows_inlined_calls_spares_others(cairn, program):
    rules = [text for size, text in valgrind_leaks(program(*INLINED, "-O2")) if size == 30]
    binary = program(*INLINED, "-O2", "-DNEW=2")
    assert lost_with(cairn, cairn.run(binary).profile, rules[0]) == 1040
    assert lost_in_valgrind(binary, cairn.folder / "rules") == 1040


@pytest.mark.needs("valgrind")
@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-flto"]])
def test_generated_rules_spare_new_leaks(cairn, program, flags):
    """With GCC, Valgrind sees no call inlined in a lambda at -O0, and names none under -flto."""
    binary, known = program(*INLINED, *flags), cairn.folder / "known"
    cairn("check", cairn.run(binary).profile, "--gen-suppressions", known, status=1)
    assert lost_in_valgrind(binary, known) == 0
    for change, left in [("-DNEVER_INLINE", 0), ("-DNEW=1", 1000), ("-DNEW=2", 1000),
                         ("-DNEW=3", 1000)]:
        profile = cairn.run(program(*INLINED, *flags, change)).profile
        assert lost(cairn, profile, "--suppressions", known) == left, change


def test_valgrind_rules_that_people_write(cairn, program):
    profile = cairn.run(program(*CPP, "-O2")).profile
    total = lost(cairn, profile)
    for frames, covered in [
            ("... | fun:_ZN4shop6Basket4fillEi*", 22), ("... | fun:_ZN4shop6Basket4fill*", 45),
            ("... | fun:*4makeI5BytesILi25E*", 25), ("... | fun:*5labelB5cxx11*", 192),
            ("fun:_Zna* | fun:_ZN4shop*", 45), ("fun:calloc | ... | fun:main", 32),
            ("fun:malloc | fun:_ZN4shop6BasketC*", 0), ("fun:_Znwj | fun:_ZN4shop6BasketC2Ev", 21),
            ("fun:malloc | fun:__GI___strdup", 13), ("fun:malloc | fun:strdup@@GLIBC_2.2.5", 13),
            ("fun:malloc | fun:_ZL6clonedii.part.7", 27), ("... | fun:*.cold.absent", 0),
            ("fun:malloc | fun:main | fun:(below main)", 28 + 24),
            ("fun:malloc | fun:main | fun:__libc_start_main", 28 + 24),
            ("... | fun:start_thread | fun:clone3", 36), ("... | fun:clone", 36),
            # As cairn 0.1.0 generated them.
            ("fun:* | fun:shop::Basket::fill | fun:main", 45),
            ("fun:* | fun:shop::Basket::top_up | fun:main", 24)]:
        assert total - lost_with(cairn, profile, rule(frames)) == covered, frames


@pytest.mark.needs("LeakSanitizer")
def test_sanitizer_rules_cover_what_they_cover_there(cairn, program):
    profile = cairn.run(program(*CPP, "-O0")).profile
    sanitized = program(*CPP, "-O0", "-fsanitize=leak")
    options = {"LSAN_OPTIONS": f"suppressions={cairn.folder / 'rules'}:fast_unwind_on_malloc=0"}
    for pattern in ["libstdc++", "$_0", "^$", "main::$_0", "fill(int)", "fill(char const*)$",
                    "fill(long)", "Basket::label[abi:cxx11]() const", "^Bytes<25>* shop::make",
                    "make<Bytes<26>", "top_up(long)", "^top_up", "operator new[]", "nothrow_t",
                    "_ZN4shop", "~Global"]:
        ours = lost_with(cairn, profile, f"leak:{pattern}\n")
        log = execute([sanitized], env=options, status=23).stderr
        assert ours == int(re.search(r"SUMMARY: \w+: (\d+) byte", log)[1]), pattern


def test_a_profile_without_linkage_names_still_matches(cairn):
    profile = PROGRAMS.parent / "fixtures" / "heap" / "profile"
    assert lost(cairn, profile) > 0
    cairn("check", profile, "--gen-suppressions", "known", status=1)
    assert lost(cairn, profile, "--suppressions", "known") == 0
    assert lost_with(cairn, profile, rule("fun:malloc | ... | fun:main | fun:(below main)")) == 0


def test_packaged_rule_files_are_read(cairn, program):
    profile = cairn.run(program("check/carried-rules.c")).profile
    for path in [*Path("/usr/lib/valgrind").glob("*.supp"),
                 *Path("/usr/share").glob("*/valgrind/*.supp"),
                 *Path("/usr/libexec/valgrind").glob("*.supp")]:
        assert lost(cairn, profile, "--suppressions", path) == 5030, path


@pytest.mark.parametrize("flags", [[], ["-rdynamic", "-s"], ["-fvisibility=hidden", "-no-pie"]])
def test_built_in_rules(cairn, program, flags):
    binary = program("check/carried-rules.c", BUILT_IN, *flags)
    profile = cairn.run(binary).profile
    assert "__lsan_default_suppressions" in cairn("check", profile, "--max", "lost_bytes=30").stdout
    cairn("check", profile, "--max", "lost_bytes=29", status=1)
    assert lost(cairn, profile, env={"CAIRN_LSAN": "0"}) == 5030
    assert lost(cairn, cairn.run(binary, env={"CAIRN_LSAN": "0"}).profile) == 5030


@pytest.mark.needs("LeakSanitizer")
@pytest.mark.parametrize("options", [
    "suppressions=rules", "verbosity=0,suppressions='a b:c' print_suppressions=0",
    "suppressions=beside", 'suppressions=absent:suppressions="rules"\n',
    "suppressions=rules:suppressions=", "suppressions=/dev/null"])
def test_options_are_read_as_the_sanitizer_reads_them(cairn, program, tmp_path, options):
    folder = tmp_path / "bin"
    folder.mkdir()
    plain = shutil.copy(program("check/carried-rules.c"), folder / "plain")
    sanitized = shutil.copy(program("check/carried-rules.c", "-fsanitize=leak"),
                            folder / "sanitized")
    files = [tmp_path / "rules", tmp_path / "a b:c", folder / "beside"]
    for path in files:
        path.write_text("leak:font_cache\n")
    env = {"LSAN_OPTIONS": options}
    log = execute([sanitized], env=env, cwd=tmp_path, status=23).stderr
    expected = int(re.search(r"SUMMARY: \w+: (\d+) byte", log)[1])
    assert lost(cairn, cairn.run(plain).profile, env=env) == expected
    profile = cairn.run(plain, env=env).profile
    for path in files:
        path.unlink()
    assert lost(cairn, profile) == expected
    assert "WARNING" not in cairn("check", profile, env=env, status=1).stdout


def test_the_environments_file_replaces_the_programs(cairn, program, tmp_path):
    binary = program("check/carried-rules.c", '-DOPTIONS="suppressions=own"')
    (tmp_path / "own").write_text("leak:font_cache\n")
    (tmp_path / "other").write_text("leak:real_leak\n")
    assert lost(cairn, cairn.run(binary).profile) == 30
    profile = cairn.run(binary, env={"LSAN_OPTIONS": "suppressions=other"}).profile
    assert lost(cairn, profile) == 5000


def test_rules_hold_for_the_process_that_carries_them(cairn, program, tmp_path):
    (tmp_path / "rules").write_text("leak:real_leak\n")
    script = 'for i in $(seq 40); do "$0"; done; env -u LSAN_OPTIONS "$0"; "$1"'
    left = 40 * 5000 + 5030
    command = ["sh", "-c", script, program("check/carried-rules.c"),
               program("check/carried-rules.c", BUILT_IN)]
    for limit, status in [(left, 0), (left - 1, 23)]:
        run = cairn.run(*command, env={"LSAN_OPTIONS": "suppressions=rules"}, status=status,
                        flags=["-q", "--process=carried-rules", f"--max=lost_bytes={limit}"])
    cairn("merge", run.profile, "-o", "merged.cairn")
    for stored in [run.profile, "merged.cairn"]:
        assert lost(cairn, stored, "--process", "carried-rules") == left


@pytest.mark.parametrize("options, message", [
    ("suppressions=absent", "absent"), ("suppressions=bad", "bad, line 2"),
    ("suppressions=.", "LSAN_OPTIONS"), ("suppressions='good", "malformed"),
    ("verbose:suppressions=good", "malformed")])
def test_rules_that_cannot_be_read_suppress_nothing(cairn, program, tmp_path, options, message):
    if message == "malformed" and b"__asan_init" in cairn.binary.read_bytes():
        pytest.skip("the sanitizer in this build of cairn refuses these options first")
    (tmp_path / "good").write_text("leak:main\n")
    (tmp_path / "bad").write_text("leak:main\nlaek:other\n")
    binary, env = program("check/carried-rules.c"), {"LSAN_OPTIONS": options}
    assert message in cairn.run(binary, flags=["-q", "--check"], env=env, status=23).stderr
    assert message in cairn("check", cairn.run(binary).profile, env=env, status=1).stdout
