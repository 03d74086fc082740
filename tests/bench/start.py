"""Times the start of a GDB whose .gdbinit has our line, beside one whose .gdbinit is empty."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.timing import run_once
from support.product import BUILD, GDB

TRIES = 100
TARGET_MS = 30


def start(home, *commands):
    os.environ["HOME"] = str(home)
    return 1000 * run_once([GDB, "-batch", *(f"-ex={it}" for it in commands)]).seconds


def measure(folder):
    prefix, plain, ours = folder / "prefix", folder / "plain", folder / "ours"
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True
    )
    for home, text in ((plain, ""), (ours, f"source {prefix}/lib/cycleprof/cycleprof-gdb.py\n")):
        home.mkdir()
        (home / ".gdbinit").write_text(text)
    # Each asks for a command's help, which fails if the command is not there.
    kinds = {
        "An empty .gdbinit": (plain, "help print"),
        "With our line": (ours, "help prof-top"),
        "And the first use of a command": (ours, "complete prof-top li", "help prof-top"),
    }
    # In turns, so that a change in the machine's load meets all alike.
    rounds = [[start(*it) for it in kinds.values()] for _ in range(TRIES)]
    medians = [statistics.median(it) for it in zip(*rounds)]
    print(f"{f'{GDB} -batch, median of {TRIES}':<42}{'ms':>8}{'added':>8}{'ratio':>8}")
    for name, median in zip(kinds, medians):
        print(f"  {name:<40}{median:>8.1f}{median - medians[0]:>8.1f}{median / medians[0]:>8.2f}")
    verdict = "met" if medians[1] - medians[0] < TARGET_MS else "MISSED"
    print(f"The line may add {TARGET_MS} ms: {verdict}.")


if __name__ == "__main__":
    os.environ.pop("XDG_CONFIG_HOME", None)
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        measure(Path(scratch))
