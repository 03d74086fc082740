"""Times indexing about 1 GB of trace text, beside programs that only read the same file."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from support.cases import find_case
from support.product import BUILD, CYCLEPROF

REPEATS = 42
TRIES = 5


def measure(words, before=lambda: None, tries=TRIES):
    """The best wall time in seconds, and the peak memory in MB."""
    times, peak = [], 0
    for _ in range(tries):
        before()
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        if status != 0:
            raise SystemExit(f"{words[0]} failed: {process.stderr.read().decode()}")
        peak = max(peak, usage.ru_maxrss / 1000)
    return min(times), peak


def main(folder):
    case = find_case("foo")
    plain, packed, index = folder / "long.log", folder / "long.log.gz", folder / "long.cpx"
    with plain.open("wb") as text:
        subprocess.run(
            [BUILD / "bin/repeat_trace", case.trace, str(REPEATS)], stdout=text, check=True
        )
    with packed.open("wb") as data:
        subprocess.run(["gzip", "-2", "-c", plain], stdout=data, check=True)
    os.sync()
    instructions = REPEATS * case.expected["totals"]["instructions"]
    megabytes = plain.stat().st_size / 1e6
    print(f"{megabytes:,.0f} MB of text, {instructions:,} instructions; best of {TRIES}")

    def index_of(trace):
        words = [
            CYCLEPROF,
            "index",
            trace,
            "--elf",
            case.elf,
            "--config",
            case.folder / "result.xml",
        ]
        return measure([*words, "-o", index], lambda: index.unlink(missing_ok=True))

    for label, trace, baselines in (
        ("plain", plain, (["wc", "-l"],)),
        ("gzip", packed, (["gzip", "-t"], ["igzip", "-t"])),
    ):
        seconds, peak = index_of(trace)
        print(f"  index {label:<6}{seconds:6.2f} s, peak memory {peak:.0f} MB")
        for baseline in baselines:
            theirs, _ = measure([*baseline, trace])
            ratio = f"indexing takes {seconds / theirs:.2f} times that"
            print(f"    {' '.join(baseline):<10}{theirs:6.2f} s: {ratio}")
    print(f"  index size {index.stat().st_size / instructions:.2f} bytes an instruction")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        main(Path(scratch))
