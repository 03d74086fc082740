"""Puts the data, the style and the scripts into one HTML file."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
import string
from pathlib import Path
from typing import Any

from ..results import Figure

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


def _asset(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _bundle(name: str, seen: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if name in seen:
        return ""
    seen.add(name)
    text = _asset(name)
    needed = "".join(_bundle(it, seen) for it in _IMPORT.findall(text))
    return needed + re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))


def _packed(data: dict[str, Any]) -> str:
    """JSON in which each object is the number of its list of keys, with its values."""
    shapes: dict[tuple[str, ...], int] = {}

    def pack(value: object) -> object:
        if isinstance(value, dict):
            return {shapes.setdefault(tuple(value), len(shapes)): [*map(pack, value.values())]}
        if isinstance(value, list):
            return [*map(pack, value)]
        return round(value, 4) if isinstance(value, float) else value

    root = pack(data)
    text = json.dumps({"shapes": list(shapes), "root": root}, separators=(",", ":"))
    # With no "<" in it, no name can end the element that holds it.
    return text.replace("<", "\\u003c")


def _colours(figures: list[Figure]) -> str:
    """A class for each cause, which follows the theme as those in style.css do."""
    colours = {it["key"]: colour for it in figures if (colour := it["colour"])}
    light = "".join(f" --{key}: {it['light']};" for key, it in colours.items())
    dark = "".join(f" --{key}: {it['dark']};" for key, it in colours.items())
    rules = (
        f":root {{{light} }}",
        f':root[data-theme="dark"] {{{dark} }}',
        "@media screen and (prefers-color-scheme: dark) {",
        f'    :root:not([data-theme="light"]) {{{dark} }}',
        "}",
        *(f".{key} {{ --colour: var(--{key}); }}" for key in colours),
    )
    return "\n".join(rules) + "\n\n"


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _plain_finding(finding: dict[str, Any]) -> str:
    where = f"{finding['file']}:{finding['line']}" if finding["line"] else finding["pc"]
    text = f"{finding['title']}, at {where}: {finding['cycles']:,} cycles. {finding['advice']}"
    return f"<li>{html.escape(text)}</li>"


def page_of(data: dict[str, Any]) -> bytes:
    style, script = _colours(data["figures"]) + _asset("style.css"), _bundle("main.js", set())
    summary = data["summary"]
    page = string.Template(_asset("page.html")).substitute(
        title=html.escape(summary["elf"] or summary["trace"]),
        style=style,
        style_digest=_digest(style),
        script=script,
        script_digest=_digest(script),
        findings="".join(map(_plain_finding, data["why"]["findings"])),
        data=_packed(data),
    )
    return page.encode("utf-8", "replace")
