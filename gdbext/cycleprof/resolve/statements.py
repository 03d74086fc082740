"""The debug information often does not name a removed line at all. Its text then tells it from a
comment or a declaration."""

from __future__ import annotations

import re

_ACTS = re.compile(
    r"\s+(?!(const|constexpr|static|enum|typedef|using|extern|virtual)\b)"
    r"(return\b.*|[^(]*(=|\+\+|--).*|[\w.:>-]+\(.*);"
)


def _code(text: str) -> str:
    return re.sub(r"//.*|/\*.*?(\*/|$)", "", text).rstrip()


def is_statement(lines: list[str], number: int) -> bool:
    """Whether that line is a whole statement of C or C++, in a function, and under no #if."""
    if not _ACTS.fullmatch(_code(lines[number - 1])):
        return False
    before = (it for it in map(_code, reversed(lines[: number - 1])) if it)
    for at, text in enumerate(before):
        if text.lstrip().startswith("#") or (at == 0 and not text.endswith((*";{}):", "else"))):
            return False
        if re.search(r"\b(struct|class|union|namespace|enum)\b[^(;]*\{", text) or text[0] == "}":
            return False
        if text[0] == "{" or re.search(r"\)[\w\s]*\{$", text):
            return True
    return False
