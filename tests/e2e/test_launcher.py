"""cairn run: refusals, and standing in for the program towards shells and supervisors."""
import contextlib
import os
import pty
import resource
import select
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import Cairn, background, execute, raw, wait_until

END_EXIT, END_SIGNAL = 1, 2


def assert_refused(cairn, words, status, hint):
    before = sorted(cairn.folder.rglob("*"))
    result = cairn("run", *words, status=status)
    line, = result.stderr.splitlines()
    assert hint in line and ";" in line and not result.stdout
    assert sorted(cairn.folder.rglob("*")) == before


def script(path, text, mode=0o755):
    path.write_bytes(text)
    path.chmod(mode)
    return path


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


@pytest.mark.parametrize("words, status, hint", [
    ("", 125, "no command"), ("no-such-program", 127, "not found"), ("./absent", 127, "not found"),
    ("/", 126, "directory"), ("./plain", 126, "chmod"), ("./crlf", 126, "line ends"),
    ("./garbage", 126, "format"), ("crlf", 127, "./crlf"), ("-e memlaek true", 125, "MEMLEAK"),
    ("-e memleak -e MEMLEAK true", 125, "twice"), ("-o . true", 125, "not empty"),
    ("-o plain true", 125, "not a directory"), ("-o /proc/none true", 125, "cannot write")])
def test_bad_input_gets_one_line_and_changes_nothing(cairn, words, status, hint):
    script(cairn.folder / "plain", b"true\n", 0o644)
    script(cairn.folder / "crlf", b"#!/bin/sh\r\ntrue\r\n")
    script(cairn.folder / "garbage", b"\1\0\2\n")
    assert_refused(cairn, words.split(), status, hint)


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static_program_or_interpreter_is_refused(cairn, program, flag):
    static = program("heap/leak-and-wait.c", flag)
    assert_refused(cairn, [static], 125, "statically linked")
    interpreted = script(cairn.folder / "job", b"#!%s\n" % static)
    assert_refused(cairn, [interpreted], 125, "statically linked")


@pytest.mark.needs("a 32-bit compiler")
def test_32_bit_program_is_refused(cairn):
    execute(["cc", "-m32", "-nostdlib", "-xc", "-", "-o", "old"], input="void _start() {}",
            cwd=cairn.folder)
    assert_refused(cairn, ["./old"], 125, "32-bit")


@pytest.mark.needs("root", "setuid programs")
def test_setuid_program_is_refused(cairn):
    copy = Path(shutil.copy("/bin/true", cairn.folder))
    os.chown(copy, 65534, -1)
    copy.chmod(0o4755)
    assert_refused(cairn, [copy], 125, "setuid")


@pytest.mark.parametrize("first_line", [b"#! /bin/sh -e\n", b""])
def test_scripts_get_their_arguments_and_give_their_status(cairn, first_line):
    path = script(cairn.folder / "job", first_line + b'echo "$1"; exit 42\n')
    assert cairn.run(path, "a b", status=42).stdout == "a b\n"


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL, signal.SIGPIPE, signal.SIGINT])
def test_death_by_signal_is_mirrored_and_recorded(cairn, number):
    run = cairn.run("sh", "-c", f"kill -{int(number)} $$", status=-number,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    image, = raw.read_images(run.profile)
    assert image.flags & raw.FINISHED
    assert (image.process.end, image.process.end_code) == (END_SIGNAL, number)
    assert image.process.end_ns and image.process.resident_peak


def test_signal_state_and_descriptors_are_inherited(cairn):
    def prepare():
        for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGINT:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGTERM])
        os.close(0)
        os.close(2)

    for command in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
        native = execute(command, preexec_fn=prepare).stdout
        assert cairn.run(*command, preexec_fn=prepare).stdout == native


def test_pipes_close_when_the_program_closes_them(cairn):
    reader, writer = os.pipe()
    command = cairn.command("bash", "-c", f"exec >&- {writer}>&-; read", output="out")
    with background(command, cwd=cairn.folder, stdin=subprocess.PIPE, pass_fds=[writer]) as run:
        os.close(writer)
        for pipe in reader, run.stdout.fileno():
            assert select.select([pipe], [], [], 60)[0] and not os.read(pipe, 1)
        assert run.poll() is None
    os.close(reader)


@contextlib.contextmanager
def counting_signals(cairn, program):
    command = cairn.command(program("launch/count-signals.c"), output="out")
    with background(command, cwd=cairn.folder, stdin=subprocess.PIPE) as run:
        yield run, int(run.stdout.readline().split()[1])


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGRTMIN])
def test_a_signal_arrives_exactly_once(cairn, program, send, number):
    with counting_signals(cairn, program) as (run, _):
        send(run.pid, number)
        assert int(run.stdout.readline()) == number
        os.kill(run.pid, signal.SIGRTMAX)  # relayed after any second copy of the first
        assert int(run.stdout.readline()) == signal.SIGRTMAX
        assert (run.communicate(timeout=60)[0], run.returncode) == ("", 0)


@pytest.mark.parametrize("continued", ["launcher", "program"])
def test_stopping_is_mirrored(cairn, program, continued):
    with counting_signals(cairn, program) as (run, pid):
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: state(run.pid) == "T")
        os.kill(run.pid if continued == "launcher" else pid, signal.SIGCONT)
        run.communicate(timeout=60)
        assert run.returncode == 0


