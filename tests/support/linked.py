"""Dynamically linked RISC-V programs, and traces of them in the form of gem5's flag Exec.

QEMU runs them, and logs the registers before each instruction. Every instruction takes one cycle.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .cases import DATA, Case
from .product import CYCLEPROF, converse, run

SOURCES = DATA / "linked"
SYSROOT = Path("/usr/riscv64-linux-gnu")
TICKS = 500

_REGISTERS = """zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10
    s11 t3 t4 t5 t6""".split()
# Where a register is in QEMU's dump: four to a line, each in 26 characters.
_COLUMNS = {name: 37 + at // 4 * 105 + at % 4 * 26 for at, name in enumerate(_REGISTERS)}
_TP = _COLUMNS["tp"]
_SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}


class _Instruction:
    def __init__(self, line):
        _, _, name, *rest = line.partition("#")[0].split()
        operands = rest[0].split(",") if rest else []
        place = re.fullmatch(r"(-?\d*)\((\w+)\)", operands[-1]) if operands else None
        self.base = place and _COLUMNS[place[2]]
        self.offset = int(place[1] or 0) if place else 0
        first = _COLUMNS.get(operands[0]) if operands and operands[0] != "zero" else None
        stores = re.fullmatch(r"f?s[bhwd]", name)
        self.stored = _COLUMNS.get(operands[0]) if stores else None
        self.digits = 2 * _SIZES[name[-1]] if stores else 16
        self.result = None if stores or re.fullmatch(r"b\w+|jr?", name) else first
        kind = "MemWrite" if stores or name.startswith("sc.") else "MemRead" if place else "IntAlu"
        kind = "No_OpClass" if name == "ecall" else kind
        self.text = f"{name.replace('.', '_')} {', '.join(operands)} : {kind} : "

    def line(self, before, after):
        text = self.text
        if self.stored:
            text += f" D=0x{before[self.stored:self.stored + 16][-self.digits:]:0>16}"
        elif self.result and after:
            text += f" D=0x{after[self.result:self.result + 16]}"
        if self.base:
            text += f" A={int(before[self.base:self.base + 16], 16) + self.offset:#x}"
        return f"T0 : 0x{before[10:26].lstrip('0')}    : {text}\n"


def _entries(log):
    """Each of QEMU's dumps of the registers, with the instruction that is then run."""
    code = {}
    size = _COLUMNS["t6"] + 17
    while line := log.readline():
        if line.startswith("0x"):
            code[line[2:18]] = _Instruction(line)
        elif line.startswith(" pc "):
            yield code[line[10:26]], line + log.read(size - len(line))


def executed(program, *arguments):
    """The run's instructions in order, as (thread, text). A thread is known by its `tp`."""
    options = ["-L", SYSROOT, "-singlestep", "-d", "in_asm,cpu,nochain", "-D", "/dev/stdout"]
    words = [shutil.which("qemu-riscv64"), *options, program, *arguments]
    lines, pending, numbers = [], {}, {}
    with subprocess.Popen(words, env={}, stdout=subprocess.PIPE, encoding="latin-1") as qemu:
        for instruction, dump in _entries(qemu.stdout):
            pointer = dump[_TP : _TP + 16]
            if pointer not in numbers:
                is_first = not pending or pending[0][1].result == _TP
                numbers[pointer] = 0 if is_first else len(pending)
            thread = numbers[pointer]
            if thread in pending:
                at, last, before = pending[thread]
                if dump == before:
                    continue  # QEMU has started the instruction again, as it does for an atomic.
                lines[at] = thread, last.line(before, dump)
            pending[thread] = len(lines), instruction, dump
            lines.append(None)
    assert qemu.returncode == 0
    for thread, (at, last, before) in pending.items():
        lines[at] = thread, last.line(before, None)
    return lines


def write_trace(path, lines):
    with path.open("w") as trace:
        for at, (thread, text) in enumerate(lines, 1):
            trace.write(f"{at * TICKS}: system.cpu{thread}: {text}")
    return path


def line_of(file, comment):
    """FILE:LINE of the line that has this comment."""
    lines = (SOURCES / file).read_text().splitlines()
    return f"{file}:{next(at for at, it in enumerate(lines, 1) if f'/* {comment} */' in it)}"


def tool(name, *words):
    done = run(f"riscv64-linux-gnu-{name}", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(output, source, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    tool("gcc", "-O1", "-g", SOURCES / source, "-o", output, *flags)
    return output


def build_library(output, source, *flags):
    return build(output, source, "-shared", "-fPIC", f"-Wl,-soname,{output.name}", *flags)


@dataclass(frozen=True)
class LinkedCase(Case):
    options: tuple = ("--sysroot", SYSROOT)

    def gdb(self, *commands, **options):
        start = [CYCLEPROF, "gdb", *self.options, self.elf, self.trace]
        return converse(start, commands, **options)


def traced(program, *arguments):
    trace = write_trace(program.with_name("trace.out"), executed(program, *arguments))
    return LinkedCase(program, trace)


def traced_user(folder, *flags, arguments=()):
    """`user`, beside libtally.so."""
    build_library(folder / "libtally.so", "tally.c")
    linking = (f"-L{folder}", "-ltally", "-Wl,-rpath,$ORIGIN")
    return traced(build(folder / "user", "user.c", *flags, *linking), *arguments)
