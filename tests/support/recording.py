"""Runs `cycleprof record` on a stand-in for the simulator."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from .product import CYCLEPROF, ROOT, cycleprof

SOURCES = ROOT / "tests" / "data" / "recording"
AWKWARD = "a 'b\" $c é"


def cc(*words, **options):
    done = cycleprof("cc", *words, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Bench:
    """A folder to work in, one for temporary files, and the stand-in on PATH."""

    def __init__(self, root, producer, case):
        self.producer, self.case = producer, case
        self.folder, self.scratch, self.bin = (root / AWKWARD / it for it in ("work", "tmp", "bin"))
        for folder in (self.folder, self.scratch, self.bin):
            folder.mkdir(parents=True)
        self.notes_file = root / "notes"
        self.simulator = self.bin / {"onikiri": "onikiri2", "gem5": "gem5.opt"}[producer]
        start = shlex.join([sys.executable, "-B", str(Path(__file__).with_name("stand_in.py"))])
        self.simulator.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
        self.simulator.chmod(0o755)
        self.index = self.folder / f"{case.elf.name}.cpx"

    def _environment(self, orders):
        orders = {"case": str(self.case.folder), "notes": str(self.notes_file), **orders}
        return {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(self.scratch),
            "STAND_IN": json.dumps(orders),
            "CYCLEPROF_ONIKIRI": "",
            "CYCLEPROF_GEM5": "",
        }

    def record(self, *options, program=None, env=None, text="", **orders):
        words = ["record", "--with", self.producer, *options, "--", *(program or [self.case.elf])]
        environment = self._environment(orders) | (env or {})
        done = cycleprof(*words, env=environment, cwd=self.folder, stdin=None, input=text)
        assert list(self.scratch.iterdir()) == []
        return done

    def start(self, stderr=subprocess.PIPE, **orders):
        """Returns `record`'s process once the stand-in waits, and the processes that wait."""
        process = subprocess.Popen(
            [CYCLEPROF, "record", "--with", self.producer, self.case.elf],
            env=os.environ | self._environment(orders),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            encoding="utf-8",
        )
        wait_until(lambda: process.poll() is not None or "waiting" in self.notes)
        return process, self.notes["waiting"]

    @property
    def notes(self):
        """What the stand-in saw."""
        lines = self.notes_file.read_text().split("\n")[:-1] if self.notes_file.exists() else []
        return {key: value for line in lines for key, value in json.loads(line).items()}
