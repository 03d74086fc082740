"""Building programs for this machine, and recording them on the model."""

import json
import platform
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from .cases import DATA
from .product import CYCLEPROF, GDB, converse, cycleprof, run

needs_recorder = pytest.mark.skipif(platform.machine() != "x86_64", reason="only for x86-64")
needs_xml = pytest.mark.skipif(
    "--without-expat" in run(GDB, "--configuration").stdout,
    reason="this GDB cannot learn of libraries or ymm registers",
)
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}


def build(folder, source, *options, name=None):
    """`source` is under tests/data."""
    program = Path(folder) / (name or Path(source).stem)
    compiler = COMPILERS[Path(source).suffix]
    done = run(compiler, "-O2", "-g", DATA / source, "-o", program, *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return program


@dataclass
class Recording:
    index: Path
    done: object

    def gdb(self, *commands):
        return converse([CYCLEPROF, "gdb", self.index], commands)

    def ask(self, command):
        name, _, rest = command.partition(" ")
        return self.gdb(f"{name} -json {rest}")[0].json

    def rows(self, subject, key="name"):
        return {it[key]: it for it in self.ask(f"prof-top -limit 0 {subject}")["rows"]}

    def assert_all_loads_are_predicted(self):
        replay = self.ask("prof-summary")["replay"]
        assert replay["loads_predicted"] > 10_000
        assert (replay["loads_revealing"], replay["loads_contradicted"]) == (0, 0)


def record(index, *command, options=(), status=0, **more):
    """On a machine that is the same wherever the tests run."""
    machine = () if "--machine" in options else ("--machine", "zen4")
    # Its length would move the stack.
    more["env"] = {**more.get("env", {}), "PYTEST_CURRENT_TEST": None}
    done = cycleprof("record", *machine, *options, "-o", index, "--", *command, **more)
    assert done.returncode == status, done.stderr
    return Recording(Path(index), done)


def under_valgrind(tool, output, *command, options=()):
    words = ("valgrind", "-q", f"--tool={tool}", f"--{tool}-out-file={output}", *options)
    done = run(*words, *command)
    assert done.returncode == 0, done.stderr
    return Path(output).read_text(errors="replace")


def cachegrind_instructions(output, *command):
    """By symbol. Valgrind would count some that it runs only on speculation."""
    options = ("--cache-sim=yes", "--demangle=no", "--show-below-main=yes", "--vex-guest-chase=no")
    counts, function = Counter(), None
    for line in under_valgrind("cachegrind", output, *command, options=options).splitlines():
        if line.startswith("fn="):
            function = line[3:]
        elif line[:1].isdigit():
            counts[function] += int(line.split()[1])
    return counts


def dhat_sites(output, *command):
    """Each chain of callers, innermost first, with its blocks and bytes."""
    options = ("--num-callers=40", "--read-inline-info=yes", "--run-libc-freeres=no")
    profile = json.loads(under_valgrind("dhat", output, *command, options=options))
    place = re.compile(r"\(([^()]+:\d+)\)$")
    lines = [(place.search(it) or [None, None])[1] for it in profile["ftbl"]]
    return [([lines[at] for at in it["fs"]], it["tbk"], it["tb"]) for it in profile["pps"]]
