"""The help, the man pages, the completions and the manual agree with cairn and each other."""
import os
import re
import shutil

import pytest
from support import BUILD_DIR, ROOT, execute
from support.shells import SHELLS, interactive

SHARE = BUILD_DIR / "share"
CAIRN = BUILD_DIR / "bin" / "cairn"


def help_of(*words):
    return execute([CAIRN, *words, "--help"]).stdout


def commands():
    return re.findall(r"^  (\w+)  ", help_of(), re.MULTILINE)


def flags_of(command):
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", help_of(command), re.MULTILINE)


def read_page(name):
    page = execute(["man", "--warnings=w", "-M", SHARE / "man", name],
                   env={"MANWIDTH": 80, "LC_ALL": "C.UTF-8", "MANOPT": None, "MANPAGER": "cat"})
    assert page.stderr == ""
    return "".join(page.stdout.split())


def test_each_page_says_all_that_the_help_does():
    assert len(commands()) >= 10
    for command in commands():
        page = read_page(f"cairn-{command}")
        text = re.sub(r"^(Usage|Options|Examples):|(?<=\S):$", "", help_of(command),
                      flags=re.MULTILINE)
        assert not [line for line in text.splitlines() if "".join(line.split()) not in page]
        assert (ROOT / re.search(r"docs/[\w-]+\.md", page)[0]).exists()
    overview = read_page("cairn")
    assert all(f"cairn-{command}(1)" in overview for command in commands())
    assert "mpiruncairn-mpimerge" in read_page("cairn-mpi")


def test_mandoc_finds_no_fault():
    pages = sorted((SHARE / "man" / "man1").iterdir())
    assert len(pages) == len(commands()) + 2
    assert execute(["mandoc", "-T", "lint", "-W", "warning", *pages]).stdout == ""


def test_every_entry_point_gives_the_version():
    version = re.search(r"cairn VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]
    for words in [[], *([command] for command in commands())]:
        for flag in "--version", "-V":
            assert execute([CAIRN, *words, flag]).stdout == f"cairn {version}\n"
    mpi = CAIRN.with_name("cairn-mpi")
    for words in ([], ["merge"]) if mpi.exists() else ():
        assert execute([mpi, *words, "--version"]).stdout == f"cairn-mpi {version}\n"
        assert execute([mpi, *words, "--help"]).stdout.startswith("Usage: cairn-mpi merge")


def test_a_flag_has_one_letter_in_all_commands():
    letters = {}
    for command in commands():
        rows = re.findall(r"^  (?:-(\w), |    )--([\w-]+)", help_of(command), re.MULTILINE)
        taken = [letter for letter, _ in rows if letter]
        assert len(set(taken)) == len(taken), command
        for letter, name in rows:
            if (command, name) not in [("run", "metric"), ("run", "count")]:  # as in hpcrun
                assert letters.setdefault(name, letter) == letter, (command, name)


def test_the_docs_use_only_flags_that_exist():
    flags = {command: flags_of(command) for command in commands()}
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for command, rest in re.findall(r"\bcairn (\w+)((?: [^\s`#&|]+)*)", page.read_text()):
            used = re.findall(r" (--[\w-]+)", rest.split(" -- ")[0]) if command in flags else []
            assert set(used) <= set(flags.get(command, [])), (page.name, command, rest)


def test_the_docs_link_to_what_exists():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    assert all(f"(docs/{page.name})" in pages[0].read_text() for page in pages[1:])
    for page in [*pages, ROOT / "CHANGELOG.md", ROOT / "tests" / "fixtures" / "README.md"]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower()
                              for heading in headings], (page.name, file, anchor)


def test_the_source_names_only_pages_that_exist():
    named = execute(["grep", "-rIhoE", r"docs/[a-z-]+\.md", "src", "include", "cmake", "examples",
                     "scripts", "web/src"], cwd=ROOT).stdout.split()
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_docs_name_only_source_that_exists():
    for page in (ROOT / "docs").glob("*.md"):
        named = re.findall(r"`((?:src|web/src|tests|scripts|bench|include)/[a-z0-9_./-]*)`",
                           page.read_text())
        assert [path for path in named if not (ROOT / path).exists()] == [], page.name


def test_the_walkthroughs_map_names_real_folders():
    page = (ROOT / "docs" / "walkthrough.md").read_text()
    table = re.search(r"^\| Feature \|.*?\n\n", page, re.MULTILINE | re.DOTALL)[0]
    columns = list(zip(*(row.split("|") for row in table.strip().splitlines())))[2:-1]
    assert len(columns) == 3
    for column in columns:
        parent, *named = re.findall(r"`([\w/]+)`", "".join(column))
        folders = {path.name for path in (ROOT / parent).iterdir() if path.is_dir()}
        assert named and set(named) <= folders, parent


