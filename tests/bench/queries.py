"""Times queries on a long run, beside the same on a short one.

Usage: queries.py [MILLIONS], for the long run's instructions; 100 by default."""

import sys
import tempfile
from pathlib import Path

from bench.timing import TRIES, index_pipe, time_commands
from support.cases import Case, find_case
from support.product import BUILD
from support.shapes import repeated

READY = (
    "prof-load {index}",
    "prof-summary",
    "prof-top",
    "prof-top loops",
    "prof-line foo.c:42",
    "prof-func malloc",
    "prof-var data",
    "prof-var node",
    "prof-goto start; prof-goto {middle}",
    "prof-line -misses foo.c:42",
    "prof-goto start; prof-goto end",
    # Neither of these is ever hit.
    "prof-goto start; delete; break *1; continue",
    "prof-goto start; delete; awatch *(char *)_start; continue",
)
SCANS = (
    "prof-top -cycles 2..",
    "prof-var data[0][0]@16",
    "prof-var -cycles 2.. data",
    "prof-line -cycles 2.. foo.c:42",
    "prof-func -cycles 2.. malloc",
    "prof-whatif -hit data",
    "prof-whatif -predict foo.c:83",
    "prof-whatif -set l2.size=1MiB",
    "prof-whatif -pad data:64",
    "prof-why",
)


def index_run(case, millions, folder):
    repeats = -(-int(millions * 1e6) // case.expected["totals"]["instructions"])
    run = Case(case.elf, folder / f"{repeats}.cpx")
    usage = index_pipe(case, repeated(case, repeats), run.trace)
    summary = run.ask("prof-summary")
    print(
        f"{summary['instructions']:>12,}{usage.seconds:>9.1f}{usage.processor_seconds:>9.1f}"
        f"{usage.megabytes:>9.0f}{summary['index_size'] / summary['instructions']:>12.2f}",
        flush=True,
    )
    return run, summary, usage


def time_ready(run, summary):
    fields = {"index": run.trace, "middle": int(summary["cycles"]) // 2}
    return time_commands(run, [it.format(**fields) for it in READY])


def main(folder, millions):
    case = find_case("foo")
    print(f"{'Instructions':>12}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}{'bytes each':>12}")
    short, tenth, long = (index_run(case, it, folder) for it in (1, millions / 10, millions))
    print(f"Ten times the run takes {long[2].seconds / tenth[2].seconds:.1f} times as long.")
    print(f"{f'In GDB, best of {TRIES}':<42}{'short':>10}{'long':>10}{'ratio':>8}")
    for query, brief, full in zip(READY, time_ready(*short[:2]), time_ready(*long[:2])):
        label = query.removeprefix("prof-goto start; ").removeprefix("delete; ")
        print(f"  {label:<40}{brief * 1000:>7.1f} ms{full * 1000:>7.1f} ms{full / brief:>8.2f}")
    print("Scans of the long run, best of 2")
    for query, seconds in zip(SCANS, time_commands(long[0], SCANS, tries=2)):
        rate = long[1]["instructions"] / seconds / 1e6
        print(f"  {query:<40}{rate:>7.0f} million instructions a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        main(Path(scratch), float(sys.argv[1]) if len(sys.argv) > 1 else 100)
