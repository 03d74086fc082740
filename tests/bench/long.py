"""Recordings of real length, beside Cachegrind with its cache and branch simulation.

Usage: long.py [PROGRAM...] [default] [whole]"""

import sys
import tempfile
from pathlib import Path

from support.product import CYCLEPROF, ROOT
from support.recorder import Recording
from timing import run_once

LUA = """
local function tree(d) return d == 0 and {} or {tree(d - 1), tree(d - 1)} end
for round = 1, %d do
  local words = {}
  for i = 1, 2000 do words[i] = tostring(i * round * 7919 %% 10007) end
  table.sort(words)
  table.concat(words, ","):gsub("1", "x")
  tree(10)
end"""
SQL = """create table t(k, v);
with recursive n(i) as (select 1 union all select i + 1 from n where i < %d)
insert into t select i * 7919 %% 100003, hex(i) from n;
create index by_k on t(k);
select count(*), sum(length(b.v)) from t a join t b on a.k = b.k + 1 and b.rowid < 100003;"""
CMAKE = """foreach(i RANGE %d)
  string(REGEX REPLACE "([0-9])" "<\\\\1>" text "${i}")
  math(EXPR sum "${i} * 7 %% 11")
endforeach()"""
QUERIES = ("prof-top", "prof-top functions", "prof-top vars", "prof-why")
TIMER = (
    "python import time; start = time.perf_counter(); gdb.execute({!r}, to_string=True); "
    "print(time.perf_counter() - start)"
)


def saved(path, text):
    path.write_text(text)
    return path


def gzip(folder, size):
    sources = "".join(it.read_text() for it in sorted(ROOT.glob("native/**/*.cpp")))
    return ["gzip", "-9", "-c", saved(folder / "text", (sources * size)[: size * 500_000])]


# Each makes a command that runs very roughly `size` times 100 million instructions.
PROGRAMS = {
    "gzip": gzip,
    "lua": lambda folder, size: ["lua5.4", saved(folder / "run.lua", LUA % (8 * size))],
    "sqlite": lambda folder, size: ["sqlite3", ":memory:", SQL % (10_000 * size)],
    "cmake": lambda folder, size: ["cmake", "-P", saved(folder / "run", CMAKE % (3000 * size))],
}


def cachegrind(command):
    options = ("--cache-sim=yes", "--branch-sim=yes", "--cachegrind-out-file=/dev/null")
    return run_once(["valgrind", "--tool=cachegrind", *options, *command]).seconds


def record(index, command, *options):
    usage = run_once([CYCLEPROF, "record", *options, "-o", index, "--", *command])
    recording = Recording(index, None)
    return usage, recording, recording.ask("prof-summary")


def default(name, folder):
    command = PROGRAMS[name](folder, 20)
    baseline, (usage, recording, summary) = cachegrind(command), record(folder / "a.cpx", command)
    times = [float(it.out) for it in recording.gdb(*map(TIMER.format, QUERIES))]
    print(
        f"{name}, {summary['instructions'] / 1e9:.2f} billion instructions: {usage.seconds:.1f} s, "
        f"{usage.seconds / baseline:.1f} times Cachegrind's {baseline:.1f} s; "
        f"{usage.megabytes:.0f} MB; "
        f"stated error {summary['cycles_error'] / summary['cycles']:.1%}; "
        f"slowest ranking {max(times[:-1]) * 1e3:.0f} ms; prof-why {times[-1]:.1f} s"
    )


def whole(name, folder):
    command = PROGRAMS[name](folder, 1)
    baseline = cachegrind(command)
    usage, exact, truth = record(folder / "whole.cpx", command, "--whole")
    _, sampled, estimate = record(folder / "sampled.cpx", command)
    rows = sampled.rows("functions")
    errors = [
        abs(rows[key]["cycles"] / it["cycles"] - 1)
        for key, it in exact.rows("functions").items()
        if it["cycles"] > 0.05 * truth["cycles"]
    ]
    print(
        f"{name} --whole, {truth['instructions'] / 1e6:.0f} million: {usage.seconds:.0f} s, "
        f"{usage.seconds / baseline:.0f} times Cachegrind; {usage.megabytes:.0f} MB; "
        f"{truth['index_size'] / truth['instructions']:.2f} bytes an instruction. Sampled: cycles "
        f"{estimate['cycles'] / truth['cycles'] - 1:+.1%}, stated "
        f"{(estimate['cycles_error'] or 0) / truth['cycles']:.1%}, worst function {max(errors):.0%}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in [it for it in (default, whole) if it.__name__ in sys.argv] or (default, whole):
            for program in [it for it in PROGRAMS if it in sys.argv] or PROGRAMS:
                part(program, Path(scratch))
