"""cairn attach, on processes that these tests start."""
import contextlib
import os
import re
import shutil
import signal
import socket
import tempfile
import threading
import time
from pathlib import Path

import pytest
from support import background, execute, inclusive, wait_until
from support.needs import need
from support.server import SERVER_FLAGS, serving

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
pytestmark = pytest.mark.needs("the right to attach")


@pytest.fixture
def server_path(program):
    return program("attach/server.c", *SERVER_FLAGS)


@pytest.fixture
def plugin(program):
    return program("attach/server_plugin.c", "-shared", "-fPIC")


@pytest.fixture
def public_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@contextlib.contextmanager
def attached(cairn, pid, output, *flags, status=0, **options):
    command = [cairn.binary, "attach", pid, "-o", output, *flags]
    with background(command, cwd=cairn.folder, **options) as tool:
        line = tool.stderr.readline()
        assert "recording" in line, line
        yield tool
        tool.send_signal(signal.SIGINT)
        tool.report = tool.stderr.read()
        assert tool.wait() == status, tool.report


def visit(cairn, pid, output, **options):
    return cairn("attach", pid, "-q", "-d", "10ms", "-o", output, **options)


def totals(cairn, profile, *names):
    figures = cairn.json(profile)["totals"]
    return tuple(figures[name] for name in names)


