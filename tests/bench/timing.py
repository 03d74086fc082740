"""What the benchmarks share: timing the indexer, and commands in GDB."""

import json
import os
import subprocess
import time
from dataclasses import dataclass

from support.product import CYCLEPROF

TRIES = 5
TIMER = """
import json, time
def best(before, command, tries):
    times = []
    for _ in range(tries):
        for it in before:
            gdb.execute(it, to_string=True)
        start = time.perf_counter()
        gdb.execute(command, to_string=True)
        times.append(time.perf_counter() - start)
    return min(times)
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float
    megabytes: float


def run_once(words, stdin=None):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, stdin=stdin, **quiet) as process:
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{words[0]} failed: {errors}")
    seconds = time.perf_counter() - start
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def index_words(case, trace, index):
    configs = [it for it in ("result.xml", "config.ini") if (case.folder / it).exists()]
    options = [word for it in configs for word in ("--config", case.folder / it)]
    return [CYCLEPROF, "index", trace, "--elf", case.elf, *options, "-o", index]


def index_pipe(case, producer, index):
    with producer:
        return run_once(index_words(case, "-", index), producer.stdout)


def time_commands(case, commands, tries=TRIES):
    """The best time of each. In "A; B; C", only C is timed."""
    work = [(parts[:-1], parts[-1], tries) for parts in (it.split("; ") for it in commands)]
    script, times = case.folder / "time.py", case.folder / "times.json"
    times.unlink(missing_ok=True)
    script.write_text(
        f"{TIMER}json.dump([best(*it) for it in {work!r}], open({str(times)!r}, 'w'))"
    )
    (reply,) = case.gdb(f"source {script}")
    if not times.exists():
        raise SystemExit(reply.err)
    return json.loads(times.read_text())
