"""Evaluates expressions in GDB, whose current language may not be the one that a symbol needs."""

from __future__ import annotations

import contextlib
import re

import gdb

from ..errors import UserError
from ..gdb_tools import run_gdb, setting


def _is_fortran_now() -> bool:
    return "fortran" in run_gdb("show language")


def _value_of(expression: str) -> gdb.Value:
    value = gdb.parse_and_eval(expression)
    is_reference = value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
    return value.referenced_value() if is_reference and not value.is_optimized_out else value


def evaluate(expression: str) -> tuple[gdb.Value, bool]:
    """The value, and whether it is Fortran's. With no process GDB's language starts as C, so the
    others are tried too. If all fail, the error is that of the current language."""
    unquoted = re.sub(r"'[^']*'", "", expression)
    if re.search(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)", unquoted):
        raise UserError(f"{expression} would change the program's state. Leave the assignment out.")
    with setting("max-value-size", "unlimited"), setting("may-call-functions", "off"):
        try:
            return _value_of(expression), _is_fortran_now()
        except gdb.error:
            for language in ("c++", "c", "fortran"):
                with setting("language", language), contextlib.suppress(gdb.error):
                    return _value_of(expression), language == "fortran"
            raise
