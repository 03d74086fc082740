"""The speed-ups that the model gives some fixes, beside those that this machine's clock gives."""

import json
import statistics
import tempfile
from pathlib import Path

from support.product import cycleprof, run

# A speed-up below this is no gain.
GAIN = 1.2
PROCESSES, RUNS = 5, 21


def checked(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def measured(program, name):
    """The two take turns, in several processes, since each gets other pages."""
    times = {"0": [], "1": []}
    for _ in range(PROCESSES):
        for version, taken in times.items():
            taken += map(int, checked(run(program, name, version, RUNS)).split())
    return [statistics.median(it) for it in times.values()]


def modelled(program, name, version):
    index = program.with_suffix(".cpx")
    options = ("--whole", "--func", "timed", "-o", index)
    checked(cycleprof("record", *options, "--", program, name, version, 1))
    return json.loads(checked(cycleprof("gdb", index, "-batch", "-ex", "prof-summary -json")))


def main():
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "fixes"
        source = Path(__file__).with_name("fixes.c")
        checked(run("gcc", "-O2", "-g", "-falign-loops=64", "-pthread", source, "-o", program))
        print(
            "| Fix | Measured | Modelled | Gain or none | Within 1.5 times |\n|---|---|---|---|---|"
        )
        for name in checked(run(program)).splitlines():
            before, after = measured(program, name)
            runs = [modelled(program, name, version) for version in "01"]
            real, model = before / after, runs[0]["cycles"] / runs[1]["cycles"]
            verdict = "right" if (real >= GAIN) == (model >= GAIN) else "**wrong**"
            near = "yes" if 1 / 1.5 <= model / real <= 1.5 else "**no**"
            print(f"| {name} | {real:.2f} | {model:.2f} | {verdict} | {near} |", flush=True)
        print(f"\nThe machine is {runs[0]['machine']['source']}.")


if __name__ == "__main__":
    main()
