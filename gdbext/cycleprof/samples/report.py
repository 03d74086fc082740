"""The web report of perf's samples: the answers of the commands, on one page with no script."""

from __future__ import annotations

import html
import json

import gdb

from .. import _native, session
from ..gdb_tools import quoted_line, run_gdb, setting

_MOST_FUNCTIONS = 8
_STYLE = """
:root { color-scheme: light dark; font: 15px system-ui, sans-serif; }
body { margin: 1.5em; }
nav a { margin-right: 1em; white-space: nowrap; }
pre { overflow-x: auto; }
"""


def _sections(thread: str | None) -> list[tuple[str, str, str]]:
    """Each has a title, a command and its operand."""
    chosen = _native.Options(thread=None if thread is None else int(thread), limit=_MOST_FUNCTIONS)
    functions = json.loads(session.current().top("functions", "", chosen))["rows"]
    return [
        ("Findings", "prof-why", ""),
        *(
            (it.capitalize(), "prof-top -limit 25", it)
            for it in ("lines", "functions", "fields", "vars")
        ),
        *(
            (it["name"], "prof-list", quoted_line(it["file"], it["line"]))
            for it in functions
            if it["line"] and it["file"].isprintable()
        ),
        ("The run", "prof-summary", ""),
    ]


def page_of(thread: str | None) -> bytes:
    """`thread` is a whole number."""
    links, parts = [], []
    for number, (title, command, operand) in enumerate(_sections(thread)):
        try:
            with setting("width", "140"):
                text = run_gdb(f"{command} {f'-thread {thread}' if thread else ''} {operand}")
        except gdb.error as error:
            text = str(error)
        links.append(f'<a href="#{number}">{html.escape(title)}</a>')
        parts.append(f'<h2 id="{number}">{html.escape(title)}</h2><pre>{html.escape(text)}</pre>')
    name = html.escape(session.trace_name() + (f", thread {thread}" if thread else ""))
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>{name}</title>'
        f"<style>{_STYLE}</style><h1>{name}</h1><nav>{' '.join(links)}</nav>\n"
        f"{''.join(parts)}</html>"
    ).encode("utf-8", "replace")
