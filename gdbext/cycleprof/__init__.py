"""Profiles a cycle-accurate simulator's trace by source line and variable.

`Trace` answers in plain Python; see docs/scripting.md. The commands need GDB.
"""

import importlib
from typing import TYPE_CHECKING

import cycleprof_fit

if cycleprof_fit.python_obstacle():
    raise ImportError(cycleprof_fit.python_obstacle())

__all__ = ["Error", "Part", "Samples", "Trace"]

if TYPE_CHECKING:
    from ._native import Error
    from .api import Part, Samples, Trace
else:

    def __getattr__(name):
        """Every GDB imports the package as it starts, so the core waits until it is needed."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(
            importlib.import_module("._native" if name == "Error" else ".api", __name__), name
        )