def footprint(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    libraries = sorted(line.split(None, 2)[:2] for line in maps.splitlines() if ".so" in line)
    status = Path(f"/proc/{pid}/status").read_text()
    return (libraries, sorted(os.listdir(f"/proc/{pid}/fd")), ".cairn" in maps,
            re.findall(r"^(?:Sig[BIC]..|Threads):.*", status, re.M))


@pytest.mark.parametrize("flags", [(), ("-ljemalloc",), ("-no-pie", "-fno-pie"), ("-Wl,-z,now",)])
def test_each_attachment_counts_exactly_its_own_calls(cairn, program, flags):
    with serving([program("attach/server.c", *SERVER_FLAGS, *flags)]) as server:
        server.tell("bk")
        with attached(cairn, server.pid, "first") as tool:
            assert server.tell("kkca") == 1
        assert "blocks from before then are ignored" in tool.report
        assert server.tell("ka") == 0
        before = footprint(server.pid)
        with attached(cairn, server.pid, "second"):
            server.tell("fkfk")
        assert footprint(server.pid) == before
    assert totals(cairn, "first", "alloc_count", "leaked_bytes", "temp_count") == (520, 20000, 500)
    assert [totals(cairn, name, "short_lived_count") for name in ("first", "second")] == [
        (500,), (10,)]
    (path, size), = cairn.folded("first", "leaked_bytes").items()
    assert (path[0], path[-3:], size) == ("_start", ("obey", "open_sessions", "keep_block"), 20000)
    assert totals(cairn, "second", "alloc_bytes", "freed_bytes", "peak_bytes") == (
        20000, 10000, 10000)
    report = cairn.json("second")
    assert "lost_bytes" not in report["totals"]
    assert report["processes"][0]["end"] == "running"


def test_libraries_children_and_copied_pointers(cairn, server_path, plugin):
    with serving([server_path, plugin]) as server:
        with attached(cairn, server.pid, "first"):
            assert server.tell("pp") == 0
            assert server.tell("F") == 5
            server.tell("mM")
        server.tell("Mpf")
        with attached(cairn, server.pid, "second"):
            server.tell("M")
    leaked = cairn.folded("first", "leaked_bytes")
    assert (inclusive(leaked, "plugin_make"), inclusive(leaked, "open_sessions")) == (2 * 4321, 0)
    assert len(cairn.json("first")["processes"]) == 1
    assert totals(cairn, "second", "alloc_bytes") == (77,)


def test_a_child_forked_while_attached_can_be_attached_itself(cairn, server_path):
    with serving([server_path]) as server:
        with attached(cairn, server.pid, "parent"):
            server.tell("kw")
        child = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().strip()
        visit(cairn, child, "child")
    assert totals(cairn, "parent", "alloc_bytes") == (10000,)
    assert cairn.json("child")["processes"][0]["pid"] == int(child)


@pytest.mark.parametrize("command, end", [("x", "exit"), ("e", "exec"), (None, "unknown")])
def test_the_process_may_end_first(cairn, server_path, command, end):
    with serving([server_path]) as server, attached(cairn, server.pid, "out") as tool:
        server.tell("k")
        server.send(command) if command else server.process.kill()
        tool.wait(60)
    assert totals(cairn, "out", "leaked_bytes") == (10000,)
    assert cairn.json("out")["processes"][0]["end"] == end


def test_a_large_process_that_is_slow_to_die_is_not_called_running(cairn, program):
    with background([program("resident/scattered.c"), 1, 1, 1024, "wait"]) as target:
        target.stdout.readline()
        with attached(cairn, target.pid, "out") as tool:
            target.kill()
            tool.wait(60)
    assert cairn.json("out")["processes"][0]["end"] == "unknown"


def test_a_killed_cairn_loses_nothing_and_the_next_takes_over(cairn, server_path):
    with serving([server_path]) as server:
        with attached(cairn, server.pid, "first", status=-signal.SIGKILL) as tool:
            assert "attached to process" in visit(cairn, server.pid, "no", status=2).stderr
            server.tell("k")
            tool.kill()
        with attached(cairn, server.pid, "second"):
            server.tell("kk")
    assert totals(cairn, "first", "leaked_bytes") == (10000,)
    assert totals(cairn, "second", "leaked_bytes") == (20000,)
    assert not (cairn.folder / "no").exists()


def test_a_process_that_is_only_just_starting(cairn):
    for turn in range(5):
        with background(["env", "env", "env", "sleep", "100"]) as target:
            visit(cairn, target.pid, turn)
            assert target.poll() is None


def test_sampling(cairn, server_path):
    with serving([server_path]) as server:
        with attached(cairn, server.pid, "exact"):
            server.tell("kk")
        with attached(cairn, server.pid, "sampled", "-e", "memleak@4k"):
            server.tell("f" + "k" * 400)
        assert "give a period" in visit(cairn, server.pid, "no", status=2).stderr
    assert totals(cairn, "sampled", "leaked_bytes")[0] == pytest.approx(4e6, rel=0.2)
    assert "estimated" in cairn.json("sampled")["marks"]["leaked_bytes"]


@contextlib.contextmanager
def healthy_target(cairn, program, *arguments, flags=()):
    path = program("attach/attach_targets.cpp", "-std=c++17", "-march=native", "-ldl", *flags)
    with background([path, *arguments], cwd=cairn.folder) as target:
        assert target.stdout.readline() == "ready\n"
        yield target
        target.terminate()
        assert target.wait(60) == 0


@pytest.mark.parametrize("mode", ["compute", "sleep", "suspend", "orphan"])
def test_the_borrowed_thread_notices_nothing(cairn, program, mode):
    with healthy_target(cairn, program, mode) as target:
        for turn in range(5):
            visit(cairn, target.pid, f"out-{turn}")


@pytest.mark.parametrize("flags", [(), ("-ljemalloc",)])
def test_threads_forks_and_loads_in_flight(cairn, program, plugin, flags):
    reports = []
    with healthy_target(cairn, program, "storm", plugin, flags=flags) as target:
        # A stall can take up the whole of an attachment, so they go on until enough was seen.
        while len(reports) < 6 or sum(each["totals"]["freed_count"] for each in reports) <= 1000:
            assert len(reports) < 60
            visit(cairn, target.pid, f"out-{len(reports)}")
            reports.append(cairn.json(f"out-{len(reports)}"))
    for report in reports:
        assert report["stats"]["frees_missed"] == 0
        assert 0 <= report["totals"]["leaked_count"] < 300


def test_killing_cairn_in_the_middle_of_a_call_harms_nothing(cairn, program):
    caught = 0
    with healthy_target(cairn, program, "compute") as target:
        status = Path(f"/proc/{target.pid}/status")
        for turn in range(300):
            with background([cairn.binary, "attach", target.pid, "-d", "1ms", "-o", turn],
                            cwd=cairn.folder) as tool:
                while tool.poll() is None:
                    if re.search(r"SigBlk:\s*f", status.read_text()):
                        tool.kill()
                caught += tool.returncode == -signal.SIGKILL
            if caught == 10:
                break
    assert caught


def test_nothing_is_injected_while_the_loader_is_locked(cairn, program):
    slow = program("attach/server_plugin.c", "-shared", "-fPIC", "-DSLOW")
    with healthy_target(cairn, program, "load", slow) as target:
        wait_until((cairn.folder / "loading").exists)
        assert "inside the loader" in visit(cairn, target.pid, "no", status=2).stderr
        assert "libcairn" not in Path(f"/proc/{target.pid}/maps").read_text()
        (cairn.folder / "go").touch()
        visit(cairn, target.pid, "out")


def test_a_program_whose_files_were_upgraded(cairn, server_path):
    libc = re.search(r"libc\.so\.6 => (\S+)", execute(["ldd", server_path]).stdout)[1]
    copies = [shutil.copy(path, cairn.folder) for path in (server_path, libc)]
    with serving(copies[:1], env={"LD_LIBRARY_PATH": cairn.folder}) as server:
        for path in copies:
            os.unlink(path)
        with attached(cairn, server.pid, "out"):
            server.tell("k")
    assert inclusive(cairn.folded("out", "leaked_bytes"), "open_sessions") == 10000


@pytest.mark.needs("root")
@pytest.mark.parametrize("place", ["user", "container"])
def test_a_process_that_cannot_read_our_files(cairn, server_path, public_folder, place):
    private = shutil.copytree(cairn.runtime.parent, cairn.folder / "lib" / "cairn").parents[1]
    private.chmod(0o700)
    (private / "bin").mkdir()
    cairn.binary = shutil.copy(cairn.binary, private / "bin")
    command, options = [shutil.copy(server_path, public_folder)], NOBODY
    if place == "container":
        need("the right to mount")
        command, options = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none "$1" && exec "$0"',
                            *command, private], {}
    with serving(command, **options) as server:
        descriptors = os.listdir(f"/proc/{server.pid}/fd")
        for output in "first", "second":
            with attached(cairn, server.pid, output):
                server.tell("k")
                assert totals(cairn, output, "leaked_bytes") == (10000,)
            assert inclusive(cairn.folded(output, "leaked_bytes"), "keep_block") == 10000
        assert os.listdir(f"/proc/{server.pid}/fd") == descriptors


