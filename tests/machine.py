"""What this machine offers the tests, found out without running cairn.

A test that asked cairn whether it can run would take a crash for a reason to skip. So it names
what it needs, and a probe here asks the kernel or the file system. A name is one of:

    a key of PROBES     "root", "perf events"
    a kernel version    "Linux 5.13", or later
    a header            "mimalloc.h", under /usr/include
    a shared library    "libjemalloc"
    a program           "valgrind", on PATH
"""
import ctypes
import ctypes.util
import functools
import os
import platform
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
NODES_ONLINE = Path("/sys/devices/system/node/online")


def succeeds(script: str) -> bool:
    """Runs a shell script in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(["sh", "-ec", script], cwd=folder, stdin=subprocess.DEVNULL,
                              capture_output=True).returncode == 0


def is_root() -> bool:
    return os.geteuid() == 0


def opens_perf_event(in_kernel: bool) -> bool:
    """Whether this thread may sample its task clock, which needs no hardware counter."""
    software, task_clock, period, size = 1, 1, 1_000_000, 64
    disabled, exclude_kernel, exclude_hypervisor = 1 << 0, 1 << 5, 1 << 6
    flags = disabled | exclude_hypervisor | (0 if in_kernel else exclude_kernel)
    attributes = struct.pack("=2I5Q16x", software, size, task_clock, period, 0, 0, flags)
    descriptor: int = ctypes.CDLL(None).syscall(
        ctypes.c_long(PERF_EVENT_OPEN[platform.machine()]), attributes,
        *map(ctypes.c_long, (0, -1, -1, 0)))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


def may_attach() -> bool:
    """Yama's scopes 1 and 2 leave it to root, and 3 forbids it to all."""
    scope = int(YAMA.read_text()) if YAMA.exists() else 0
    return scope < (3 if is_root() else 1)


def mounts_overlayfs() -> bool:
    return succeeds("mkdir top; unshare --map-root-user --mount sh -ec '"
                    "mount -t tmpfs none top; cd top; mkdir lower upper work merged; "
                    "mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work merged'")


def mounts_btrfs() -> bool:
    return succeeds("truncate -s 120M image; mkfs.btrfs --quiet image; mkdir disk; "
                    "unshare --mount mount -o loop image disk")


PROBES: dict[str, Callable[[], bool]] = {
    "root": is_root,
    "x86-64": lambda: platform.machine() == "x86_64",
    "a kernel that is not real-time": lambda: not re.search("PREEMPT[_ ]RT", os.uname().version),
    "one NUMA node": lambda: NODES_ONLINE.exists() and NODES_ONLINE.read_text() == "0\n",
    "perf events": lambda: opens_perf_event(in_kernel=False),
    "perf events in the kernel": lambda: opens_perf_event(in_kernel=True),
    "the right to attach": may_attach,
    "the right to mount": lambda: is_root() and succeeds("unshare --mount true"),
    "a tmpfs of its own": lambda: succeeds(
        f"unshare --mount {'' if is_root() else '--map-root-user'} mount -t tmpfs none ."),
    "overlayfs": mounts_overlayfs,
    "btrfs": mounts_btrfs,
    "FUSE": lambda: os.access("/dev/fuse", os.R_OK | os.W_OK),
    "setuid programs": lambda: not os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOSUID,
    "a 32-bit compiler": lambda: succeeds("echo 'void _start() {}' | cc -m32 -nostdlib -xc -"),
    "LeakSanitizer": lambda: succeeds(
        "echo 'int main(void) { return 0; }' | ${CC:-cc} -fsanitize=leak -xc -; ./a.out"),
}


def version_of(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:2]]


@functools.cache
def has(name: str) -> bool:
    if name in PROBES:
        return PROBES[name]()
    if name.startswith("Linux "):
        return version_of(os.uname().release) >= version_of(name)
    if name.endswith(".h"):
        return Path("/usr/include", name).exists()
    if name.startswith("lib"):
        return bool(ctypes.util.find_library(name.removeprefix("lib")))
    if " " in name:
        raise ValueError(f"there is no probe for '{name}'")
    return bool(shutil.which(name))


def reason_to_skip(*needs: str) -> str:
    """Names the first need that is not met. It is empty if all are."""
    return next((f"needs {name}" for name in needs if not has(name)), "")