def test_keyboard_and_job_control_in_a_real_terminal(cairn, program):
    master, terminal = pty.openpty()
    seen = bytearray()

    def send(keys, reply):
        os.write(master, keys)
        while reply not in seen:
            assert select.select([master], [], [], 60)[0], f"no {reply} in {seen}"
            seen.extend(os.read(master, 4096))
        before, _, seen[:] = seen.partition(reply)
        return before

    def take_terminal():
        os.close(os.open(os.ttyname(0), os.O_RDWR))
        for number in signal.SIGINT, signal.SIGTSTP:
            signal.signal(number, signal.SIG_DFL)

    command = shlex.join(map(str, cairn.command(program("launch/count-signals.c"), output="out")))
    with background(["bash", "--norc", "--noediting", "-i"], cwd=cairn.folder, stdin=terminal,
                    stdout=terminal, stderr=terminal, preexec_fn=take_terminal,
                    env={"PS1": "prompt>", "HISTFILE": "/dev/null", "LC_ALL": "C"}):
        send(b"", b"prompt>")
        send(command.encode() + b"\n", b"ready ")
        pid = int(send(b"", b"\r\n"))
        send(b"\x03", b"02\r\n")
        assert b"02\r\n" not in send(b"\x1a", b"Stopped")
        assert state(pid) == "T"
        os.write(master, b"fg\n")
        wait_until(lambda: state(pid) != "T")
        send(b"\x04echo status $?\n", b"status 0")
    os.close(master)
    os.close(terminal)


def test_profile_reads_after_the_launcher_is_killed(cairn, program):
    with counting_signals(cairn, program) as (run, _):
        run.kill()
        run.communicate(timeout=60)
    assert cairn.folded("out", "alloc_count")


def test_daemon_is_left_alone_and_mentioned(cairn, program):
    os.mkfifo(cairn.folder / "fifo")
    daemon = shlex.quote(str(program("heap/leak-and-wait.c"))) + " ': >started; exec cat fifo'"
    command = cairn.command("sh", "-c", f"{daemon} >/dev/null 2>&1 & "
                            "until [ -e started ]; do sleep 0.01; done", output="out")
    with background(command, cwd=cairn.folder) as run:
        assert "still running" in run.communicate(timeout=60)[1]
        (cairn.folder / "fifo").write_text("")
        wait_until(lambda: any("leak_after" in path for path in cairn.folded("out", "alloc_count")))


def test_processes_are_finished_as_they_end(cairn):
    def finished():
        return sum(path.stat().st_size in range(1, 65536)
                   for path in cairn.folder.glob("out/*.cairn"))

    command = cairn.command("sh", "-c", "for i in $(seq 50); do ls; done; read x", output="out")
    with background(command, cwd=cairn.folder, stdin=subprocess.PIPE):
        wait_until(lambda: finished() >= 50)


def test_odd_installation_path_and_existing_preload(cairn, program):
    prefix = cairn.folder / "my tools:é"
    shutil.copytree(cairn.runtime.parent, prefix / "lib" / "cairn")
    (prefix / "bin").mkdir()
    moved = Cairn(shutil.copy(cairn.binary, prefix / "bin"), cairn.folder)
    run = moved.run(program("heap/leak-and-wait.c"), "echo $LD_PRELOAD", output="new/o ut:é",
                    env={"LD_PRELOAD": "libm.so.6", "TMPDIR": cairn.folder})
    alias, kept = run.stdout.strip().split(":")
    assert Path(alias).samefile(moved.runtime) and kept == "libm.so.6"
    assert run.inclusive("leak_before", "leaked_bytes") == 1000


def test_nested_run_records_into_the_inner_directory(cairn, program):
    cairn.run(*cairn.command(program("heap/leak-and-wait.c"), output="inner"))
    assert any("leak_before" in path for path in cairn.folded("inner", "alloc_count"))


def test_program_built_with_asan_runs(cairn, program):
    cairn.run(program("heap/leak-and-wait.c", "-fsanitize=address"),
              env={"ASAN_OPTIONS": "detect_leaks=0"})


def test_removed_output_directory_is_restored(cairn, program):
    held = r"ls -l /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/fd | grep -q \\.$PPID\\.[0-9]"
    run = cairn.run(program("heap/leak-and-wait.c"), f'until {held}; do sleep 0.01; done; '
                    'until rm -rf "$CAIRN_OUTPUT"; do :; done')
    assert "removed" in run.stderr
    assert run.inclusive("leak_after", "leaked_bytes") == 234


@pytest.mark.parametrize("limit", [0, 100])
def test_file_size_limit_keeps_the_status_and_warns(cairn, limit):
    run = cairn.run("sh", "-c", "exit 7", status=7,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "warning" in run.stderr


def test_default_output_is_private_and_a_quiet_run_is_silent(cairn, program):
    assert cairn("run", "--quiet", "-e", "memleak", program("heap/leak-and-wait.c")).stderr == ""
    output, = cairn.folder.glob("cairn-leak-and-wait-*")
    assert not [path for path in (output, *output.iterdir()) if path.stat().st_mode & 0o077]
    image, = raw.read_images(output)
    assert (image.process.end, image.string(image.process.events)) == (END_EXIT, "MEMLEAK")
