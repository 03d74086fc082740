"""Times the report and each export on two lengths of a run, beside a query that scans it.

Usage: views.py [MILLIONS], for the longer run's instructions; 10 by default."""

import sys
import tempfile
from pathlib import Path

from bench.timing import run_once, time_commands
from support.cases import DATA, find_case
from support.long_runs import index_repeats
from support.product import BUILD, CYCLEPROF

BASELINE = "prof-why"
VIEWS = (
    "report",
    "export --format callgrind",
    "export --format folded",
    "export --format perfetto",
    "export --format csv",
    "export --format csv --table accesses",
    "export --format kanata --cycles 9000..9500",
)


def measure(case, millions, folder):
    repeats = -(-int(millions * 1e6) // case.expected["totals"]["instructions"])
    run, output = index_repeats(case, repeats, folder / f"{repeats}.cpx"), folder / "view.html"
    (scan,) = time_commands(run, [BASELINE])
    title = f"{run.ask('prof-summary')['instructions']:,} instructions, best of 3"
    print(f"{title:<46}{'wall s':>8}{'ratio':>8}{'peak MB':>9}{'KB':>10}")
    print(f"  {BASELINE:<44}{scan:>8.3f}")
    for view in VIEWS:
        sources = ("-d", DATA / "programs") if view == "report" or "kanata" in view else ()
        words = [CYCLEPROF, *view.split(), run.elf, run.trace, *sources, "-o", output]
        best = min((run_once(words) for _ in range(3)), key=lambda it: it.seconds)
        print(
            f"  {view:<44}{best.seconds:>8.3f}{best.seconds / scan:>8.1f}{best.megabytes:>9.0f}"
            f"{output.stat().st_size / 1000:>10,.0f}",
            flush=True,
        )


if __name__ == "__main__":
    longer = float(sys.argv[1]) if len(sys.argv) > 1 else 10
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        for length in (longer / 10, longer):
            measure(find_case("foo"), length, Path(scratch))
