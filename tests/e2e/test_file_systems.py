"""Profiles on overlayfs, btrfs and FUSE: who still records, and what reaches the directory."""
import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from support import background, execute, inclusive, wait_until
from support.mounts import RECIPES, mounted
from support.server import SERVER_FLAGS, serving

STAGED = ["btrfs", "overlayfs on btrfs", "fuse", "fuse without links"]
NEW_PIDS = ["unshare", "--pid", "--fork", "--mount-proc"]
WRITER = 24  # where the header has the pid, its namespace, the boot and the start time


def on(*kinds):
    return pytest.mark.parametrize("disk", kinds, indirect=True)


@pytest.fixture
def disk(request, cairn, program):
    with mounted(cairn, program, getattr(request, "param", "overlayfs")) as disk:
        yield disk


@pytest.fixture
def shop(program):
    return program("profile/long-lived.c")


def start(disk, command):
    return serving([*disk.enter, *command])


def orders(disk, profile="run"):
    return inclusive(disk.folded(profile, "alloc_count"), "take_order")


def ends(disk, profile="run", **options):
    report = json.loads(disk("report", profile, "--json", **options).stdout)
    return [each["end"] for each in report["processes"]
            if each["command"].split()[0].endswith("long-lived")]


def profiles(disk):
    return sorted((disk.seen / "run").glob("*.cairn"))


def is_finished(path):
    with open(path, "rb") as file:
        return any(flags & 1 for flags in file.read(13)[12:])


def assert_all_is_home(disk):
    assert disk.staged() == []
    for path in (disk.seen / "run").iterdir():
        assert not path.is_symlink() and path.read_bytes().startswith(b"CAIRNPRF"), path


def stop(server):
    server.send("x")
    assert server.process.wait(60) == 0


@on(*RECIPES)
@pytest.mark.parametrize("launched", [True, False], ids=["run", "preloaded"])
def test_a_child_is_recorded_from_start_to_end(disk, shop, launched):
    script = ["sh", "-c", f"{shop}; true"]
    command = disk.command(*script, output="run") if launched else disk.preloading(*script)
    with start(disk, command) as server:
        pid = server.tell("ocoEo")
        assert ends(disk) == ["running"]
        for name, target in ("first", "run"), ("second", pid):
            disk("snapshot", target, "-o", name)
            assert (orders(disk, name), ends(disk, name)) == (3, ["running"])
        server.tell("eoo")
        assert ends(disk) == ["exec", "running"]
        stop(server)
    report = disk.json("run")
    assert (orders(disk), ends(disk), report["warnings"]) == (5, ["exec", "exit"], [])
    assert report["totals"]["alloc_count"] >= 5 and not report["marks"].get("alloc_count")
    assert "lost_bytes" in report["totals"]
    assert_all_is_home(disk)


@on(*RECIPES)
@pytest.mark.parametrize("launched", [True, False], ids=["run", "preloaded"])
def test_nothing_is_lost_when_all_are_killed(disk, shop, launched):
    command = disk.command(shop, output="run") if launched else disk.preloading(shop)
    with start(disk, command) as server:
        server.tell("ooo")
        os.killpg(server.pid, signal.SIGKILL)
    wait_until(lambda: ends(disk) == ["unknown"])
    assert orders(disk) == 3
    assert "any more" in disk("snapshot", "run", status=None).stderr


@on("overlayfs", *STAGED)
@pytest.mark.parametrize("is_killed", [False, True])
def test_attach(disk, shop, is_killed):
    with start(disk, [shop]) as server:
        attach = [*disk.enter, disk.binary, "attach", server.pid, "-o", "run"]
        with background(attach) as tool:
            assert "recording" in tool.stderr.readline()
            server.tell("oo")
            disk("snapshot", "run", "-o", "first")
            server.tell("o")
            os.kill(*((server.pid, signal.SIGKILL) if is_killed else (tool.pid, signal.SIGINT)))
            assert tool.wait(60) == 0
    assert (orders(disk, "first"), orders(disk)) == (2, 3)
    assert_all_is_home(disk)


