"""Profiles a cycle-accurate simulator's trace by source line and variable.

`Trace` answers in plain Python; see docs/scripting.md. The commands need GDB.
"""

import sys

try:
    from ._native import Error
except ModuleNotFoundError as error:
    raise ImportError(
        f"{__path__[0]} has no core that was built for Python {sys.version.split()[0]}. "
        "Import it from build/lib/cycleprof, in the same version of Python as GDB's."
    ) from error
from .api import Part, Samples, Trace

__all__ = ["Error", "Part", "Samples", "Trace"]
