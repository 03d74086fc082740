"""Writes the commands' help, for GDB to show before they are loaded, and the man page.

It runs in GDB, in the build folder, and asks the commands and the program themselves.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

_EXTENSION = Path("lib/cycleprof").resolve()
_MAN_PAGE = Path("share/man/man1/cycleprof.1")

sys.path.insert(0, str(_EXTENSION))
from cycleprof import extension  # noqa: E402


def _ask(option: str) -> str:
    return subprocess.run(
        ["bin/cycleprof", option], stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout.strip()


def _roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("|", r"|\:")


def _term(option: dict[str, Any]) -> str:
    names = ", ".join(rf"\fB{_roff(it)}\fR" for it in option["names"])
    value = rf"\fI{_roff(option['value'])}\fR" if option["value"] else ""
    return f"{names} {value}".strip() + "..." * bool(option["repeats"])


def _entries(options: list[dict[str, Any]]) -> list[str]:
    return [f".TP\n{_term(it)}\n{_roff(it['help'])}" for it in options]


def _own_options(command: dict[str, Any]) -> list[dict[str, Any]]:
    return [it for it in command["options"] if "--help" not in it["names"]]


def _usage(command: dict[str, Any]) -> str:
    options = _own_options(command)
    words = [rf"\fBcycleprof {command['name']}\fR"]
    words += [_term({**it, "names": it["names"][:1]}) for it in options if it["is_required"]]
    words += [r"[\fIOPTION\fR]..."] * any(not it["is_required"] for it in options)
    words += [_term(it) if it["is_required"] else f"[{_term(it)}]" for it in command["operands"]]
    return " ".join(words)


def _section(command: dict[str, Any]) -> str:
    lines = [f".SS cycleprof {command['name']}", _roff(command["help"] + ".")]
    lines += [_roff(command["footer"])] if command["footer"] else []
    return "\n".join(lines + _entries(command["operands"] + _own_options(command)))


def _man_page(helps: dict[str, str]) -> str:
    grammar = json.loads(_ask("__grammar"))
    parts = {
        "VERSION": _ask("--version"),
        "SYNOPSIS": "\n.br\n".join(map(_usage, grammar["commands"])),
        "OPTIONS": "\n".join(_entries(grammar["program"]["options"])),
        "COMMANDS": "\n".join(map(_section, grammar["commands"])),
        "GDB_COMMANDS": "\n".join(
            f".TP\n.B {_roff(name)}\n{_roff(text.splitlines()[0])}" for name, text in helps.items()
        ),
    }
    page = Path(__file__).with_name("cycleprof.1.in").read_text(encoding="utf-8")
    for name, text in parts.items():
        page = page.replace(f"@{name}@", text)
    return page


def _write() -> None:
    helps = {name: command.help() for name, command in sorted(extension.install().items())}
    (_EXTENSION / "cycleprof" / "help.json").write_text(json.dumps(helps), encoding="utf-8")
    _MAN_PAGE.parent.mkdir(parents=True, exist_ok=True)
    _MAN_PAGE.write_text(_man_page(helps), encoding="utf-8")


_write()