@on(*STAGED)
def test_a_daemon_moves_its_own_file_home(disk, shop):
    command = disk.command("sh", "-c", f"{shop}; true", output="run")
    with start(disk, ["CAIRN_LOCAL_DIR=/dev/shm", *command]) as server:
        server.tell("odo")
        assert server.process.wait(60) == 0
        server.tell("oeo")
        assert (orders(disk), ends(disk)) == (4, ["exit", "exec", "running"])
        server.send("x")
        assert server.process.stdout.read() == ""
    assert (orders(disk), ends(disk)) == (4, ["exit", "exec", "exit"])
    assert_all_is_home(disk)


@on("overlayfs")
def test_a_daemon_may_be_creating_its_file_as_the_launcher_ends(disk, program):
    for stops in range(1, 50, 2):
        command = disk.command(program("profile/late-daemon.c"), stops, output=f"run{stops}")
        with background([*disk.enter, "CAIRN_LOCAL_DIR=/dev/shm", *command],
                        stdin=subprocess.PIPE) as launcher:
            assert launcher.wait(60) == 0
            assert launcher.communicate("", timeout=60)[0] == "ended\n"
        assert inclusive(disk.folded(f"run{stops}", "alloc_count"), "serve") == 3, stops


@on("btrfs", "overlayfs on btrfs")
@pytest.mark.parametrize("launched", [True, False], ids=["run", "preloaded"])
def test_a_full_copy_on_write_disk_costs_nothing(disk, shop, launched):
    command = disk.command(shop, output="run") if launched else disk.preloading(shop)
    with start(disk, command) as server:
        server.tell("oDoo")
        stop(server)
    assert orders(disk) == 3 and not disk.json("run")["marks"].get("alloc_count")


@on("btrfs", "overlayfs on btrfs")
@pytest.mark.needs("Linux 6.17")
@pytest.mark.parametrize("launched", [True, False], ids=["run", "preloaded"])
def test_a_container_that_is_killed_on_a_full_disk_loses_nothing(disk, shop, launched):
    command = disk.command(shop, output="run") if launched else disk.preloading(shop)
    script = 'mount -t tmpfs none /dev/shm; exec "$@"'
    with start(disk, [*NEW_PIDS, "sh", "-ec", script, "sh", *command]) as server:
        server.tell("oDoo")
    wait_until(lambda: ends(disk) == ["unknown"])
    assert orders(disk) == 3


@on("btrfs")
def test_a_staged_file_that_is_gone_is_named(disk, shop):
    with start(disk, disk.preloading("CAIRN_LOCAL_DIR=/dev/shm", shop)) as server:
        server.send("k")
        server.process.wait(60)
    (staged,) = disk.staged()[0].iterdir()
    staged.unlink()
    assert f"stands for /dev/shm/{staged.parent.name}/" in disk("report", "run", status=None).stderr


@on("btrfs")
def test_a_local_directory_on_the_same_file_system_records_in_place(disk, shop):
    with start(disk, disk.preloading("CAIRN_LOCAL_DIR=" + str(disk.folder), shop)) as server:
        server.tell("o")
        assert ends(disk) == ["running"] and not profiles(disk)[0].is_symlink()


@on("btrfs")
def test_a_programs_own_snapshot_is_in_the_directory_at_once(disk, program):
    with start(disk,
               disk.command(program("attach/server.c", *SERVER_FLAGS), output="run")) as server:
        assert server.tell("ks") == 1
        (path,) = (disk.seen / "run").glob("*.snapshot")
        assert inclusive(disk.folded(f"run/{path.name}", "alloc_bytes"), "keep_block") == 10000


@on("fuse")
def test_a_refused_mapping_is_named_if_there_is_no_other_place(disk, shop):
    script = ('for place in /dev/shm /var/tmp /tmp; do mount --bind $place $place; '
              'mount -o remount,bind,ro $place; done; exec "$@"')
    execute([*disk.enter, "unshare", "--mount", "sh", "-ec", script, "sh",
             *disk.preloading(shop, output="/proc/self/cwd/run")])
    message = disk("report", "run", status=None).stderr
    assert "refuses shared mappings" in message and "disk space" not in message


