"""cairn top, in a real terminal."""
import re
import shlex

import pytest
from support import background, execute, wait_until
from support.server import SERVER_FLAGS, serving


class Terminal:
    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *words):
        return execute(["tmux", "-u", "-S", "socket", *words], cwd=self.folder).stdout

    def lines(self):
        return self.tmux("capture-pane", "-p").splitlines()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def expect(self, row, pattern):
        """Waits until that row of the screen, or with None any row, matches."""
        def matches():
            lines = self.lines() if row is None else self.lines()[row:row + 1]
            return any(re.search(pattern, line) for line in lines)
        try:
            wait_until(matches)
        except AssertionError:
            pytest.fail("\n".join([f"no {pattern} in row {row} of:", *self.lines()]))


@pytest.fixture
def server(cairn, program):
    command = cairn.command(program("attach/server.c", *SERVER_FLAGS), "\x1b[2J", output="run")
    with serving(command, cwd=cairn.folder) as running:
        running.tell("bk")
        yield running


@pytest.fixture
def terminal(cairn, server):
    with background(["tmux", "-u", "-D", "-f", "/dev/null", "-S", "socket"], cwd=cairn.folder,
                    env={"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8", "TMUX": None, "LINES": 9}):
        wait_until((cairn.folder / "socket").exists)
        screen = Terminal(cairn.folder)
        screen.tmux("new-session", "-d", "-x", "120", "-y", "20",
                    f"{shlex.quote(str(cairn.binary))} top --every 50ms; echo status $?; cat")
        screen.expect(4, r"3\.0 MiB .*fill_cache")
        yield screen


def test_sorting_and_callers(server, terminal):
    terminal.expect(0, r"process \d+, running .*server")
    terminal.press("Enter")
    terminal.expect(2, "callers of keep_block server.c")
    terminal.expect(4, r"3\.0 MiB +\. +\.  fill_cache")
    server.tell("kk")
    terminal.expect(5, r"29\.3 KiB +\+19\.5 KiB .* open_sessions")
    terminal.press("g")
    terminal.expect(4, "open_sessions")
    terminal.press("z")
    terminal.expect(None, r"29\.3 KiB +\. +\.  open_sessions")
    server.tell("t")
    terminal.press("Left", "r")
    terminal.expect(3, ">allocs/s  call path")
    terminal.expect(4, r"\d  churn server.c")
    terminal.press("q")
    terminal.expect(0, "^status 0$")


def test_switching_process(server, terminal):
    server.tell("fkw")
    terminal.expect(0, "all 2 processes")
    terminal.press("Tab")
    terminal.expect(0, f"process {server.program_pid()},")
    terminal.expect(1, r"live 9\.8 KiB")
    terminal.press("Tab")
    terminal.expect(1, r"live 3\.0 MiB")
    terminal.press("Tab")
    terminal.expect(0, "all 2 processes")


def test_resizing_and_the_programs_end(server, terminal):
    for columns, rows in (1, 1), (40, 8), (7, 3), (200, 50):
        terminal.tmux("resize-window", "-x", columns, "-y", rows)
        terminal.press("Down", "End", "NPage", "Home")
        if columns >= 40:
            terminal.expect(rows - 1, "^q quit")
            terminal.expect(4, r"3\.0 MiB .*keep_block")
    server.send("x")
    terminal.expect(0, "exit 3")
    terminal.press("q")
    terminal.expect(0, "^status 0$")


def test_without_a_terminal(cairn, server):
    assert "needs a terminal" in cairn("top", status=2).stderr
    assert "growth" in cairn("top", "--sort", "growht", status=2).stderr


def test_libraries_are_folded_unless_they_are_own(cairn, terminal):
    program = cairn.folder / "waits"
    execute(["cc", "-g", "-xc", "-", "-o", program, "-lsqlite3"], input="""
        #include <sqlite3.h>
        #include <unistd.h>
        int main(void) { return sqlite3_mprintf("%*d", 500000, 1) && pause(); }""")
    with background(cairn.command(program, output="waiting"), cwd=cairn.folder):
        wait_until(lambda: list(cairn.folder.glob("waiting/*.cairn")))
        top = f"{shlex.quote(str(cairn.binary))} top --every 50ms waiting"
        terminal.tmux("new-window", top)
        terminal.expect(4, r"KiB .* main \S+ \[sqlite3_mprintf\]")
        terminal.tmux("new-window", f"{top} --own libsqlite3")
        terminal.expect(4, r"KiB .*sqlite3.* < .*sqlite3")


def test_a_place_keeps_its_figures_when_a_namesake_appears(cairn, terminal):
    program = cairn.folder / "pools"
    execute(["c++", "-g", "-xc++", "-", "-o", program], input="""
        #include <stdlib.h>
        #include <unistd.h>
        template <class T> struct Pool { static void *add(size_t size) { return malloc(size); } };
        int main() {
            Pool<int>::add(900 << 10);
            while (access("go", F_OK)) usleep(1000);
            Pool<char>::add(300 << 10);
            pause();
        }""")
    with background(cairn.command(program, output="pooling"), cwd=cairn.folder):
        wait_until(lambda: list(cairn.folder.glob("pooling/*.cairn")))
        terminal.tmux("new-window", f"{shlex.quote(str(cairn.binary))} top --every 50ms pooling")
        terminal.expect(4, r"900 KiB .*Pool<")
        terminal.press("z")
        terminal.expect(4, r"900 KiB +\. +\.  Pool<")
        (cairn.folder / "go").touch()
        terminal.expect(5, r"300 KiB +\+300 KiB .*Pool<char>::add")
        terminal.expect(4, r"900 KiB +\. +\.  Pool<int>::add")