@pytest.mark.needs("root")
def test_another_users_process_is_refused(cairn, server_path, public_folder):
    tool = shutil.copy(cairn.binary, public_folder)
    with serving([server_path]) as server:
        refusal = execute([tool, "attach", server.pid], status=2, cwd=public_folder, **NOBODY)
    assert "belongs to another user, root" in refusal.stderr


@pytest.mark.needs("root")
def test_yama_is_named(cairn, server_path, public_folder):
    """The setting is a stand-in, and another group makes the kernel refuse as Yama would."""
    need("the right to mount")
    tool, path = (shutil.copy(each, public_folder) for each in (cairn.binary, server_path))
    script = (f"mount -t tmpfs none {YAMA.parents[1]} && mkdir {YAMA.parent} && echo 1 >{YAMA} && "
              'exec setpriv --reuid 65534 --regid 65533 --clear-groups "$0" attach "$1"')
    with serving([path], **NOBODY) as server:
        refusal = execute(["unshare", "-m", "sh", "-c", script, tool, server.pid], status=2)
    assert "Yama forbids" in refusal.stderr and "ptrace_scope is 1" in refusal.stderr


def test_refusals_name_their_cause(cairn, program, server_path):
    def refusal(*words):
        (line,) = cairn("attach", *words, status=2).stderr.splitlines()
        return line

    with serving([program("attach/server.c", *SERVER_FLAGS, "-static")]) as server:
        assert "static binary" in refusal(server.pid)
    with serving([server_path]) as server:
        assert "30s or 5min" in refusal(server.pid, "-d", "soon")
        assert "only MEMLEAK" in refusal(server.pid, "-e", "CPUTIME")
        assert server.tell("B") == 0
        assert "seccomp filter" in refusal(server.pid)
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.pid, os.WUNTRACED)
        assert "is stopped" in refusal(server.pid)
    assert "there is no process" in refusal(server.pid)
    assert "not a process id" in refusal("redis")
    assert not list(cairn.folder.iterdir())
    with serving(cairn.command(server_path, output=cairn.folder / "run")) as server:
        assert "use cairn top" in refusal(server.program_pid())


class Client(threading.Thread):
    """Writes and reads back keys, and checks every reply."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.port, self.requests, self.failure, self.wanted = port, 0, None, True
        self.start()

    def run(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=60) as link:
                replies = link.makefile("rb")
                while self.wanted:
                    self.exchange(link, replies)
        except (OSError, AssertionError) as failure:
            self.failure = failure

    def exchange(self, link, replies):
        pairs = [(f"{self.name}:{n % 5000}", str(n) * (1 + n % 40))
                 for n in range(self.requests, self.requests + 50)]
        requests = "".join(f"SET {key} {value}\r\nGET {key}\r\n" for key, value in pairs)
        link.sendall(requests.encode())
        expected = "".join(f"+OK\r\n${len(value)}\r\n{value}\r\n" for _, value in pairs).encode()
        assert replies.read(len(expected)) == expected
        self.requests += 2 * len(pairs)
        time.sleep(0.0005)


def test_a_hundred_times_to_redis_under_load(cairn):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "1 1"]
    with background(command, cwd=cairn.folder) as redis:
        assert any("Ready to accept" in line for line in redis.stdout)
        clients = [Client(port) for _ in range(3)]
        for turn in range(100):
            visit(cairn, redis.pid, f"out-{turn}")
        wait_until(lambda: all(client.requests > 1000 or client.failure for client in clients))
        for client in clients:
            client.wanted = False
            client.join()
        assert [client.failure for client in clients] == [None] * 3
        redis.terminate()
        log = redis.communicate(timeout=60)[0]
        assert redis.returncode == 0 and "terminated by signal" not in log
    assert sum(inclusive(cairn.folded(f"out-{turn}", "alloc_count"), "readQueryFromClient")
               for turn in range(90, 100)) > 100
