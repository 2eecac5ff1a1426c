"""Forged profiles with readings over time, which do not depend on the machine's speed."""
import struct

from . import raw
from .forge import Forged, save

MIB = 1 << 20
MS = 1_000_000
RESIDENT, MOMENTS, TRACKS, TRACK_VALUES = range(600, 604)
TRACK_PATH, TRACK_LIVE = 1, 2
END_SIGNAL = 2


def change(image, table, row, **fields):
    record, codec = raw.LAYOUTS[table]
    old = record(*codec.unpack(image.tables[table][row]))
    image.tables[table][row] = codec.pack(*old._replace(**fields))


def with_readings(image, end_ms, peak_ms, moments_ms):
    change(image.heap(), raw.PROCESS, 0, end_ns=end_ms * MS)
    change(image, raw.GROUPS, 1, peak_ns=peak_ms * MS)
    image.tables[MOMENTS] = [struct.pack("<Q", time * MS) for time in moments_ms]
    return image


def add_track(image, kind, path, values, first=0):
    """`path` has been charged already, and is its functions joined by semicolons."""
    node = 0
    for name in path.split(";") if path else ():
        node = image.nodes[node, name]
    image.tables[TRACKS].append(struct.pack("<4I", kind, 1, node, first))
    image.tables[TRACK_VALUES] += [struct.pack("<q", value) for value in values]


def server(pid=100, start_ms=0, leak=1024, signal=0, rank=-1, host="here", resident=0):
    """Ten seconds. It loads 200 MiB for the first, and keeps eight caches of 1 to 8 MiB, each from
    two callers. session_open holds 9 MiB for one caller, and leaks so many bytes a second for
    another."""
    moments = range(100, 10_000, 100)
    image = with_readings(Forged(pid=pid, start=1 + start_ms * MS), 10_000, 500, moments)
    change(image, raw.PROCESS, 0, rank=rank, host=image.string(host),
           resident_peak=(300 + pid) * MIB)
    if signal:
        change(image, raw.PROCESS, 0, end=END_SIGNAL, end_code=signal)
    held = {"main;load": lambda time: 200 * MIB * (time <= 1000),
            "main;preallocate;session_open": lambda time: 9 * MIB,
            "main;accept;session_open": lambda time: leak * time // 1000}
    for size in range(1, 9):
        for caller, quarters in ("read", 3), ("write", 1):
            held[f"main;{caller};cache_{size}"] = lambda time, n=size * quarters: n * MIB // 4
    for path, at in held.items():
        most = max(at(500), at(10_000))
        image.charge(path.split(";"), 1, most, most - at(10_000), at(500))
        add_track(image, TRACK_PATH, path, map(at, moments))
    add_track(image, TRACK_LIVE, None, [sum(at(time) for at in held.values()) for time in moments])
    if resident:
        image.tables[RESIDENT] = [struct.pack("<3Q", 100 * MS, resident, resident)]
    return image


def save_servers(folder, descriptions):
    return save(folder, *(server(**description) for description in descriptions))
