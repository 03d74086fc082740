"""Whatever befalls the indexer or an index, GDB lives, no answer is wrong, and nothing is lost."""

import gzip
import lzma
import os
import resource
import struct
import subprocess
import time

import pytest

from support.cases import DATA, Case
from support.index_file import sections_of, with_room_for
from support.product import CYCLEPROF, cycleprof, plain_gdb, refusal


@pytest.fixture
def index(own_copy):
    assert cycleprof("index", own_copy.trace, "--elf", own_copy.elf).returncode == 0
    return own_copy.folder / f"{own_copy.trace.name}.cpx"


def contents(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir()}


def start(*words, **options):
    return subprocess.Popen([CYCLEPROF, *words], stdout=subprocess.DEVNULL, **options)


def test_a_killed_indexer_leaves_all_as_it_was(own_copy, index):
    before, text = contents(own_copy.folder), lzma.decompress(own_copy.trace.read_bytes())
    for share in (0.1, 1):
        with start("index", "-", "-o", index, stdin=subprocess.PIPE) as indexer:
            indexer.stdin.write(text[: int(len(text) * share)])
            indexer.kill()
        # A file system with no nameless files leaves a hidden one.
        assert {k: v for k, v in contents(own_copy.folder).items() if k[0] != "."} == before


def test_an_index_is_the_old_or_the_new_whenever_the_kill_comes(own_copy, index):
    old, words = index.read_bytes(), ("index", index, "--elf", own_copy.elf, "--set", "l1d.ways=2")
    began = time.monotonic()
    cycleprof(*words)
    duration, new = time.monotonic() - began, index.read_bytes()
    assert new != old
    for step in range(20):
        index.write_bytes(old)
        with start(*words) as indexer:
            time.sleep(duration * step / 20)
            indexer.kill()
        assert index.read_bytes() in (old, new)


