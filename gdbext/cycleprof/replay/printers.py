"""GDB finds libstdc++'s pretty-printers through its shared library, which a simulator's static
program does not have."""

from __future__ import annotations

import contextlib
import importlib
import sys
import warnings

import gdb

_FOLDER = "/usr/share/gcc/python"


def _scope() -> gdb.Progspace | None:
    """GDB reads a scope's name as it registers, and fails on a path that is not in its charset."""
    space = gdb.current_progspace()
    with contextlib.suppress(UnicodeDecodeError):
        return space if space and space.filename else None
    return None


def register() -> None:
    """Does nothing where they are not installed, or are registered already."""
    if _FOLDER not in sys.path:
        sys.path.append(_FOLDER)
    with contextlib.suppress(ImportError, RuntimeError), warnings.catch_warnings():
        # A newer Python finds fault with an older GCC's regular expressions.
        warnings.simplefilter("ignore", SyntaxWarning)
        libstdcxx = importlib.import_module("libstdcxx.v6")
        libstdcxx.register_libstdcxx_printers(_scope())
