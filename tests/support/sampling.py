"""Programs for this machine, and recordings of them by its perf."""

import functools
import os
import shutil
import tempfile

import pytest

from .cases import DATA, Case
from .product import cycleprof, run

SOURCES = DATA / "sampled"


def line_of(comment, file="work.c"):
    lines = (SOURCES / file).read_text().splitlines()
    return next(at for at, text in enumerate(lines, 1) if f"/* {comment} */" in text)


@functools.cache
def can_record(*words):
    with tempfile.TemporaryDirectory() as folder:
        trial = ["perf", *words, "-N", "-o", os.path.join(folder, "data"), "true"]
        return bool(shutil.which("perf")) and run(*trial).returncode == 0


@functools.cache
def has_pmu():
    counted = run("perf", "stat", "-x,", "-e", "instructions:u", "true")
    return counted.returncode == 0 and counted.stderr[:1].isdigit()


def require_perf():
    if not can_record("record", "-e", "cpu-clock"):
        pytest.skip("perf is missing, or may not sample here")


def build(folder, *flags, source=SOURCES / "work.c"):
    """`work`, a PIE unless the flags say otherwise, beside its library."""
    folder.mkdir(exist_ok=True)
    library = ["-shared", "-fPIC", SOURCES / "library.c", "-o", folder / "libwork.so"]
    program = ["-fPIE", "-pie", *flags, source, "-o", folder / "work", "-pthread"]
    for words in (library, [*program, f"-L{folder}", "-lwork", "-Wl,-rpath,$ORIGIN"]):
        done = run("gcc", "-O2", "-g", *words)
        assert done.returncode == 0, done.stderr
    return folder / "work"


def record(program, *options, arguments=(), name="run"):
    """Through `cycleprof record`. perf's own file is kept beside the index, as NAME.data."""
    require_perf()
    index = program.with_name(f"{name}.cpx")
    words = ["-o", index, "--data", index.with_suffix(".data"), *options]
    done = cycleprof("record", "--with", "perf", *words, "--", program, *arguments)
    assert done.returncode == 0, done.stderr
    return Case(program, index)


def row(rows, name):
    (found,) = [it for it in rows if it["name"] == name]
    return found
