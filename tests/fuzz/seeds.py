"""Writes the first inputs of one fuzzing run, from real traces. exercise.h has their form.

Usage: seeds.py TARGET FOLDER"""

import lzma
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import xxhash

from support.cases import DATA
from support.product import CYCLEPROF, EXTENSION

SORT, INPUT, ALPHA = "onikiri/sort-O2/sort", "onikiri/input/input", "onikiri/heap-alpha/heap"
CONTROL, ARM = "onikiri/control-O2/control", "gem5/calls-armv7-end/calls"
MAPPING = b"""--8<-- core.map
pc = ^{}
address = Mem: {}
load = iLD
store = iST
miss-stage = Xlm
mispredict-stage = Xbm
dispatch = D
commit = Cm
"""
COMMIT_MAPPING = b"""--8<-- core.map
isa = riscv32
pc = \t{}\t
encoding = \t{}\t*x
register = x{d}=0x{}
address = PA:0x{}
"""
TARMAC = b"""1 clk cpu0 IT (1) 00008004 f9400020 O EL3h_s : LDR x0,[x1,#0]
1 clk cpu0 MR8 00001000:000000001000 00000000_00000007
1 clk cpu0 R X0 0000000000000007
2 cyc IS (2) 00008008 b510 T thread : PUSH {r4,lr}
3 tic ES  (0000000000008008:f9000420) O el3h_s: STR x0,[x1,#8]
      ST 0000000000001000 00000000 00000007 ........ ........    S:0000001000
"""


def text(name, size):
    whole = lzma.decompress((DATA / name).read_bytes())
    return whole[: whole.rfind(b"\n", 0, size) + 1]


def beside(name):
    compact = re.sub(rb"(?m)^[ \t]+|(?<=  ) +", b"", (DATA / name).read_bytes())
    return b"--8<-- %s\n%s" % (Path(name).name.encode(), compact)


def onikiri():
    for elf in (SORT, INPUT, ALPHA):
        for size in (3_000, 16_000):
            yield elf, text(Path(elf).with_name("vis.c0.log.xz"), size)
    whole = text("onikiri/input/vis.c0.log.xz", 1 << 20)
    yield INPUT, whole
    yield "", text("onikiri/smt/vis.c0.log.xz", 16_000)
    yield INPUT, whole[:4000] + b"\n" + beside("onikiri/input/result.xml")


def dump():
    for elf, size in ((SORT, 4_000), (SORT, 30_000), ("", 12_000)):
        yield elf, text("onikiri/sort-O2/dump-start.c0.txt.xz", size)


def gem5():
    for elf, name in ((SORT, "sort-rv64"), (CONTROL, "control-timing"), (ARM, "calls-armv7-end")):
        for size in (8_000, 40_000):
            yield elf, text(f"gem5/{name}/trace.out.xz", size)
    sort = text("gem5/sort-rv64/trace.out.xz", 40_000)
    yield SORT, b"".join(re.findall(rb"(?m)^O3PipeView.*\n", sort))
    yield "", sort[:20_000] + b"\n" + beside("gem5/sort-rv64/config.ini")
    sides = (beside(f"gem5/control-timing/{it}") for it in ("config.ini", "stats.txt"))
    yield CONTROL, text("gem5/control-timing/trace.out.xz", 6_000) + b"".join(sides)


def kanata():
    """Onikiri's logs with other cores' labels."""
    for label in (rb"0000\2: \3 a0, a1", rb"[12]0000\2 (00a58533): \3 a0", rb"\2: \3"):
        log = text("onikiri/input/vis.c0.log.xz", 12_000)
        log = re.sub(rb"(?m)^(L\t\d+\t0\t)([0-9a-f]+) (?:.* = )?([\w.]+).*", rb"\1" + label, log)
        yield INPUT, log
        yield "", log + MAPPING
        rsd = re.sub(rb"\biLD\(", rb"\\n#0x1 = load([#0x2520])\\nD$-miss. (", log)
        yield INPUT, rsd.replace(b"\tF\n", b"\tNp\n").replace(b"\tD\n", b"\tDs\n")


def commits():
    for elf in ("commits/spike/heap", "commits/ibex/heap"):
        log = text(Path(elf).with_name("trace.out.xz"), 9_000)
        yield from ((elf, log), ("", log))
    yield elf, re.sub(rb"(?m)^ *(\d+)\t *(\d+)\t(\w+)", rb"\1ns \2 M \3 0", log).replace(
        b"=", b" :"
    )
    yield elf, log + COMMIT_MAPPING
    yield "", TARMAC


