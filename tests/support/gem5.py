"""A gem5 case's own figures, and the same run as other options would have written it."""

import re

from .cases import Case
from .product import run

ALL_FLAGS = "O3PipeView Exec FetchSeq LSQUnit Cache"


def text_of(case):
    tool = {".xz": "xz", ".gz": "gzip", ".zst": "zstd"}.get(case.trace.suffix)
    return run(tool, "-dc", case.trace).stdout if tool else case.trace.read_text()


def statistic(case, name):
    found = re.search(rf"{re.escape(name)} +(\d+)", (case.folder / "stats.txt").read_text())
    return int(found[1])


def _flag_of(line):
    if line.startswith("O3PipeView"):
        return "O3PipeView"
    return "Exec" if ": T0 : " in line else "LSQUnit" if ".lsq." in line else "Cache"


def rewritten(case, folder, change=str, flags=ALL_FLAGS, with_config=True, change_config=str):
    folder.mkdir(exist_ok=True)
    kept = flags.split()
    text = "".join(it for it in text_of(case).splitlines(True) if _flag_of(it) in kept)
    if "FetchSeq" not in kept:
        text = re.sub(r"  FetchSeq=\d+", "", text)
    (folder / "trace.out").write_text(change(text))
    config = case.folder / "config.ini"
    if with_config and config.exists():
        (folder / "config.ini").write_text(change_config(config.read_text()))
    return Case(case.elf, folder / "trace.out")
