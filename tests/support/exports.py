"""Runs `cycleprof export`, and reads back what it writes."""

import csv
import io
import re

from .product import cycleprof, run


def export(case, *words):
    done = cycleprof("export", case.elf, case.trace, "--format", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def table(case, *words):
    return list(csv.DictReader(io.StringIO(export(case, "csv", *words)), strict=True))


def annotated(path, event, *options):
    """The total, and each "FILE:FUNCTION" with its count, as callgrind_annotate reads them."""
    words = (f"--show={event}", f"--sort={event}", "--threshold=100", "--show-percs=no")
    done = run("callgrind_annotate", "--auto=no", *words, *options, path)
    assert (done.returncode, done.stderr) == (0, "")
    rows = re.findall(r"(?m)^ *([\d,]+) +(.*?)(?: \[.*\])?$", done.stdout)
    counts = {name: int(count.replace(",", "")) for count, name in rows}
    return counts.pop("PROGRAM TOTALS"), counts


def stacks(text):
    lines = (line.rpartition(" ") for line in text.splitlines())
    return [(chain.split(";"), int(count)) for chain, _, count in lines]
