"""Where a run's times come from, if they are not measured."""

from __future__ import annotations

from ..results import Summary


def basis_of(summary: Summary) -> str:
    """Empty for a run whose times are measured."""
    machine = summary["coverage"]["modelled_on"]
    if not machine:
        return ""
    text = f"Times, misses and mispredicts are modelled on {machine}, not measured."
    if summary["timed_function"]:
        text += f" Only the calls of {summary['timed_function']} are timed."
    if summary["cycles_error"] is not None:
        text += (
            f" Figures are estimates, from the {summary['timed_share']:.1%} of the run that was "
            f"timed; its cycles are within {error_of(summary):.1%}."
        )
    return text


def error_of(summary: Summary) -> float:
    whole = sum(
        (it["last_cycle"] - it["first_cycle"] + 1) * it["weight"] for it in summary["windows"]
    )
    return (summary["cycles_error"] or 0) / whole