def test_the_walkthrough_can_be_followed(tmp_path):
    """Type its commands and make its edit. Its findings and verdicts must come out as shown."""
    demo = tmp_path / "build" / "demo"
    demo.mkdir(parents=True)
    (tmp_path / "build" / "bin").symlink_to(CAIRN.parent)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    execute(["cc", "-O2", "-g", tmp_path / "examples" / "leaky.c", "-o", demo / "leaky"])
    env = {"PATH": f"{CAIRN.parent}:{os.environ['PATH']}", "COLUMNS": 100}
    page = (ROOT / "docs" / "walkthrough.md").read_text()
    verdicts = []
    for kind, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if kind == "c":
            assert text in (ROOT / "examples" / "leaky.c").read_text()
        elif kind == "diff":
            old, new = ("".join(re.findall(f"(?m)^[{sign}](.*\n)", text)) for sign in "-+")
            (demo / "fixed.c").write_text((demo / "fixed.c").read_text().replace(old, new))
        elif kind == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                result = execute(["sh", "-c", f"{command} 2>&1"], int("FAILED" in shown),
                                 cwd=tmp_path, env=env)
                steady = re.findall(r"^(?: \d [A-Z]+ |  -\d|FAILED|ok ).*", shown, re.MULTILINE)
                assert set(steady) <= set(result.stdout.splitlines()), result.stdout
                verdicts += re.findall(r"^FAILED|^ok", result.stdout, re.MULTILINE)
    assert verdicts == ["FAILED", "ok"]


def test_hpcruns_m_is_not_taken_for_a_metric(cairn):
    assert "write --metric" in cairn("run", "-m", "lost_bytes", "true", status=125).stderr


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    (folder / "nightly run").mkdir()
    (folder / "known.supp").touch()
    shutil.copy("/bin/true", folder / "solver")
    with interactive(request.param, SHARE, folder) as shell:
        yield shell


def test_commands_flags_and_choices_complete(shell):
    for command in commands():
        assert shell.complete(f"cairn {command[:-1]}") == f"cairn {command} "
        flags = flags_of(command)
        for flag in flags:
            if sum(other.startswith(flag[:-1]) for other in flags) == 1:
                assert shell.complete(f"cairn {command} {flag[:-1]}")[:-1] == \
                    f"cairn {command} {flag}"
    for command, flag in ("run", "-e"), ("report", "--view"), ("export", "-f"), ("top", "--sort"):
        choices = re.search(r"(?:^ {10}.*\n)+", help_of(command).split(f" {flag}", 1)[1].split(
            ":\n", 1)[1], re.MULTILINE)[0]
        for choice in re.findall(r"^ {10}(\S+)", choices, re.MULTILINE):
            assert shell.complete(f"cairn {command} {flag} {choice}").endswith(f"{choice} ")


@pytest.mark.parametrize("typed, completed", [
    ("cairn help sna", "snapshot "),
    ("cairn --ver", "--version "),
    ("cairn report --view=bot", "bottom-up "),
    ("cairn report night", r"nightly\ run/"),
    ("cairn report -p rank:2 --metric leaked_b", "leaked_bytes "),
    ("cairn check --max lost_bytes=0 --max peak_b", "peak_bytes="),
    ("cairn check --suppressions kn", "known.supp "),
    ("cairn check --suppressions=kn", "known.supp "),
    ("cairn check --limit kn", "kn"),
    ("cairn run -e cput", "CPUTIME "),
    ("cairn run -e MEMLEAK@512k -e IO,cache-mi", "IO,cache-misses "),
    ("cairn run -o night", r"nightly\ run/"),
    ("cairn run -fp 0.5 --qui", "--quiet "),
    ("cairn run -q whoam", "whoami "),
    ("cairn run -- ./sol", "./solver "),
    ("cairn run -- ./solver kn", "known.supp "),
    ("cairn run ./solver --qui", "--qui"),
    ("cairn merge a b kn", "known.supp "),
])
def test_values_complete(shell, typed, completed):
    assert shell.complete(typed) == re.sub(r"[^ =]*$", "", typed) + completed


def test_the_metrics_offered_are_those_of_the_built_in_events(cairn):
    listed = execute([CAIRN, "events"]).stdout.split("\n\n")[0]
    # MEMCENTRIC includes MEMLEAK, and the other two declare no metrics of their own.
    events = set(re.findall(r"^  ([A-Z_]+)", listed, re.MULTILINE)) - {"MEMLEAK", "ITT", "NONE"}
    run = cairn.run("true", flags=("-q", "-e", ",".join(sorted(events))))
    offered = execute(["bash", "-c", '. "$0" && _cairn_look_up report -m && echo $choices',
                       SHARE / "bash-completion" / "completions" / "cairn"]).stdout
    assert set(offered.split()) == set(run.json()["metrics"])
