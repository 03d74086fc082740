"""Figures as people read them. Unknown is a dash."""

from __future__ import annotations


def count(value: float | None) -> str:
    """A fraction is shown only where rounding would hide most of the figure."""
    if value is None:
        return "-"
    return f"{value:.2f}".rstrip("0").rstrip(".") if 0 < value < 10 else f"{value:,.0f}"


def each(value: float | None) -> str:
    """A quotient, such as cycles for each execution."""
    return "-" if value is None else f"{value:,.{2 if value < 10 else 1 if value < 1000 else 0}f}"


def signed(value: float | None) -> str:
    if value is None:
        return "-"
    return ("-" if value < 0 else "+" if value > 0 else "") + count(abs(value))


def percent(part: float | None, whole: float | None, decimals: int = 1) -> str:
    return f"{100 * part / whole:.{decimals}f}%" if whole and part is not None else "-"


def counted(value: float | None, noun: str, plural: str = "") -> str:
    return f"{count(value)} {noun if value == 1 else plural or noun + 's'}"


def scaled(value: float, units: tuple[tuple[float, str], ...]) -> str:
    unit, name = next((it for it in units if value >= it[0]), units[-1])
    return f"{value / unit:.4g} {name}"


def rate(hertz: float) -> str:
    return scaled(hertz, ((1e9, "GHz"), (1e6, "MHz"), (1e3, "kHz"), (1, "Hz")))


def duration(seconds: float) -> str:
    return scaled(seconds, ((1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")))


def size(length: int) -> str:
    for unit, name in ((1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")):
        if length >= unit and length % unit == 0:
            return f"{length // unit:,} {name}"
    return counted(length, "byte")


def milliseconds(nanoseconds: float, decimals: int = 2) -> str:
    return f"{nanoseconds / 1e6:,.{decimals}f} ms"


def amount(value: float, unit: str) -> str:
    """`unit` is "ns", or a plural such as "cycles"."""
    return milliseconds(value) if unit == "ns" else counted(round(value), unit[:-1])
