"""Indexes traces of awkward shapes at two sizes, to show that time and memory grow in proportion.

Usage: shapes.py [SHAPE...]"""

import sys
import tempfile
from pathlib import Path

from bench.timing import index_pipe, time_commands
from support import shapes
from support.cases import Case
from support.product import BUILD

SHAPES = {
    "code": ("{:,} PCs", 1_000_000, lambda it: (shapes.code(it), "-O0")),
    "data": ("{:,} bytes", 1 << 30, lambda it: (shapes.data(it), "-O2")),
    "heap": ("{:,} live blocks", 1 << 20, lambda it: (shapes.heap(it), "-O2")),
    "recursion": ("{:,} deep", 100_000, lambda it: (shapes.recursion(it), "-O0")),
    "units": ("{:,} idle units", 4000, lambda it: (shapes.data(1 << 20), "-O2", it)),
}
QUERIES = {
    "load": "prof-load {index}",
    "summary": "prof-summary",
    "top": "prof-top",
    "line": "prof-line shape.c:{line}",
    "func": "prof-func main",
    "var": "prof-var data",
    "goto": "prof-goto start; prof-goto {middle}",
    "break": "prof-goto start; break finish; continue",
    "watch": "prof-goto start; delete; watch result; continue",
    "why": "prof-why",
}


def measure(folder, label, recipe):
    case = Case(shapes.build(folder, *recipe), folder / "shape.cpx")
    usage = index_pipe(case, shapes.play(case.elf), case.trace)
    summary, top = case.ask("prof-summary", "prof-top")
    instructions = summary["instructions"]
    fields = {"index": case.trace, "middle": int(summary["cycles"]) // 2}
    fields["line"] = top["rows"][0]["line"]
    times = time_commands(case, [it.format(**fields) for it in QUERIES.values()], tries=1)
    print(
        f"{label:<24}{instructions / 1e6:>8.1f}{usage.processor_seconds:>8.2f}"
        f"{usage.megabytes:>7.0f}{summary['index_size'] / 1e6:>7.1f} "
        + "".join(f"{it * 1000:>8.0f}" for it in times),
        flush=True,
    )


def main(folder, names):
    print(f"{'':<24}{'Million':>8}{'Index:':>8}{'peak':>7}{'size':>7}   The first time in GDB, ms")
    print(f"{'':<24}{'instr.':>8}{'CPU s':>8}{'MB':>7}{'MB':>7} ", end="")
    print("".join(f"{it:>8}" for it in QUERIES))
    for name in names:
        label, full, recipe = SHAPES[name]
        for size in (full // 4, full):
            measure(folder, label.format(size), recipe(size))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        main(Path(scratch), sys.argv[1:] or SHAPES)
