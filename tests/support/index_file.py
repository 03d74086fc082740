"""An index as a file: its table of sections, and a disk that has no room for it."""

import resource
import signal
import struct

HEADER, ENTRY = struct.Struct("<8sQQQQ"), struct.Struct("<24sQQQQ")


def version_of(data):
    return HEADER.unpack_from(data)[1]


def sections_of(data):
    """Each one's offset and size, by its name."""
    _, _, offset, size, _ = HEADER.unpack_from(data)
    entries = ENTRY.iter_unpack(data[offset : offset + size])
    return {name.rstrip(b"\0").decode(): (start, size) for name, _, start, size, _ in entries}


def with_room_for(size):
    """Writes past `size` fail, as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit}