@pytest.mark.parametrize("commands", ["m", "u", "um"])
def test_a_process_runs_on_without_its_main_thread_or_its_user(disk, shop, commands):
    with start(disk, disk.command("sh", "-c", f"{shop}; true", output="run")) as server:
        pid = server.tell("o" + commands)
        if "m" in commands:
            wait_until(lambda: ") Z" in Path(f"/proc/{pid}/stat").read_text())
        assert ends(disk) == ["running"]
        server.tell("o")
        stop(server)
    assert orders(disk) == 2


def test_a_reader_that_may_not_see_the_mappings_goes_by_the_start_time(disk, shop):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    with start(disk, disk.preloading(shop)) as server:
        server.tell("u")
        assert ends(disk, within=powerless) == ["running"]
        patch(profiles(disk)[0], WRITER + 12, 1)
        assert ends(disk, within=powerless) == ["unknown"]
        patch(profiles(disk)[0], WRITER + 12, 0)
        assert ends(disk, within=powerless) == ["running"]
        os.kill(server.pid, signal.SIGKILL)
        os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
        assert ends(disk, within=powerless) == ends(disk) == ["unknown"], "it is a zombie"


def patch(path, offset, value):
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), struct.pack("I", value), offset)


@pytest.mark.parametrize("offset, value", [(WRITER, os.getpid()), (WRITER + 8, 2)],
                         ids=["its id is another's", "it is of an earlier boot"])
def test_a_process_has_ended_if(disk, shop, offset, value):
    with start(disk, disk.preloading(shop)):
        assert ends(disk) == ["running"]
        patch(profiles(disk)[0], offset, value)
        assert ends(disk) == ["unknown"]


def test_nobody_records_into_a_copy(disk, shop):
    with start(disk, disk.preloading(shop)):
        execute([*disk.enter, "cp", "-r", "run", "copy"])
        assert (ends(disk), ends(disk, "copy")) == (["running"], ["unknown"])


@pytest.mark.parametrize("namespace", [NEW_PIDS, NEW_PIDS[:-1]], ids=["own /proc", "outer /proc"])
@pytest.mark.parametrize("launcher", ["inside", "outside"])
def test_a_process_in_a_container_is_seen_from_outside(disk, shop, namespace, launcher):
    script = ["sh", "-c", f"{shop}; true"]
    command = ([*namespace, *disk.command(*script, output="run")] if launcher == "inside"
               else disk.command(*namespace, *script, output="run"))
    with start(disk, command) as server:
        server.tell("oeo")
        assert ends(disk) == ["exec", "running"]
        wait_until(lambda: any(map(is_finished, profiles(disk))))
        server.tell("o")
        stop(server)
    assert orders(disk) == 3


def test_a_reader_in_another_container_learns_from_the_launcher(disk, shop):
    with start(disk, disk.command(shop, output="run")) as server:
        server.tell("o")
        wait_until(lambda: ends(disk, within=NEW_PIDS) == ["running"])
        disk("snapshot", "run", "-o", "first", within=NEW_PIDS)
        assert orders(disk, "first") == 1


@on("tmpfs")
@pytest.mark.needs("strace")
def test_a_file_system_without_locks(disk, shop):
    no_locks = ["env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-f", "-o", "/dev/null",
                "-e", "trace=flock", "-e", "inject=flock:error=ENOLCK"]
    command = disk.command("sh", "-c", f"{shop}; true", output="run")
    with start(disk, [*no_locks, *command]) as server:
        server.tell("oeo")
        assert ends(disk, within=no_locks) == ["exec", "running"]
        stop(server)
    assert orders(disk) == 2 and all(map(is_finished, profiles(disk)))


@on("fuse")
def test_a_launcher_in_a_container_stages_if_the_mapping_is_refused(disk, shop):
    with start(disk, [*NEW_PIDS, *disk.command(shop, output="run")]) as server:
        server.tell("oo")
        assert [path.suffix for path in (disk.seen / "run").glob("[!.]*")] == [".staged"]
        stop(server)
    assert orders(disk) == 2
    assert_all_is_home(disk)
