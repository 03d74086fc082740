"""Times queries on a long run, beside the same on a short one.

Usage: queries.py [MILLIONS], for the long run's instructions; 100 by default."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.cases import Case, find_case
from support.product import BUILD, CYCLEPROF

TRIES = 5
READY = (
    "prof-load {index}",
    "prof-summary",
    "prof-top",
    "prof-top loops",
    "prof-line foo.c:42",
    "prof-func malloc",
    "prof-var data",
    "prof-var node",
    "prof-goto {middle}",
    "prof-line -misses foo.c:42",
    "prof-goto end",
)
SCANS = (
    "prof-top -cycles 2..",
    "prof-var data[0][0]@16",
    "prof-line -cycles 2.. foo.c:42",
    "prof-func -cycles 2.. malloc",
    "prof-whatif -hit data",
    "prof-whatif -predict foo.c:83",
    "prof-why",
)
TIMER = """
import json, time
def best(command, tries):
    times = []
    for _ in range(tries):
        if command.startswith("prof-goto"):
            gdb.execute("prof-goto start", to_string=True)
        start = time.perf_counter()
        gdb.execute(command, to_string=True)
        times.append(time.perf_counter() - start)
    return min(times)
"""


def index_of(case, repeats, index):
    """Pipes the repeated trace into the indexer. Returns its processor seconds and peak MB."""
    words = [BUILD / "bin/repeat_trace", case.trace, str(repeats)]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as text:
        options = ["--elf", case.elf, "--config", case.folder / "result.xml", "-o", index]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        indexer = subprocess.Popen([CYCLEPROF, "index", "-", *options], stdin=text.stdout, **quiet)
        _, status, usage = os.wait4(indexer.pid, 0)
    if status != 0:
        raise SystemExit("The indexer failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def measure(case, millions, folder):
    """The run's instructions, and each query's best time."""
    repeats = -(-int(millions * 1e6) // case.expected["totals"]["instructions"])
    run = Case(case.elf, folder / f"{repeats}.cpx")
    seconds, peak = index_of(case, repeats, run.trace)
    summary = run.ask("prof-summary")
    instructions = summary["instructions"]
    print(f"{instructions:,} instructions: indexed in {seconds:.1f} processor seconds", end="")
    print(f" and {peak:.0f} MB, to {summary['index_size'] / instructions:.2f} bytes each")
    fields = {"index": run.trace, "middle": int(summary["cycles"]) // 2}
    work = [(it.format(**fields), TRIES) for it in READY] + [(it, 1) for it in SCANS]
    script, times = folder / "time.py", folder / "times.json"
    script.write_text(
        f"{TIMER}json.dump([best(*it) for it in {work!r}], open({str(times)!r}, 'w'))"
    )
    run.gdb(f"source {script}")
    return instructions, dict(zip((*READY, *SCANS), json.loads(times.read_text())))


def main(folder, millions):
    case = find_case("foo")
    _, short = measure(case, 1, folder)
    instructions, long = measure(case, millions, folder)
    print(f"{f'In GDB, best of {TRIES}':<34}{'short':>10}{'long':>10}{'ratio':>8}")
    for query in READY:
        times = "".join(f"{it[query] * 1000:>7.1f} ms" for it in (short, long))
        print(f"  {query:<32}{times}{long[query] / short[query]:>8.2f}")
    print("Scans of the long run, once each")
    for query in SCANS:
        print(
            f"  {query:<32}{instructions / long[query] / 1e6:>7.0f} million instructions a second"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        main(Path(scratch), float(sys.argv[1]) if len(sys.argv) > 1 else 100)