def test_a_full_disk_keeps_the_old_index(own_copy, index):
    os.utime(own_copy.trace, (0, 0))
    before, size = contents(own_copy.folder), index.stat().st_size
    for room in (0, size // 10, size // 2, size - 100):
        words = ("index", own_copy.trace, "--elf", own_copy.elf)
        assert f"Cannot write {index}" in refusal(*words, **with_room_for(room))
    commands = (f"prof-load {index}", f"prof-load {own_copy.trace}", "prof-var -json first")
    _, refused, after = plain_gdb(own_copy.elf, *commands, **with_room_for(size // 2))
    assert "Cannot write" in refused.error and after.json["loads"] == 1000
    assert contents(own_copy.folder) == before


def test_a_pipe_is_kept_if_the_disk_fills_during_its_analysis(own_copy):
    piped = own_copy.folder / "piped.cpx"
    with own_copy.trace.open("rb") as trace:
        cycleprof("index", "-", "--elf", own_copy.elf, "-o", piped, stdin=trace, check=True)
    room = with_room_for(piped.stat().st_size * 9 // 10)
    piped.unlink()
    with own_copy.trace.open("rb") as trace:
        message = refusal("index", "-", "--elf", own_copy.elf, "-o", piped, stdin=trace, **room)
    assert "Cannot write" in message and "not lost" in message
    assert Case(own_copy.elf, piped).ask("prof-var first")["loads"] == 1000


@pytest.mark.multiarch
def test_several_processes_index_one_trace(own_copy, index):
    before = contents(own_copy.folder)
    index.unlink()
    indexers = [start("index", own_copy.trace, "--elf", own_copy.elf) for _ in range(4)]
    _, _, stop, answer = own_copy.gdb("echo", "break sum", "run", "prof-var -json first")
    assert [it.wait() for it in indexers] == [0] * 4 and contents(own_copy.folder) == before
    assert "=1000)" in stop.out and answer.json["loads"] == 1000


@pytest.fixture
def other(tmp_path):
    """The index of another run."""
    cycleprof("index", DATA / "onikiri/sort-O2/vis.c0.log.xz", "-o", tmp_path / "other.cpx")
    return tmp_path / "other.cpx"


@pytest.mark.parametrize("change", ["mv {other} {index}", "rm {index}"])
@pytest.mark.multiarch
def test_an_open_index_outlives_its_name(own_copy, index, other, change):
    *_, answer, _, _, _, count = own_copy.gdb(
        "shell " + change.format(index=index, other=other),
        "prof-var -json first",
        "disconnect",
        "prof-goto start",
        "advance sum",
        "output count",
    )
    assert answer.json["loads"] == 1000 and count.out == "1000"


@pytest.mark.parametrize("change", ["cp {other} {index}", ": >{index}"])
@pytest.mark.multiarch
def test_an_index_overwritten_under_a_replay(own_copy, index, other, change):
    *_, query, jump, _, _, count = own_copy.gdb(
        "break sum",
        "run",
        "shell " + change.format(index=index, other=other),
        "prof-var first",
        "prof-goto end",
        f"prof-load {own_copy.trace}",
        "run",
        "output count",
    )
    assert "changed while it was open" in query.error and count.out == "1000"


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :]


def test_any_flipped_byte_is_found_and_mended_from_the_trace(own_copy, index):
    sound = index.read_bytes()
    for at in (12, 16, 24, 32, *range(40, len(sound), len(sound) // 8), len(sound) - 1):
        index.write_bytes(flipped(sound, at))
        done = cycleprof("index", own_copy.trace, "--elf", own_copy.elf)
        assert done.stderr == f"warning: {index} was damaged, and is rebuilt.\n"
        assert "up to date" in cycleprof("index", own_copy.trace).stdout


def test_what_is_derived_is_mended_with_no_trace(own_copy, index):
    alone = Case(own_copy.elf, index)
    sound, expected = index.read_bytes(), alone.ask("prof-var first")
    own_copy.trace.unlink()
    sections = sections_of(sound)
    index.write_bytes(flipped(sound, sections["places"][0]))
    assert alone.ask("prof-var first") == expected
    (charges,) = struct.unpack_from("<Q", sound, sections["charges"][0])
    index.write_bytes(flipped(sound, charges))
    assert "run `cycleprof index` on it" in alone.gdb("prof-var first")[0].error
    mended = cycleprof("index", index).stderr
    assert "is rebuilt" in mended and "With no ELF given, the new index has no lines" in mended
    assert alone.ask("prof-var first") == expected
    index.write_bytes(damaged := flipped(sound, sections["ops"][0]))
    assert "is damaged" in refusal("index", index) and index.read_bytes() == damaged


def test_a_newer_index_is_refused_and_kept(own_copy, index):
    index.write_bytes(newer := index.read_bytes()[:8] + b"\x7f" + index.read_bytes()[9:])
    for given in (index, own_copy.trace):
        assert "Use a newer cycleprof" in refusal("index", given)
        assert "Use a newer cycleprof" in plain_gdb(own_copy.elf, f"prof-load {given}")[0].error
    assert index.read_bytes() == newer


@pytest.mark.multiarch
def test_a_program_rewritten_under_a_replay(own_copy, index):
    *_, answer, _, count = own_copy.gdb(
        "break sum",
        "run",
        f"shell cp {DATA / 'onikiri/sort-O2/sort'} {own_copy.elf}",
        "prof-top -json functions",
        "continue",
        "output count",
    )
    assert answer.json["rows"][0]["name"] in ("fill", "sum") and count.out == "250"


def capped(megabytes, seconds):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return {"preexec_fn": limit, "env": {"CYCLEPROF_THREADS": 2}}


def numbered(line, count):
    return b"".join(line.replace(b"#", b"%d" % it) for it in range(count))


ONIKIRI = b"Kanata\t0004\nC=\t0\nI\t0\t0\t0\nL\t0\t0\t1000 r1 = addi(r2)\nR\t0\t0\t1\n"
CORE = b"Kanata\t0004\nC=\t0\nI\t0\t0\t0\nL\t0\t0\t00001000: addi\nR\t0\t0\t0\n"
EXEC = b"    500: system.cpu#: T0 : 0x1000 @f    : addi a0, a0, 1 : IntAlu :  D=0x1\n"
DUMP = b"1\tfetch \tGID: #\tTID: 0\tPC: 0/1000[0]\tFETCH\taddi\tiALU\n"
# What comes first, what then comes without end, and the refusal.
ENDLESS = {
    "Kanata line": (CORE, b"x" * 4096, "line longer than 256 KiB"),
    "gem5 line": (EXEC, b"\0" * 4096, "line longer than 256 KiB"),
    "perf line": (b"a 7 1.5: 1 cycles: 10 f\n", b"x" * 4096, "line longer than 256 KiB"),
    "Onikiri ops": (ONIKIRI, (b"I\t#\t#\t0\n", 110_000), "100000 ops are in flight"),
    "core ops": (CORE, (b"I\t#\t#\t0\n", 110_000), "100000 ops are in flight"),
    "dump ops": (b"", (DUMP, 110_000), "100000 ops are in flight"),
    "Onikiri threads": (ONIKIRI, (b"I\t#\t#\t#\n", 2000), "more than 1024 threads"),
    "core threads": (CORE, (b"I\t#\t#\t#\n", 2000), "more than 1024 threads"),
    "gem5 threads": (b"", (EXEC, 2000), "more than 1024 threads"),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_limit_is_met_long_before_the_end_of_a_huge_trace(tmp_path, name):
    first, rest, words = ENDLESS[name]
    text = numbered(*rest) if isinstance(rest, tuple) else rest
    member = gzip.compress(text * ((4 << 20) // len(text) + 1), 1)
    (tmp_path / "trace").write_bytes(gzip.compress(first) + member * 8)
    assert words in refusal("index", tmp_path / "trace", **capped(200, 5))
