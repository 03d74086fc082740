"""Options of GDB's kind: one dash, any unique prefix, and `--` to end them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .errors import UserError

_WORD = r"""(?:"[^"]*"|'[^']*'|\S)+"""
_DECIMAL = r"(?:[0-9]{1,15}\.?[0-9]*|\.[0-9]+)"
_LARGEST = 2**62


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    value: str = ""  # What its value is called; empty for a flag.
    choices: Sequence[str] = ()
    # It loses a prefix that it shares with an option that does not, as scripts may use that prefix.
    yields: bool = False


@dataclass
class Arguments:
    values: dict[str, str] = field(default_factory=dict)
    operand: str = ""
    # Every value of each option, where `values` has only the last.
    repeats: dict[str, list[str]] = field(default_factory=dict)
    # Who gets the result itself, where it is not for the screen.
    receiver: Callable[[object], None] | None = None


def expand(word: str, choices: Sequence[str], what: str, prefix: str = "") -> str:
    """The one of `choices` that `word` is, or starts. Hyphens and underscores are alike."""

    def plain(text: str) -> str:
        return text.replace("_", "-")

    matches = [it for it in choices if plain(it) == plain(word)]
    matches = matches or [it for it in choices if word and plain(it).startswith(plain(word))]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(prefix + it for it in matches or choices)
    problem = "Ambiguous" if matches else "Unknown"
    raise UserError(f'{problem} {what} "{prefix}{word}". Choose from {listed}.')


def _option_named(word: str, options: Sequence[Option]) -> Option:
    older = [it for it in options if not it.yields and it.name.startswith(word.replace("_", "-"))]
    if len(older) == 1 and all(it.name != word for it in options):
        return older[0]
    name = expand(word, [it.name for it in options], "option", "-")
    return next(it for it in options if it.name == name)


def unquote(word: str) -> str:
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", word)
    return quoted[2] if quoted else word


def parse(text: str, options: Sequence[Option]) -> Arguments:
    arguments = Arguments()
    rest = text.strip()
    while True:
        if re.match(r"--(\s|$)", rest):
            arguments.operand = rest[2:].strip()
            return arguments
        found = re.match(r"-(-?[A-Za-z]\S*)\s*", rest)
        if not found:
            break
        option = _option_named(found[1], options)
        rest = rest[found.end() :]
        value = re.match(rf"({_WORD})\s*", rest) if option.value else None
        if option.value and not value:
            raise _no_value(option)
        arguments.values[option.name] = unquote(value[1]) if value else ""
        arguments.repeats.setdefault(option.name, []).append(arguments.values[option.name])
        rest = rest[value.end() :] if value else rest
    arguments.operand = _take_trailing(rest, options, arguments.values)
    return arguments


def parse_words(words: Sequence[str], options: Sequence[Option], are_paths: bool) -> Arguments:
    """For arguments that are split and unquoted already, as GDB/MI has them."""
    arguments, rest = Arguments(), list(words)
    while rest and re.match(r"--?[A-Za-z]", rest[0]):
        option = _option_named(rest.pop(0)[1:], options)
        if option.value and not rest:
            raise _no_value(option)
        arguments.values[option.name] = rest.pop(0) if option.value else ""
        arguments.repeats.setdefault(option.name, []).append(arguments.values[option.name])
    if are_paths:
        rest = [re.sub(r"""([\s"'\\])""", r"\\\1", it) for it in rest]
    if rest[:1] == ["--"]:
        arguments.operand = " ".join(rest[1:])
    else:
        arguments.operand = _take_trailing(" ".join(rest), options, arguments.values)
    return arguments


def _no_value(option: Option) -> UserError:
    return UserError(f"-{option.name} needs a value: -{option.name} {option.value}.")


def _take_trailing(operand: str, options: Sequence[Option], values: dict[str, str]) -> str:
    """People add an option at the end of the line. Written in full, it is no subtraction."""
    for option in options:
        value = rf"\s+({_WORD})" if option.value else "()"
        found = re.search(rf"\s+-{option.name}{value}$", operand)
        if found:
            values[option.name] = unquote(found[1])
            return _take_trailing(operand[: found.start()], options, values)
    return operand


def whole_number(text: str, what: str, largest: int = _LARGEST) -> int:
    """Takes a number as the reports print it, with commas, too."""
    if not re.fullmatch(r"[0-9]{1,30}|[0-9]{1,3}(,[0-9]{3}){1,9}", text):
        raise UserError(f'{what} takes a whole number, not "{text}".')
    return min(int(text.replace(",", "")), largest)


def decimal(text: str, what: str) -> float:
    if not re.fullmatch(_DECIMAL, text):
        raise UserError(f'{what} takes a number such as 2.5, not "{text}".')
    return float(text)


def percentage(text: str) -> float:
    if decimal(text, "A percentage") > 100:
        raise UserError(f"A percentage is at most 100, not {text}.")
    return float(text)


def hertz(text: str) -> float:
    found = re.fullmatch(rf"({_DECIMAL}(?:e[0-9]{{1,2}})?)\s*([kmg]?)(hz)?", text.lower())
    rate = float(found[1]) * 1000 ** " kmg".index(found[2] or " ") if found else 0
    # A bare 2 is more likely gigahertz than hertz, and neither is to be guessed.
    if not found or rate == 0 or (rate < 1e5 and not found[3]):
        raise UserError(f'A clock rate is written as 2GHz or 800MHz, not "{text}".')
    return float(rate)


def window(text: str, option: str) -> tuple[int | None, int | None]:
    first, dots, last = text.partition("..")
    if not dots:
        raise UserError(f'{option} takes FROM..TO, such as 1000..2000, not "{text}".')
    return (
        whole_number(first, option) if first else None,
        whole_number(last, option) if last else None,
    )


def being_typed(text: str, options: Sequence[Option]) -> tuple[Option | str, str]:
    """What the end of `text` is ("option", "operand", or some option's value), and its text."""
    before, _, last = text.rpartition(" ")
    previous = before.split()[-1] if before.strip() else ""
    if "--" not in before.split():
        named = [it for it in options if len(previous) > 1 and f"-{it.name}".startswith(previous)]
        if len(named) == 1 and named[0].value:
            return named[0], last
        if last.startswith("-"):
            return "option", last
    try:
        return "operand", parse(text + "\0", options).operand[:-1]
    except UserError:
        return "operand", last
