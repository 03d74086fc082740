"""Gives GDB the prof-* commands. Load it with `source`."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

import cycleprof.extension  # noqa: E402

cycleprof.extension.install()
