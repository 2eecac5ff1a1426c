"""tests/programs/attach/server.c, running."""
import contextlib
import subprocess
from pathlib import Path

from .commands import ROOT, background

SERVER_FLAGS = (f"-I{ROOT / 'include'}", "-ldl")


class Server:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def tell(self, commands):
        """Gives each one-letter command in turn, and returns the last one's answer."""
        for command in commands:
            self.send(command)
            answer = self.process.stdout.readline()
            assert answer, f"the server ended with {self.process.wait()}"
        return int(answer)

    def send(self, command):
        self.process.stdin.write(command)
        self.process.stdin.flush()

    def program_pid(self):
        """When the command is cairn run: the child that maps a profile."""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return next(int(pid) for pid in children
                    if ".cairn" in Path(f"/proc/{pid}/maps").read_text())


@contextlib.contextmanager
def serving(command, **options):
    with background(command, stdin=subprocess.PIPE, **options) as process:
        server = Server(process)
        server.tell(".")
        yield server
