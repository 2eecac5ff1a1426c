"""A reader of raw profiles that follows src/format/profile.h and shares no code with cairn."""
import collections
import struct
import subprocess
from pathlib import Path

ALIGNMENT = 64
FINISHED, COMPRESSED, PACKED = 1, 2, 4
(PROCESS, COUNTERS, STRINGS, GROUPS, METRICS, MODULES, MODULE_SYMBOLS, FRAMES, NODES, THREADS,
 SITES, SITE_COUNTERS, NOTES, SERIES) = range(1, 15)
METRIC_STORED, METRIC_FORMULA, METRIC_AT_PEAK = 1, 2, 3
MODULE_EXECUTABLE, MODULE_RUNTIME = 1, 2
FRAME_CODE = 1
FRAME_RETURN, FRAME_NO_RULE = 1, 2
SITES_PER_BLOCK = 16
SITE_COLUMNS = struct.Struct("<8Q")


def layout(name, fields, codes):
    return collections.namedtuple(name, fields), struct.Struct("<" + codes)


LAYOUTS = {
    PROCESS: layout("Process", "pid parent_pid start_unix_ns start_monotonic_ns end_ns end "
                    "end_code flags rank arguments argument_count executable host job events "
                    "resident_peak page_size storage_errno", "2I3Q3Ii6IQ2I"),
    COUNTERS: layout("Counter", "value", "Q"),
    GROUPS: layout("Group", "event heap tag_kind peak peak_ns peak_error", "3I4xq2Q"),
    METRICS: layout("Metric", "name description formula group flags kind unit combine column "
                    "stamp_column plus_column minus_column period", "5I7B5xQ"),
    MODULES: layout("Module", "path flags bias file_size file_mtime_ns build_id", "2I3Q32p"),
    FRAMES: layout("Frame", "kind flags module address into_function name file line", "2HIQ4I"),
    NODES: layout("Node", "parent frame", "2I"),
    THREADS: layout("Thread", "members flags tid creator start_ns end_ns name", "4I2Q32s"),
    NOTES: layout("Note", "text level time_ns", "2IQ"),
}
Site = collections.namedtuple("Site", "group node thread tag")


def signed(word):
    return (word + 2**63) % 2**64 - 2**63


def split_tables(body):
    """{table type: [the bytes of each record]}"""
    tables = collections.defaultdict(list)
    offset = 0
    while offset < len(body):
        kind, size, capacity, claimed = struct.unpack_from("<4I", body, offset)
        start = offset + ALIGNMENT
        used = body[start:start + size * min(claimed, capacity)]
        assert len(used) == size * min(claimed, capacity), "a section runs past the file's end"
        if kind == STRINGS:
            tables[kind].append(used)
        elif used:
            tables[kind] += (used[at:at + size] for at in range(0, len(used), size))
        offset = start + -(-size * capacity // ALIGNMENT) * ALIGNMENT
    return tables


def unpack_blocks(packed):
    """As src/format/packed.h describes them."""
    plain, offset = bytearray(), 0
    while offset < len(packed):
        _, *fields = struct.unpack_from("<Q16B16I", packed, offset)
        offset += 88
        cells = fields[16:] * 64
        for column, width in enumerate(fields[:16]):
            if width:
                bits = int.from_bytes(packed[offset:offset + 8 * width], "little")
                offset += 8 * width
                high, mask = cells[column], (1 << width) - 1
                cells[column::16] = [high | bits >> at & mask for at in range(0, 64 * width, width)]
        plain += struct.pack("<1024I", *cells)
    return bytes(plain)


def read_plain(path):
    """Returns a profile's flags, and its sections as they were before any compression."""
    with open(path, "rb") as file:
        magic, version, flags, used = struct.unpack("<8s2IQ40x", file.read(ALIGNMENT))
        assert (magic, version) == (b"CAIRNPRF", 1), f"{path} is no profile"
        body = file.read(-1 if flags & (COMPRESSED | PACKED) else used - ALIGNMENT)
    if flags & COMPRESSED:
        body = subprocess.run(["zstd", "-dc"], input=body, capture_output=True, check=True,
                              timeout=60).stdout
    elif flags & PACKED:
        body = unpack_blocks(body)[:used - ALIGNMENT]
    assert len(body) == used - ALIGNMENT, f"{path} is not as long as its header says"
    return flags, body


class Image:
    """One process image's file."""

    def __init__(self, path):
        self.flags, body = read_plain(path)
        self.tables = split_tables(body)
        self.strings = b"".join(self.tables[STRINGS])
        self.process, = self.records(PROCESS)
        self.modules = self.records(MODULES)
        self.frames = self.records(FRAMES)
        self.nodes = self.records(NODES)
        self.metrics = {self.string(m.name): m for m in self.records(METRICS) if m.name}

    def records(self, table):
        record, codec = LAYOUTS[table]
        return [record(*codec.unpack_from(data.ljust(codec.size, b"\0")))
                for data in self.tables[table]]

    def string(self, index):
        return self.strings[index:self.strings.index(0, index)].decode(errors="surrogateescape")

    def site_counters(self):
        """Yield (site, columns) for the counters of every site of every thread."""
        for block in self.tables[SITE_COUNTERS]:
            if site_block := struct.unpack_from("<I", block)[0]:
                sites = map(Site._make, struct.iter_unpack("<4I", self.tables[SITES][site_block]))
                yield from zip(sites, SITE_COLUMNS.iter_unpack(block[ALIGNMENT:]))

    def by_node(self, name):
        """{node: value} for a metric that is summed and is no formula, without zeros."""
        metric = self.metrics[name]
        assert metric.kind != METRIC_FORMULA
        peak = self.records(GROUPS)[metric.group].peak
        values = collections.Counter()
        for site, columns in self.site_counters():
            if site.group != metric.group:
                continue
            if metric.kind == METRIC_AT_PEAK and columns[metric.stamp_column] != peak:
                values[site.node] += columns[metric.plus_column] - columns[metric.minus_column]
            else:
                values[site.node] += signed(columns[metric.column])
        return {node: value for node, value in values.items() if value}

    def total(self, name):
        return sum(self.by_node(name).values())

    def path(self, node):
        """The frames from the root's child down to `node`."""
        frames = []
        while node:
            parent, frame = self.nodes[node]
            assert parent < node and frame and self.frames[frame].kind, f"node {node} is broken"
            frames.append(self.frames[frame])
            node = parent
        return frames[::-1]


def read_images(profile):
    """The images in a run's directory, in the order in which they started."""
    images = map(Image, Path(profile).glob("*.cairn"))
    return sorted(images, key=lambda image: image.process.start_monotonic_ns)
