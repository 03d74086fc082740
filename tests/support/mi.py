"""Speaks GDB/MI as an IDE does, and reads the replies by the grammar in GDB's manual."""

import re
from dataclasses import dataclass

from .cases import DATA
from .product import CYCLEPROF, run

_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_NAME = re.compile(r"([A-Za-z][A-Za-z0-9_-]*)=")


@dataclass
class Record:
    kind: str
    fields: dict
    # The records that came between the result before and this one.
    before: list


def _value(text, at):
    if text[at] == '"':
        found = _STRING.match(text, at)
        return found[1].encode().decode("unicode_escape").encode("latin-1").decode(), found.end()
    closer, items = {"{": "}", "[": "]"}[text[at]], []
    at += 1
    while text[at] != closer:
        if items:
            assert text[at] == ",", text[at:]
            at += 1
        name = _NAME.match(text, at)
        assert name or closer == "]", text[at:]
        value, at = _value(text, name.end() if name else at)
        items.append((name[1], value) if closer == "}" else value)
    return dict(items) if closer == "}" else items, at + 1


def quoted(word):
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", str(word)))


def converse_in_mi(start, commands, **options):
    """The result record of each command."""
    text = "".join(f"{at}{it}\n" for at, it in enumerate(commands))
    done = run(*start, "-nx", "-i=mi", input=text, stdin=None, **options)
    assert "Python Exception" not in done.stdout + done.stderr
    records, before = [], []
    for line in done.stdout.splitlines():
        assert re.match(r"[0-9]*[\^*+=~@&]|\(gdb\) $", line), f"not MI: {line}"
        found = re.fullmatch(rf"{len(records)}\^(\w+),?(.*)", line)
        if found:
            records.append(Record(found[1], _value(f"{{{found[2]}}}", 0)[0], before))
            before = []
        else:
            before.append(line)
    assert len(records) == len(commands), done.stdout + done.stderr
    return records


def mi_on(case, *commands, **options):
    start = [CYCLEPROF, "gdb", case.elf, case.trace, "-d", DATA / "programs"]
    return converse_in_mi(start, commands, **options)


def assert_same(found, wanted):
    """`found` is MI's rendering of the JSON `wanted`."""
    if isinstance(wanted, dict) and isinstance(found, list):
        assert [it["name"] for it in found] == list(wanted)
        assert_same({it["name"]: it["value"] for it in found if "value" in it}, wanted)
    elif isinstance(wanted, dict):
        assert list(found) == [key for key, it in wanted.items() if it is not None]
        for key, it in found.items():
            assert_same(it, wanted[key])
    elif isinstance(wanted, list):
        assert len(found) == len(wanted)
        for pair in zip(found, wanted):
            assert_same(*pair)
    elif isinstance(wanted, bool):
        assert found == str(wanted).lower()
    else:
        assert found == ({} if wanted is None else str(wanted))
