"""Runs the built product as a user's script would."""

import functools
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CYCLEPROF_BUILD_DIR", ROOT / "build"))
CYCLEPROF = BUILD / "bin" / "cycleprof"
EXTENSION = BUILD / "lib" / "cycleprof" / "cycleprof-gdb.py"
GDB = os.environ.get("CYCLEPROF_GDB", "gdb-multiarch")
MARK = "@@next@@"


def run(*words, env=None, **options):
    environment = {**os.environ, "LC_ALL": "C.UTF-8", **(env or {})}
    return subprocess.run(
        [str(word) for word in words],
        env={key: str(value) for key, value in environment.items() if value is not None},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
        **({"stdin": subprocess.DEVNULL} | options),
    )


@functools.cache
def gdb_is_multiarch():
    return "riscv" in run(GDB, "-nx", "-batch", "-ex", "set architecture").stderr


def cycleprof(*words, **options):
    return run(CYCLEPROF, *words, **options)


def refusal(*words, **options):
    """The one line with which the program fails."""
    done = cycleprof(*words, **options)
    assert done.returncode > 0 and done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


class Reply:
    """What one GDB command printed."""

    def __init__(self, out, err):
        self.out, self.err = out, err

    @property
    def json(self):
        assert self.out.count("\n") == 1, f"not one line: {self.out!r} {self.err!r}"
        return json.loads(self.out)

    @property
    def error(self):
        """The command's one-line error."""
        assert self.out == "" and self.err.count("\n") == 1, f"{self.out!r} {self.err!r}"
        assert "Python Exception" not in self.err and "Error occurred in Python" not in self.err
        return self.err.strip()


def converse(start, commands, **options):
    """Gives `commands` to the GDB that `start` starts, and checks that it outlives each."""
    mark = ["-ex", f"python print('{MARK}', flush=True); gdb.write('{MARK}\\n', gdb.STDERR)"]
    words = [*start, "-nx", "-batch", *mark]
    for command in commands:
        words += ["-ex", command, *mark]
    done = run(*words, **options)
    outs, errs = (text.split(MARK + "\n")[1:-1] for text in (done.stdout, done.stderr))
    assert done.returncode == 0 and len(outs) == len(commands), done.stderr
    return [Reply(out, err) for out, err in zip(outs, errs)]


def plain_gdb(elf, *commands, **options):
    """A GDB with the extension and the program, but no trace."""
    return converse([GDB, "-q", "-ix", EXTENSION, *([elf] if elf else [])], commands, **options)
