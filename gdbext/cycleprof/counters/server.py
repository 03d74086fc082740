"""The process that holds the counters. native/counters/main.cpp describes the requests."""

from __future__ import annotations

import contextlib
import subprocess
from pathlib import Path

from ..errors import UserError

PROGRAM = Path(__file__).resolve().parents[2] / "cycleprof-counters"


class Server:
    def __init__(self) -> None:
        try:
            # In a session of its own, the user's Ctrl-C does not reach it.
            self._process = subprocess.Popen(
                [PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                encoding="utf-8",
                errors="surrogateescape",
            )
        except OSError as error:
            raise UserError(f"Cannot run {PROGRAM}: {error.strerror}.") from None
        self._replies_due = 0

    def ask(self, verb: str, operand: object = "") -> list[list[str]]:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        with contextlib.suppress(BrokenPipeError):
            requests.write(f"{verb} {operand}".replace("\n", " ") + "\n")
            self._replies_due += 1
            requests.flush()
        rows: list[str] = []
        while True:
            row = replies.readline()
            if not row:
                raise UserError(f"{PROGRAM.name} has ended. Run it alone to see why.")
            if row != "\n":
                rows.append(row[:-1])
                continue
            self._replies_due -= 1
            if not self._replies_due:
                break
            # That was the reply to a request that Ctrl-C cut short.
            rows.clear()
        if rows and rows[0].startswith("!"):
            raise UserError(rows[0][1:])
        return [row.split("\t") for row in rows]

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._process.communicate()