def perf():
    command = ["--", "sh", "-c", "ls / | sort"]
    clock = ["-e", "cpu-clock:u", "-F", "9000", "-g", "--user-callchains"]
    for record in (clock, ["-e", "page-faults:u", "-c9", "-d"]):
        with tempfile.TemporaryDirectory() as folder:
            data = f"{folder}/perf.data"
            output_of("perf", "record", "-q", "-N", "-o", data, *record, *command)
            script = ("perf", "script", "-i", data, "--show-mmap-events", "--show-task-events")
            for fields in (["--header"], ["-F", "+pid,+addr" if "-d" in record else "+pid"]):
                # To read the C library for each input would take most of the time.
                yield "", output_of(*script, *fields).replace(b"/lib/", b"/gone/")


def output_of(*words):
    return subprocess.run(words, check=True, capture_output=True).stdout


def stream_of(program, *arguments):
    """native/stream/protocol.h has the way of the chunks. A small program fills only the first."""
    ring, (full, tools_full), (tools_empty, _) = os.memfd_create("ring"), os.pipe(), os.pipe()
    os.truncate(ring, 8 << 20)
    ends = {"ring": ring, "full": tools_full, "empty": tools_empty}
    options = (f"--{name}=/proc/{os.getpid()}/fd/{it}" for name, it in ends.items())
    tool = EXTENSION.with_name("cycleprof-valgrind")
    words = (tool, "--tool=cycleprof", "--quiet", "--vgdb=no", *options, program, *arguments)
    subprocess.run(words, env={"VALGRIND_LAUNCHER": str(CYCLEPROF)}, capture_output=True)
    return os.pread(ring, struct.unpack("<2I", os.read(full, 8))[1], 0)


def stream():
    """The stream names the program's file, so that stays beside the corpus."""
    program = Path(sys.argv[2]).resolve().with_name("bare")
    options = ("-O1", "-g", "-static", "-nostdlib", "-fno-builtin", "-mavx2")
    output_of("gcc", *options, DATA / "recorder/bare.c", "-o", program)
    for arguments in ((), ("crash",)):
        for manner in ("", "skip", "func work"):
            yield manner, stream_of(program, *arguments)


def with_marks(index):
    """Each checksum becomes a mark, so that what a change hides behind it is read."""
    marked = bytearray(index)
    for at in range(0, len(index) - 23, 8):
        offset, size, checksum = struct.unpack_from("<3Q", index, at)
        if xxhash.xxh3_64_intdigest(index[offset : offset + size]) == checksum:
            marked[at + 16 : at + 24] = b"CHECKSUM"
    return bytes(marked)


def index():
    traces = [*list(onikiri())[:6], *list(gem5())[1:6:2], next(kanata()), *list(perf())[1::2]]
    for elf, trace in traces:
        with tempfile.TemporaryDirectory() as folder:
            log, made = Path(folder, "trace"), Path(folder, "index")
            log.write_bytes(trace)
            words = [CYCLEPROF, "index", log, "-o", made, *(["--elf", DATA / elf] if elf else [])]
            if subprocess.run(words, capture_output=True).returncode == 0:
                yield elf, with_marks(made.read_bytes())


def remote():
    def monitor(command):
        return "qRcmd," + command.encode().hex()

    condition = "X11,26000a220113162020000e22002707"
    talks = (
        "qSupported QStartNoAckMode ! Hg0 qXfer:features:read:target.xml:0,fff ? vCont? qC k",
        f"Z0,10120,4;{condition} vCont;c:1 g m10000,40 z0,10120,4 vCont;r10120,10140:1 bs bc D",
        "Z2,11000,ffff vCont;c Z3,0,ffffffff vCont;s z2,11000,ffff bc T1 qThreadExtraInfo,1 vKill",
        f"{monitor('jump cycle=900')} vCont;c g {monitor('jump 12')} bc qfThreadInfo",
        f"{monitor('variable 1 0')} qTV:1 {monitor('event 8 miss stall=3 ops=0,90 objects=0,4')} "
        f"{monitor('event 16 mispredict range=0,99999 lifetime=1,900')} Z4,8,1 Z4,10,1 vCont;c bc",
    )
    for elf in (INPUT, SORT, ALPHA):
        for talk in talks:
            yield elf, "".join(f"${it}#00" for it in ("vRun;", *talk.split())).encode()


TARGETS = {
    it.__name__: it for it in (onikiri, dump, gem5, kanata, commits, perf, stream, index, remote)
}

if __name__ == "__main__":
    for number, (program, body) in enumerate(TARGETS[sys.argv[1]]()):
        Path(sys.argv[2], f"seed-{number}").write_bytes(program.encode() + b"\n" + body)
