"""File systems that are mounted for one test, in a namespace that ends with it."""
import contextlib
from pathlib import Path

from .cairn import Cairn
from .commands import background, execute
from .needs import need

BTRFS = "truncate -s 120M image; mkfs.btrfs --quiet image >&2; mount -o loop image {0}"
OVERLAY = ("mkdir layers/lower layers/upper layers/work; mount -t overlay none "
           "-o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work disk")
STAY = "; echo mounted; exec sleep 1000"
RECIPES = {
    "tmpfs": "mount -t tmpfs none disk" + STAY,
    "overlayfs": "mount -t tmpfs none layers; " + OVERLAY + STAY,
    "btrfs": BTRFS.format("disk") + STAY,
    "overlayfs on btrfs": BTRFS.format("layers") + "; " + OVERLAY + STAY,
    "fuse": 'exec "$0" layers disk',
    "fuse without links": 'exec "$0" layers disk no-links',
}


class Mounted(Cairn):
    """cairn, working in the mount. /dev/shm, which is its $TMPDIR too, starts empty."""

    def __init__(self, binary, folder, holder):
        super().__init__(binary, folder)
        self.enter = ["nsenter", f"--mount=/proc/{holder}/ns/mnt",
                      "env", "-C", folder, "TMPDIR=/dev/shm"]
        self.root = Path(f"/proc/{holder}/root")
        self.seen = self.root / folder.relative_to("/")

    def __call__(self, *arguments, within=(), **options):
        return execute([*self.enter, *within, self.binary, *arguments], **options)

    def preloading(self, *program, output="run"):
        return ["env", f"LD_PRELOAD={self.runtime}", f"CAIRN_OUTPUT={output}", *program]

    def staged(self):
        return list((self.root / "dev/shm").iterdir())


@contextlib.contextmanager
def mounted(cairn, program, kind):
    need("the right to mount")
    server = "sh"
    if "btrfs" in kind:
        need("btrfs")
    if "fuse" in kind:
        need("fuse3/fuse.h", "FUSE")
        server = program("profile/direct-io-mount.c", "-lfuse3")
    script = "mkdir layers disk; mount -t tmpfs none /dev/shm; " + RECIPES[kind]
    with background(["unshare", "--mount", "sh", "-ec", script, server],
                    cwd=cairn.folder) as holder:
        assert holder.stdout.readline() == "mounted\n", holder.stderr.read()
        yield Mounted(cairn.binary, cairn.folder / "disk", holder.pid)
    (cairn.folder / "image").unlink(missing_ok=True)
