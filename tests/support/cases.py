"""Real traces: those in tests/data, and a larger corpus of the same shape if there is one."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from .product import CYCLEPROF, ROOT, converse

DATA = ROOT / "tests" / "data"
CORPUS = Path(os.environ.get("CYCLEPROF_CORPUS", DATA / "corpus"))

TRACES = ("vis.c0.log*", "trace.out*", "dump.c0.txt*", "*.cpx")


@dataclass(frozen=True)
class Case:
    elf: Path
    trace: Path

    @classmethod
    def in_folder(cls, folder):
        elves = [it for it in sorted(folder.iterdir()) if not it.suffix]
        return cls(elves[0], next(it for pattern in TRACES for it in folder.glob(pattern)))

    @property
    def folder(self):
        return self.trace.parent

    @property
    def expected(self):
        return json.loads((self.folder / "expected.json").read_text())

    def gdb(self, *commands, **options):
        start = [CYCLEPROF, "gdb", self.elf, self.trace, "-d", DATA / "programs"]
        return converse(start, commands, **options)

    def ask(self, *queries, **options):
        """The JSON of each query; of one query, that alone."""
        commands = ["{} -json {}".format(*(query + " ").split(" ", 1)) for query in queries]
        answers = [reply.json for reply in self.gdb(*commands, **options)]
        return answers if len(answers) > 1 else answers[0]


def _folders():
    roots = (CORPUS / "onikiri", DATA / "onikiri")
    traces = (
        it for root in roots for name in ("vis.c0.log*", "*.cpx") for it in root.glob(f"*/{name}")
    )
    return {it.parent.name: it.parent for it in traces}


def names_with(file):
    return sorted(name for name, folder in _folders().items() if (folder / file).exists())


def names_with_second_runs():
    of_gem5 = {
        f"gem5/{it.parent.name}"
        for root in (DATA, CORPUS)
        for it in root.glob("gem5/*/second_runs.json")
    }
    return names_with("second_runs.json") + sorted(of_gem5)


def find_case(name):
    """By the name of its folder; gem5's are "gem5/NAME"."""
    others = (root / kind / name for root in (CORPUS, DATA) for kind in ("", "onikiri"))
    folder = _folders().get(name) or next((it for it in others if it.is_dir()), None)
    return Case.in_folder(folder) if folder else None
