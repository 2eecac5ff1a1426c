"""Profiles written by hand, for figures and faults that no real run gives on demand."""
import collections
import struct

from . import raw

SUM, MAX, MIN = range(3)
ESTIMATED, INCOMPLETE, UNKNOWN, HIDDEN, COUNTS_SAMPLES = 1, 2, 4, 8, 16
FRAME_LOGICAL = 3


class Forged:
    """One image with one group. Frames are logical, so that no binary is needed."""

    def __init__(self, pid=100, start=1, end=1, flags=0, command="prog"):
        self.strings = bytearray(1)
        self.tables = collections.defaultdict(list)
        self.frames, self.nodes, self.sites = {}, {}, []
        self.add(raw.PROCESS, pid=pid, start_unix_ns=start, start_monotonic_ns=start, end=end,
                 flags=flags, rank=-1, arguments=self.string(command), argument_count=1,
                 executable=self.string(command))
        for table in raw.GROUPS, raw.METRICS, raw.FRAMES, raw.NODES, raw.THREADS:
            self.add(table)
        self.add(raw.GROUPS, event=self.string("EVENT"), tag_kind=1)
        self.add(raw.THREADS, members=1, flags=1, tid=pid, name=b"prog")
        self.add(raw.THREADS, members=1, tid=pid + 1, name=b"worker")

    def string(self, text):
        start = len(self.strings)
        self.strings += text.encode(errors="surrogateescape") + b"\0"
        return start

    def add(self, table, **fields):
        record, codec = raw.LAYOUTS[table]
        blank = record(*codec.unpack(bytes(codec.size)))
        self.tables[table].append(codec.pack(*blank._replace(**fields)))
        return len(self.tables[table]) - 1

    def metric(self, name, formula=None, **fields):
        kind = raw.METRIC_FORMULA if formula else raw.METRIC_STORED
        self.add(raw.METRICS, name=self.string(name), formula=self.string(formula or ""), group=1,
                 kind=kind, **fields)

    def heap(self, flags=0):
        """Declares metrics whose columns are: blocks, bytes, bytes freed, bytes at the peak."""
        self.metric("alloc_count", column=0, flags=COUNTS_SAMPLES | flags)
        for column, name in enumerate(["alloc_bytes", "freed_bytes", "peak_bytes"], 1):
            self.metric(name, column=column, unit=1, flags=flags)
        self.metric("leaked_bytes", "alloc_bytes - freed_bytes", unit=1)
        return self

    def charge(self, path, *columns, thread=1, tag=0):
        node = 0
        for name in path:
            if name not in self.frames:
                self.frames[name] = self.add(raw.FRAMES, kind=FRAME_LOGICAL, line=7,
                                             name=self.string(name), file=self.string("a.c"))
            if (node, name) not in self.nodes:
                self.nodes[node, name] = self.add(raw.NODES, parent=node, frame=self.frames[name])
            node = self.nodes[node, name]
        words = [word % 2**64 for word in columns] + [0] * (8 - len(columns))
        self.sites.append((struct.pack("<4I", 1, node, thread, tag), raw.SITE_COLUMNS.pack(*words)))
        return self

    def __bytes__(self):
        tables = {**self.tables, raw.SITES: [bytes(256)], raw.SITE_COUNTERS: []}
        for first in range(0, len(self.sites), raw.SITES_PER_BLOCK):
            sites, counters = map(b"".join, zip(*self.sites[first:first + raw.SITES_PER_BLOCK]))
            header = struct.pack("<I60x", len(tables[raw.SITES]))
            tables[raw.SITE_COUNTERS].append(header + counters.ljust(1024, b"\0"))
            tables[raw.SITES].append(sites.ljust(256, b"\0"))
        body = section(raw.STRINGS, 1, bytes(self.strings)) + b"".join(
            section(kind, len(rows[0]), b"".join(rows)) for kind, rows in tables.items() if rows)
        return struct.pack("<8s2IQ40x", b"CAIRNPRF", 1, 0, raw.ALIGNMENT + len(body)) + body


def section(kind, size, data):
    count = len(data) // size
    return struct.pack("<4I48x", kind, size, count, count) + data + bytes(-len(data) % 64)


def save(folder, *images):
    folder.mkdir()
    for number, image in enumerate(images):
        (folder / f"run.{number}.0.cairn").write_bytes(bytes(image))
    return folder


def move_to_host(folder, rank, host):
    """Rewrites a recorded rank's images as if it had run on another host."""
    for path in folder.glob("*.cairn"):
        image = raw.Image(path)
        if image.process.rank != rank:
            continue
        moved = image.process._replace(host=len(image.strings))
        tables = {**image.tables, raw.PROCESS: [raw.LAYOUTS[raw.PROCESS][1].pack(*moved)]}
        del tables[raw.STRINGS]
        body = section(raw.STRINGS, 1, image.strings + host.encode() + b"\0") + b"".join(
            section(kind, len(rows[0]), b"".join(rows)) for kind, rows in tables.items() if rows)
        header = struct.pack("<8s2IQ40x", b"CAIRNPRF", 1, image.flags & raw.FINISHED,
                             raw.ALIGNMENT + len(body))
        path.write_bytes(header + body)
