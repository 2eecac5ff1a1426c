"""Jobs written by hand, for more ranks and hosts than a test can run."""
from . import raw
from .forge import Forged, save


def ranked(rank, host="node", **fields):
    image = Forged(**{"pid": 100 + 2 * rank, "start": 1 + rank, **fields})
    record, codec = raw.LAYOUTS[raw.PROCESS]
    process = record(*codec.unpack(image.tables[raw.PROCESS][0]))
    image.tables[raw.PROCESS] = [codec.pack(*process._replace(rank=rank, host=image.string(host),
                                                              end_ns=1000))]
    return image


def save_uneven_job(folder, size, paths):
    """Ranks on hosts of four, whose two threads differ in many paths. The last has far more."""
    images = [ranked(rank, f"node{rank // 4}").heap() for rank in range(size)]
    for rank, image in enumerate(images):
        for path in range(paths):
            for thread in 1, 2:
                kept = thread * (1000 + 100 * path + rank)
                image.charge(["main", f"step{path}"], thread, 2 * kept, kept, kept, thread=thread)
    images[-1].charge(["main", "log"], 1, 10**7, 0, 10**7, thread=2)
    return save(folder, *images)
